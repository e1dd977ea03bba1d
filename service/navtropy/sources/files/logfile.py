"""One file on disk, read at any offset of its unpacked content."""

import math
import os
import time
from typing import NamedTuple

from navtropy.sources.content import Content
from navtropy.sources.files.finding import Found, Kin
from navtropy.sources.files.identity import HEAD_BYTES, Head, Stream, head_of
from navtropy.sources.lines import CHUNK

LINGER = 60.0
"""Seconds after its last change for which a rotated file's writer may still be at it."""

_CLOCK_TICK_NS = 50_000_000
_SKIP_PER_READ = 8 * CHUNK


class _Version(NamedTuple):
    size: int
    changed: int
    abandoned: bool


class LogFile:
    def __init__(self, found: Found) -> None:
        self.path, self.kin, self.status = found.path, found.kin, found.status
        self.listed = True
        """False once only our descriptor leads to it."""
        self.head: Head = []
        self.stream: Stream | None = None
        self.ruled_out: set[str] = set()
        """Streams that begin as this file does, and go on differently."""
        self.unread = False
        self._descriptor: int | None = None
        self._version: _Version | None = None
        self._gzip = False
        self._unpacker: _Unpacker | None = None

    @property
    def is_open(self) -> bool:
        return self._descriptor is not None

    @property
    def size(self) -> float:
        """Of the unpacked content, which has no known bound in a gzip file."""
        return math.inf if self._gzip else self.status.st_size

    @property
    def abandoned(self) -> bool:
        """Rotated away, and quiet for so long that nothing more will come."""
        rotated = self.kin < Kin.NAMED or not self.listed
        return rotated and time.time() - self.status.st_ctime > LINGER

    @property
    def finished(self) -> bool:
        """Abandoned, and read to its end since."""
        return bool(self._version and self._version.abandoned) and not self.unread

    def changed(self) -> bool:
        """Whether it may have changed since this was last asked."""
        if self._descriptor is not None:
            self.status = os.fstat(self._descriptor)
        version = _Version(self.status.st_size, self.status.st_ctime_ns, self.abandoned)
        if version == self._version:
            return False
        # A second write within one tick of the file system's clock would look like the first.
        settled = abs(time.time_ns() - self.status.st_ctime_ns) > _CLOCK_TICK_NS
        self._version = version if settled else None
        return True

    def look_again(self) -> None:
        self._version = None

    def read_head(self) -> Head:
        content = _Unpacker(self).content
        start = content.read(HEAD_BYTES)
        self._gzip = bool(content.gzip)
        return head_of(start, ended=not content.cut_short if self._gzip else self.abandoned)

    def reaches_past(self, offset: int) -> bool:
        if not self._gzip:
            return self.status.st_size > offset
        # Gzip ends with its unpacked size, which saves unpacking a log that has been read.
        trailer = self.raw(max(self.status.st_size - 4, 0), 4)
        return not offset or int.from_bytes(trailer, "little") != offset % 2**32

    def lag(self, offset: int) -> int:
        """Bytes on disk that lie ahead."""
        if self._gzip:
            offset = self._unpacker.packed_offset if self._unpacker else 0
        return max(self.status.st_size - offset, 0)

    def read(self, offset: int, size: int) -> tuple[bytes, bool] | None:
        """Content, and whether nothing can ever follow it. None if getting there takes longer."""
        if not self._gzip:
            data = self.raw(offset, size)
            return data, len(data) < size and self.abandoned
        if not self._unpacker or self._unpacker.start > offset:
            self._unpacker = _Unpacker(self)
        unpacked = self._unpacker.read(offset, size)
        if unpacked is None:
            return None
        ended = len(unpacked) < size and not self._unpacker.content.cut_short
        if ended:
            self.rewind()
        return unpacked, ended

    def rewind(self) -> None:
        self._unpacker = None

    def raw(self, offset: int, size: int) -> bytes:
        if self._descriptor is None:
            self._descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
            if not os.path.samestat(os.fstat(self._descriptor), self.status):
                self.close()
                raise FileNotFoundError(self.path)  # The name has passed to another file.
        return os.pread(self._descriptor, size, offset)

    def close(self) -> None:
        """Give up the descriptor. Reading opens it again."""
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None


class _Unpacker:
    """Goes forward through a file, and keeps the last piece so that reads may overlap."""

    def __init__(self, file: LogFile) -> None:
        self._file = file
        self._kept = b""
        self.start = 0
        self.packed_offset = 0
        self.content = Content(self._next_packed, file.path)

    def read(self, offset: int, size: int) -> bytes | None:
        pause_at = self.start + _SKIP_PER_READ
        while (gap := offset - self.start - len(self._kept)) > 0:
            if self.start >= pause_at:
                return None
            self.start += len(self._kept)
            self._kept = self.content.read(min(gap, CHUNK))
            if not self._kept:
                return b""
        self._kept, self.start = self._kept[offset - self.start :], offset
        self._kept += self.content.read(max(size - len(self._kept), 0))
        return self._kept[:size]

    def _next_packed(self, size: int) -> bytes:
        packed = self._file.raw(self.packed_offset, size)
        self.packed_offset += len(packed)
        return packed
