"""Long lines that Docker or a Kubernetes runtime has written in pieces."""

import re
from collections.abc import Callable
from typing import NamedTuple

from navtropy.native.kernels import kernel
from navtropy.native.texts import BACKSLASH, NEWLINE, QUOTE, SPACE, Bytes, as_array, seek

MAX_BETWEEN = 32
"""A line is given up if so many of the container's other lines come before its next piece."""

_N, _P = b"nP"
_LOG_KEY, _OUTPUT_NAME = len('{"log"'), len(" stdout ")
_CRI = re.compile(rb"(\S+ (std(?:out|err)) )([FP])\S*(?: |$)(.*)", re.DOTALL)
_DOCKER = re.compile(
    rb'(\{"log": ?")((?:[^"\\]++|(\\n)(?=")|\\.)*+)(", ?"stream": ?"(std(?:out|err))",.*"time".*)'
)


class _Piece(NamedTuple):
    output: bytes
    """`stdout` or `stderr`. Their pieces may be interleaved."""
    is_last: bool
    before: bytes
    text: bytes
    after: bytes


def join_cri(lines: bytes, *, last: bool) -> tuple[bytes, int]:
    """The lines up to the first that lacks a piece, and how many bytes they were."""
    if not _may_have_pieces(as_array(lines), len(lines), False):
        return lines, len(lines)
    return _join(lines, _cri_piece, last)


def join_docker(lines: bytes, *, last: bool) -> tuple[bytes, int]:
    """The same for Docker, where only a line's last piece ends in an escaped newline."""
    if not _may_have_pieces(as_array(lines), len(lines), True):
        return lines, len(lines)
    return _join(lines, _docker_piece, last)


def _join(
    lines: bytes, as_piece: Callable[[bytes], _Piece | None], last: bool
) -> tuple[bytes, int]:
    joined: list[bytes] = []
    texts: dict[bytes, list[bytes]] = {}
    latest: dict[bytes, tuple[int, _Piece]] = {}
    read = used = kept = 0

    def finish(output: bytes) -> None:
        _, piece = latest.pop(output)
        joined.append(b"".join([piece.before, *texts.pop(output), piece.after, b"\n"]))

    for number, line in enumerate(lines.split(b"\n")[:-1]):
        read += len(line) + 1
        piece = as_piece(line)
        if piece and (piece.output in latest or not piece.is_last):
            texts.setdefault(piece.output, []).append(piece.text)
            latest[piece.output] = number, piece
        else:
            joined.append(line + b"\n")
        for output, (place, piece) in list(latest.items()):
            if piece.is_last or number - place >= MAX_BETWEEN:
                finish(output)
        if not latest:
            used, kept = read, len(joined)
    if not last:
        return b"".join(joined[:kept]), used
    for output in list(latest):
        finish(output)
    return b"".join(joined), read


def _docker_piece(line: bytes) -> _Piece | None:
    found = _DOCKER.match(line)
    return found and _Piece(found[5], bool(found[3]), found[1], found[2], found[4])


def _cri_piece(line: bytes) -> _Piece | None:
    found = _CRI.match(line)
    return found and _Piece(found[2], found[3] == b"F", found[1] + b"F ", found[4], b"")


@kernel
def _may_have_pieces(data: Bytes, size: int, is_docker: bool) -> bool:
    """Nearly every batch has none, and need not be taken apart in Python."""
    at = 0
    while at < size:
        end = seek(data, at, size, (NEWLINE,))
        if is_docker:
            at, newline_end = seek(data, at + _LOG_KEY, end, (QUOTE,)) + 1, 0
            while True:
                at = seek(data, at, end, (QUOTE, BACKSLASH))
                if data[at] != BACKSLASH:
                    break
                at, newline_end = at + 2, (at + 2) * (data[at + 1] == _N)
            if at < end and at != newline_end:
                return True
        elif data[seek(data, at, end, (SPACE,)) + _OUTPUT_NAME] == _P:
            return True
        at = end + 1
    return False
