"""From a stream of bytes, plain or gzip, to whole lines, in bounded memory."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator

from isal import isal_zlib

from navtropy.sources.source import Chunk

log = logging.getLogger(__name__)

MAX_LINE = 1 << 20
CHUNK = 2 << 20
FIRST_CHUNK = 64 << 10
"""Enough to show where in time a stream stands, before much of it is held in memory."""

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_FRAMING = 31
_GZIP_BLOCK = 64 << 10

Read = Callable[[int], bytes]
"""Gives at most so many bytes, and none if there are no more for now."""


class Content:
    """The bytes of a stream, unpacked if they are gzip. Reading goes on if the stream grows."""

    def __init__(self, read: Read, name: str) -> None:
        self._read = read
        self._name = name
        self._input = b""
        self._member = isal_zlib.decompressobj(_GZIP_FRAMING)
        self._damaged = False
        self.gzip: bool | None = None
        """Unknown until two bytes have come."""

    @property
    def cut_short(self) -> bool:
        """Whether the bytes so far stop in the middle of a gzip member."""
        return bool(self.gzip) and not self._member.eof

    def read(self, size: int) -> bytes:
        """The next `size` bytes, or fewer if there are no more for now."""
        pieces = []
        while size and (piece := self._next(size)):
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def _next(self, size: int) -> bytes:
        if self.gzip is None:
            self._input += self._read(max(size, len(_GZIP_MAGIC)))
            if self._input in (b"", _GZIP_MAGIC[:1]):
                return b""
            self.gzip = self._input.startswith(_GZIP_MAGIC)
        if self.gzip:
            return self._unpack(size)
        piece, self._input = self._input[:size], self._input[size:]
        return piece or self._read(size)

    def _unpack(self, size: int) -> bytes:
        while not self._damaged:
            packed = self._input or self._read(_GZIP_BLOCK)
            if self._member.eof:
                if not packed:
                    break
                self._input = packed.lstrip(b"\0")  # Archives may be padded between members.
                if self._input:
                    self._member = isal_zlib.decompressobj(_GZIP_FRAMING)
                continue
            try:
                piece = self._member.decompress(packed, min(size, _GZIP_BLOCK * 16))
            except isal_zlib.error as error:  # type: ignore[misc]  # Its stub is wrong.
                log.warning("%s is damaged, and the rest of it is lost: %s", self._name, error)
                self._damaged = True
                break
            member = self._member
            self._input = member.unused_data if member.eof else member.unconsumed_tail
            if piece or not packed:
                return piece
        return b""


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


def chunks_of(text: bytes, name: str = "") -> Chunk:
    """The lines of a message, whose end also ends a line."""
    return LineCutter(name).cut(text, last=True)


def last_chunk(content: Content, cutter: LineCutter) -> Chunk:
    """What is left once a stream has ended for good."""
    chunk = cutter.cut(b"", last=True)
    if content.cut_short:
        log.warning("%s ends in the middle of its gzip data; what came before counts", chunk.stream)
        if chunk.data:  # Half a line may well parse, as a page that does not exist.
            return Chunk(chunk.stream, b"", Counter(truncated=1))
    return chunk


def read_chunks(read: Read, name: str, size: int = CHUNK) -> Iterator[Chunk]:
    """Everything in a file that is not growing, about `size` bytes at a time."""
    content, cutter = Content(read, name), LineCutter(name)
    while data := content.read(size):
        if chunk := cutter.cut(data):
            yield chunk
    if chunk := last_chunk(content, cutter):
        yield chunk
