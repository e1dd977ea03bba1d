"""The partitions' notes, read as the health of one source."""

import time
from collections import Counter

from navtropy.alerts.source_monitor import SourceHealth
from navtropy.config.server import ServerSettings
from navtropy.pipeline.results import SourceStatus
from navtropy.workers.board import Board

_PASSAGE_SECONDS = 30  # From being read to being summed, unless a stage is behind.


class Inputs:
    def __init__(self, board: Board, server: ServerSettings) -> None:
        self._board, self._name = board, server.sources[0]
        self._patience = server.hold_seconds + _PASSAGE_SECONDS
        self._goal: tuple[int, float] | None = None
        """How far the input had been read at some moment, and that moment."""
        self._caught_up = False
        self._lines: int | None = None

    @property
    def clicks(self) -> int:
        return sum(note.reading.sent + note.reading.held for note in self._board.notes.values())

    @property
    def late(self) -> int:
        return sum(note.late for note in self._board.notes.values())

    @property
    def dropped(self) -> dict[str, int]:
        dropped = Counter[str]()
        for note in self._board.notes.values():
            dropped.update(note.reading.dropped)
        return dict(sorted(dropped.items()))

    def status(self) -> SourceStatus:
        """A partition that has had no owner for long makes the source unreachable."""
        notes = self._board.notes.values()
        reachable = all(note.fresh and note.reading.source.reachable for note in notes)
        return SourceStatus(
            name=self._name,
            reachable=reachable and self._board.complete,
            behind=not self._caught_up,
            lag=sum(note.reading.source.lag for note in notes),
            lag_unit="records",
        )

    def health(self, clock: int) -> dict[str, SourceHealth]:
        """A backlog is over when its end has come through all stages, not when it has been read."""
        readings = [note.reading for note in self._board.notes.values()]
        if not self._board.complete or any(reading.source.behind for reading in readings):
            self._goal, self._caught_up = None, False
        else:
            now = time.monotonic()
            until, since = self._goal = self._goal or (max(each.until for each in readings), now)
            if clock >= until:
                self._goal, self._caught_up = None, now < since + self._patience
            elif now > since + self._patience:
                self._caught_up = False
        before, self._lines = self._lines, self.clicks + sum(self.dropped.values())
        delivered = before is not None and self._lines > before
        return {self._name: SourceHealth(self.status().reachable, self._caught_up, delivered)}
