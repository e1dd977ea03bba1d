"""The `http` and `beacon` sources: accepted requests wait on disk until a checkpoint holds them.

The spool is a row of files, each named by the offset of its first frame in their concatenation.
A frame is a checksum, a length, a hash of the idempotency key, and the record.
"""

import logging
import os
import struct
import threading
from collections import Counter
from collections.abc import Iterator, Set
from pathlib import Path
from typing import NamedTuple

import xxhash

from navtropy.errors import NavtropyError
from navtropy.sources.idempotency import NO_KEY, IdempotencyKeys
from navtropy.sources.lines import CHUNK
from navtropy.sources.source import Chunk, Position, Progress
from navtropy.state.disk import make_folder, open_private, sync_folder

log = logging.getLogger(__name__)

MAX_UNREAD = 256 << 20
SEGMENT = 16 << 20

_HEADER = struct.Struct("<QI16s")


class SpoolFull(Exception):  # noqa: N818
    """Records are arriving faster than they are counted."""


class _Frame(NamedTuple):
    end: int
    key: bytes
    record: bytes


class Spool:
    lag_unit = "bytes"
    reachable = True
    fault = None

    def __init__(
        self, folder: Path, position: Position | None, limit: int = MAX_UNREAD, name: str = "http"
    ) -> None:
        self.name = name
        self._folder, self._limit = folder, limit
        self._lock = threading.Lock()
        self._writing: int | None = None
        try:
            make_folder(folder)
            self._keys = IdempotencyKeys(folder / "keys")
            self._starts = sorted(int(path.stem) for path in folder.glob("*.spool"))
            self._read: int = position["offset"] if position else min(self._starts, default=0)
            self._end = self._recover()
        except OSError as error:
            raise NavtropyError(f"cannot use {error.filename}: {error.strerror}") from error

    def append(self, record: bytes, key: bytes = NO_KEY) -> bool:
        """Put a record on disk for good, unless its request has been seen. Safe from any thread.

        `key` comes from `request_key`.
        """
        stored = key[: len(NO_KEY)]
        frame = _HEADER.pack(_checksum(stored, record), len(record), stored) + record
        with self._lock:
            if self._keys.is_repeat(key):
                return False
            if self._end - self._read >= self._limit:
                raise SpoolFull
            self._write(frame)
            self._keys.add(key)
        return True

    def poll(self, paused: Set[str]) -> list[Chunk]:
        chunks: list[Chunk] = []
        enough, end = self._read + CHUNK, self._end  # Only frames before `end` have been synced.
        while self.name not in paused and self._read < min(enough, end):
            start = max((start for start in self._starts if start <= self._read), default=0)
            stop = min([end, *(start for start in self._starts if start > self._read)])
            for frame in self._frames(start, self._read):
                chunks.append(Chunk(self.name, frame.record))
                self._read = frame.end
                if self._read >= min(enough, stop):
                    break
            else:
                log.error(
                    "%d bytes of accepted events in %s are damaged or gone",
                    stop - self._read,
                    self._folder,
                )
                chunks.append(Chunk(self.name, b"", Counter(spool_damaged=1)))
                self._read = stop
        return chunks

    def streams(self) -> dict[str, Progress]:
        lag = self._end - self._read
        return {self.name: Progress(lag > 0, lag)}

    def position(self) -> Position:
        return {"offset": self._read}

    def saved(self, latest: Position, oldest: Position) -> None:
        with self._lock:
            if self._starts and self._starts[-1] < latest["offset"]:
                self._stop_writing()  # So that this file can go once no checkpoint needs it.
            ends = [*self._starts[1:], self._end]
            done = [
                s for s, end in zip(self._starts, ends, strict=False) if end <= oldest["offset"]
            ]
            if done == self._starts:
                self._stop_writing()
            if done:
                self._keys.save()
                for start in done:
                    self._path(start).unlink(missing_ok=True)
                self._starts = self._starts[len(done) :]
                sync_folder(self._folder)

    def seal(self) -> None:
        """Put later records in a new file, so that they cannot keep the earlier ones on disk."""
        with self._lock:
            self._stop_writing()

    def close(self) -> None:
        self.seal()

    def _path(self, start: int) -> Path:
        return self._folder / f"{start:020}.spool"

    def _recover(self) -> int:
        """Learn the keys, and find the end. A frame torn by a crash was never acknowledged."""
        end = 0
        for start in self._starts:
            end = start
            for frame in self._frames(start, start):
                self._keys.add(frame.key)
                end = frame.end
        if self._starts:
            path, whole = self._path(self._starts[-1]), end - self._starts[-1]
            if _ends_torn(path, whole):
                os.truncate(path, whole)
            end = self._starts[-1] + path.stat().st_size
            with path.open("rb") as file:  # A resend will be told that its first try is safe.
                os.fsync(file.fileno())
        return max(end, self._read)

    def _frames(self, start: int, offset: int) -> Iterator[_Frame]:
        """The frames of one file from `offset` on, up to the first that is not sound."""
        path = self._path(start)
        if not path.exists():
            return
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(offset - start)
            while len(header := file.read(_HEADER.size)) == _HEADER.size:
                checksum, length, key = _HEADER.unpack(header)
                record = file.read(min(length, size))
                if checksum != _checksum(key, record):
                    return
                yield _Frame(start + file.tell(), key, record)

    def _write(self, frame: bytes) -> None:
        if self._writing is not None and self._end - self._starts[-1] >= SEGMENT:
            self._stop_writing()
        if self._writing is None:
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            self._writing = open_private(str(self._path(self._end)), flags)
            self._starts = sorted({*self._starts, self._end})
        size = self._end - self._starts[-1]
        try:
            _write_at(self._writing, frame, size)
            if not size:
                sync_folder(self._folder)
        except OSError:
            os.ftruncate(self._writing, size)
            raise
        self._end += len(frame)

    def _stop_writing(self) -> None:
        if self._writing is not None:
            os.close(self._writing)
            self._writing = None


def _ends_torn(path: Path, offset: int) -> bool:
    """Whether all that follows is one frame at most. More than that is damage, to be counted."""
    with path.open("rb") as file:
        file.seek(offset)
        header = file.read(_HEADER.size).ljust(_HEADER.size, b"\0")
    _, length, _ = _HEADER.unpack(header)
    return not any(header) or offset + _HEADER.size + length >= path.stat().st_size


def _checksum(key: bytes, record: bytes) -> int:
    return xxhash.xxh3_64_intdigest(record, seed=xxhash.xxh3_64_intdigest(key))


def _write_at(descriptor: int, data: bytes, offset: int) -> None:
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, memoryview(data)[written:], offset + written)
    os.fsync(descriptor)
