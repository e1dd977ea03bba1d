"""The bytes of a stream, plain or gzip, in bounded memory."""

import logging
from collections.abc import Callable

from isal import isal_zlib

log = logging.getLogger(__name__)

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
