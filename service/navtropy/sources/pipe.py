"""Standard input, or another pipe: what has been read cannot be read again."""

import os
import select
import time
from collections.abc import Set

from navtropy.sources.content import Content
from navtropy.sources.lines import CHUNK, FIRST_CHUNK, RecordCutter, last_chunk
from navtropy.sources.source import Chunk, Position, Progress

_GATHER = 0.02
"""Seconds to keep reading once bytes come: a pipe holds too little to make a batch."""


class Pipe:
    lag_unit = "bytes"
    reachable = True
    fault = None

    def __init__(self, descriptor: int, name: str) -> None:
        """Takes over the descriptor."""
        self.name = name
        self._descriptor = descriptor
        self._ready = select.poll()
        self._ready.register(descriptor, select.POLLIN)
        self._content = Content(self._read, name)
        self._cutter = RecordCutter(name)
        self._size = FIRST_CHUNK
        self._deadline: float | None = None
        self._behind = bool(self._ready.poll(0))
        self._ended = False

    def poll(self, paused: Set[str]) -> list[Chunk]:
        if self.name in paused or self._ended:
            return []
        self._deadline = None
        data = self._content.read(self._size)
        chunks = [self._cutter.cut(data)]
        if self._ended:
            chunks.append(last_chunk(self._content, self._cutter))
        self._behind = not self._ended and (len(data) == self._size or bool(self._ready.poll(0)))
        if data:
            self._size = CHUNK
        return [chunk for chunk in chunks if chunk]

    def streams(self) -> dict[str, Progress]:
        return {self.name: Progress(self._behind)}

    def position(self) -> Position:
        return {}

    def saved(self, latest: Position, oldest: Position) -> None:
        """A pipe has no place to go back to."""

    def close(self) -> None:
        os.close(self._descriptor)

    def _read(self, size: int) -> bytes:
        now = time.monotonic()
        wait = self._deadline - now if self._deadline else 0
        if wait < 0 or not self._ready.poll(wait * 1000):
            return b""
        self._deadline = self._deadline or now + _GATHER
        data = os.read(self._descriptor, min(size, FIRST_CHUNK))
        self._ended = not data
        return data
