"""How a stream separates its records, which is told from its first bytes."""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

HEAD = 64 << 10
"""The layout is told from this many bytes at most."""

_LINES_ABOVE_A_HEADER = 20
_FIRST_LINE_END = re.compile(rb"\n|\r(?=[^\r\n\0])")
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf|[\s\0]|(?:#|//|```)[^\n]*\n)*+")
_ARRAY = re.compile(rb'\[\s*(?:[\[\]{"]|(?:[-\d.]+|null|true|false)\s*,)')
_CRI = re.compile(rb"\d{4}-\S+ std(?:out|err) [FP]\b")
_DOCKER = re.compile(rb'\{"log": ?".*", ?"stream": ?"std.*"time": ?"[^"]*"\}\r?\n')
_DOCKER_LINE_END = re.compile(rb'\\n", ?"stream"')
_DOCKER_PIECE = 16 << 10
_HEADER = re.compile(rb"(?!.*\d:\d\d)(?:[^,;|\t]*+[,;|\t]){2}")
_LIST = re.compile(
    r'(?i)"(events|clicks|page_?views|data|results|records|rows|items|entries|logs|batch|hits'
    r'|value|logRecords|logEvents|spans)"\s*:\s*\[\s*(?=\{)'
)
_TIME_KEY = re.compile(r"(?i)time|date|^ts$|[_ ]at$|^properties$|^_source$")
_PAGE_KEY = re.compile(r"(?i)page|url|uri|path|request")
_DECODER = json.JSONDecoder(parse_int=float)


class Framing(StrEnum):
    UNKNOWN = ""
    LINES = "lines"
    TABLE = "table"
    """Lines, but a quoted cell may hold line breaks."""
    CRI = "cri"
    DOCKER = "docker"
    """Both are lines that a container runtime may have split into pieces."""
    JSON = "json"
    """JSON objects in an array, indented, or run together."""


@dataclass
class RecordLayout:
    """All that the reading of a stream needs to go on from the end of a record.

    It is saved with the stream's position, so it holds no text from the stream's records.
    """

    framing: str = Framing.UNKNOWN
    carriage_returns: bool | None = None
    """Whether a carriage return alone ends a line. Unknown until the first line has ended."""
    lines_seen: int = 0
    list_key: str = ""
    """The key of the array that holds the records, in JSON such as `{"events": [...]}`."""
    in_list: bool = False
    skipped_depth: int = 0
    """How deep the position lies in a JSON record that is too long."""
    in_string: bool = False

    def learn(self, data: bytes, *, last: bool) -> bool:
        """Look at the next bytes. False if they cannot be cut into records until more come."""
        head = data[:HEAD]
        complete = last or len(head) == HEAD
        if self.carriage_returns is None and (end := _FIRST_LINE_END.search(head)):
            self.carriage_returns = end[0] == b"\r"
        if self.carriage_returns:
            head = head.replace(b"\r", b"\n")
        text = _PREAMBLE.sub(b"", head, count=1)
        if not self.lines_seen:
            if _CRI.match(text):
                self.framing = Framing.CRI
            elif _is_dockers(text):
                self.framing = Framing.DOCKER
            elif _ARRAY.match(text):
                self.framing = Framing.JSON
            elif text.startswith(b"{"):
                self._learn_from_object(text.decode(errors="replace"), complete)
                return bool(self.framing)
            elif text.rstrip() == b"[" and not complete:
                return False
        if not self.framing:
            self._look_for_header(head, text, complete)
        return True

    def _learn_from_object(self, text: str, complete: bool) -> None:
        try:
            first, end = _DECODER.raw_decode(text)
        except (json.JSONDecodeError, RecursionError) as error:
            unfinished = "\n" not in text[getattr(error, "pos", 0) :]
            indented = text[1:].lstrip(" \r").startswith("\n")
            self.list_key = _list_key(text) if unfinished or indented else ""
            if self.list_key or complete or not unfinished:
                self.framing = Framing.JSON if self.list_key or indented else Framing.LINES
            return
        if not any(_PAGE_KEY.search(key) and isinstance(first[key], str) for key in first):
            self.list_key = _list_key(text[:end])
        following = text[end:].lstrip(" \t\r")[:1]
        if self.list_key or "\n" in text[:end] or following in ("{", ","):
            self.framing = Framing.JSON
        elif following or complete:
            self.framing = Framing.LINES

    def _look_for_header(self, head: bytes, text: bytes, complete: bool) -> None:
        comments = head.count(b"\n", 0, len(head) - len(text)) if not self.lines_seen else 0
        room = _LINES_ABOVE_A_HEADER - self.lines_seen + comments
        *lines, _ = head.split(b"\n", room)
        self.lines_seen += len(lines) - comments
        if any(map(_HEADER.match, lines)):
            self.framing = Framing.TABLE
        elif len(lines) == room or (complete and text):
            self.framing = Framing.LINES


def _is_dockers(text: bytes) -> bool:
    """Shippers write the same keys, but may strip the newline that shows a line to be whole."""
    first = _DOCKER.match(text)
    return bool(first and (len(first[0]) > _DOCKER_PIECE or _DOCKER_LINE_END.search(text)))


def _list_key(text: str) -> str:
    """The first of the usual keys whose array begins with something that has a time."""
    for found in _LIST.finditer(text):
        try:
            item: dict[str, Any] = _DECODER.raw_decode(text, found.end())[0]
        except (json.JSONDecodeError, RecursionError):
            break
        if any(map(_TIME_KEY.search, item)):
            return found[1]
    return ""


def record_end(start: bytes) -> bytes:
    """The byte that ends each record of a file that starts so."""
    layout = RecordLayout()
    layout.learn(start, last=False)
    return b"}" if layout.framing == Framing.JSON else b"\r" if layout.carriage_returns else b"\n"
