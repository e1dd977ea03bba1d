"""From a stream of bytes to whole records, one to a line, in bounded memory."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator

from navtropy.sources.content import Content, Read
from navtropy.sources.framing.json_objects import split_objects
from navtropy.sources.framing.layout import Framing, RecordLayout
from navtropy.sources.framing.quoted_cells import join_rows
from navtropy.sources.framing.split_lines import join_cri, join_docker
from navtropy.sources.source import Chunk

log = logging.getLogger(__name__)

MAX_LINE = 1 << 20
CHUNK = 2 << 20
FIRST_CHUNK = 64 << 10
"""Enough to show where in time a stream stands, before much of it is held in memory."""

_JOINERS: dict[str, Callable[..., tuple[bytes, int]]] = {
    Framing.TABLE: join_rows, Framing.CRI: join_cri, Framing.DOCKER: join_docker,
}  # fmt: skip


class LineCutter:
    """Takes bytes as they come, and gives out the lines that they complete."""

    def __init__(self, stream: str, *, skipping: bool = False) -> None:
        self._stream = stream
        self.waiting = b""
        """The start of a line whose end has not come."""
        self.skipping = skipping
        """Inside a line that was too long, and has been counted as such."""

    def cut(self, data: bytes, *, last: bool = False) -> Chunk:
        """Whole lines, each with its newline. The end of the `last` data ends a line too."""
        if self.skipping:
            _, newline, data = data.partition(b"\n")
            self.skipping = not newline
        if not self.waiting:
            # A writer that does not append leaves a hole of zeros in a file truncated under it.
            data = data.lstrip(b"\0")
        view, dropped = memoryview(data), Counter[str]()
        pieces: list[bytes | memoryview] = []
        start = 0
        while True:
            room = MAX_LINE - len(self.waiting)
            if end := data.rfind(b"\n", start, start + room + 1) + 1:
                pieces += self.waiting, view[start:end]
            elif len(data) - start > room:
                dropped["line_too_long"] += 1
                end = data.find(b"\n", start + room) + 1
                self.skipping = not end
            else:
                break
            self.waiting, start = b"", end or len(data)
        self.waiting += data[start:]
        if last and self.waiting:
            pieces += self.waiting, b"\n"
            self.waiting = b""
        return Chunk(self._stream, b"".join(pieces), dropped)


class RecordCutter:
    """Like `LineCutter`, but it finds out how the stream is laid out, and gives a record a line.

    `waiting` is always the very end of what was given. So a reader may forget it, and later give
    it again to a new cutter with the same `layout` and `skipping`.
    """

    def __init__(self, stream: str, layout: RecordLayout | None = None, *, skipping: bool = False):
        self._stream = stream
        self._lines = LineCutter(stream, skipping=skipping)
        self.layout = layout or RecordLayout()

    @property
    def waiting(self) -> bytes:
        return self._lines.waiting

    @property
    def skipping(self) -> bool:
        return self._lines.skipping

    def cut(self, data: bytes, *, last: bool = False) -> Chunk:
        layout, lines = self.layout, self._lines
        if layout.framing == Framing.LINES and not layout.carriage_returns:
            return lines.cut(data, last=last)
        data, lines.waiting = (lines.waiting + data).lstrip(b"\0"), b""
        if not layout.framing and not layout.learn(data, last=last):
            lines.waiting = data
            return Chunk(self._stream, b"")
        if layout.carriage_returns:
            data = data.replace(b"\r", b"\n")
        if lines.skipping:
            _, newline, data = data.partition(b"\n")
            lines.skipping = not newline

        dropped = Counter[str]()
        records, used = self._whole_records(data, dropped, last)
        chunk = lines.cut(records, last=last)
        lines.waiting += data[used:]
        chunk.dropped += dropped
        return chunk

    def _whole_records(self, data: bytes, dropped: Counter[str], last: bool) -> tuple[bytes, int]:
        """Records on a line each, perhaps with the start of one more, and the bytes used up."""
        if self.layout.framing == Framing.JSON:
            return split_objects(data, self.layout, dropped, most=MAX_LINE, last=last)
        if not (join := _JOINERS.get(self.layout.framing)):
            return data, len(data)
        if last and data and not data.endswith(b"\n"):
            data += b"\n"
        end = data.rfind(b"\n") + 1
        records, used = join(data[:end], last=last)
        if len(data) - used > MAX_LINE:
            return join(data[:end], last=True)[0] + data[end:], len(data)
        return records, used


def chunks_of(text: bytes, name: str = "") -> Chunk:
    """The records of a message, whose end also ends a record."""
    return RecordCutter(name).cut(text, last=True)


def last_chunk(content: Content, cutter: RecordCutter) -> Chunk:
    """What is left once a stream has ended for good."""
    chunk = cutter.cut(b"", last=True)
    if content.cut_short:
        log.warning("%s ends in the middle of its gzip data; what came before counts", chunk.stream)
        if chunk.data:  # Half a line may well parse, as a page that does not exist.
            return Chunk(chunk.stream, b"", Counter(truncated=1))
    return chunk


def read_chunks(read: Read, name: str, size: int = CHUNK) -> Iterator[Chunk]:
    """Everything in a file that is not growing, about `size` bytes at a time."""
    content, cutter = Content(read, name), RecordCutter(name)
    while data := content.read(size):
        if chunk := cutter.cut(data):
            yield chunk
    if chunk := last_chunk(content, cutter):
        yield chunk
