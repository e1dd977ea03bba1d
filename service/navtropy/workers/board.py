"""Where the work stands. Each commit posts a note, and every worker reads them all."""

import time
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from pydantic import BaseModel

from navtropy.pipeline.results import SourceStatus
from navtropy.workers.group import IDENTITY, Group
from navtropy.workers.jobs import Pulse
from navtropy.workers.tail import Tail

SUMS = b"sums"

_STALE_SECONDS = 60
_REST_SECONDS = 0.25


class ReadingNote(BaseModel):
    source: SourceStatus
    sent: int
    held: int
    dropped: dict[str, int]
    until: int
    newest: int
    """Once the clock is here, all that has been read is counted."""


class PartitionNote(BaseModel):
    reading: ReadingNote
    clock: int
    done: int
    """Nothing before this offset of the clicks topic is needed any more."""
    late: int
    erasures: int
    posted_at: float

    @property
    def fresh(self) -> bool:
        return time.time() < self.posted_at + _STALE_SECONDS


class SumsNote(BaseModel):
    done: int
    erasures: dict[int, int]
    alerts: str
    """Changes whenever the alerts do."""
    saved_at: float


class Board:
    """One thread runs it, and any may read it."""

    def __init__(self, group: Group) -> None:
        self._group = group
        self._notes: dict[int, PartitionNote] = {}
        self.sums: SumsNote | None = None

    @property
    def notes(self) -> dict[int, PartitionNote]:
        return self._notes.copy()

    @property
    def complete(self) -> bool:
        return len(self._notes) == self._group.size

    def run(self, pulse: Pulse) -> None:
        partition = self._group.partition("board")
        with closing(Tail(self._group.cluster, partition)) as tail:
            self._take(tail.until())
            while pulse.beat():
                self._take(tail.poll(0))
                pulse.stopping.wait(_REST_SECONDS)

    def _take(self, records: Iterable[Any]) -> None:
        for key, value in {record.key: record.value for record in records}.items():
            if key == SUMS:
                self.sums = SumsNote.model_validate_json(value)
            elif not key.startswith(IDENTITY):
                self._notes[int(key)] = PartitionNote.model_validate_json(value)
