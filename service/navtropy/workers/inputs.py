"""The partitions' notes, read as the health of one source."""

from collections import Counter

from navtropy.alerts.silence import SourceHealth
from navtropy.pipeline.results import SourceStatus
from navtropy.workers.board import Board


class Inputs:
    def __init__(self, board: Board, name: str) -> None:
        self._board, self._name = board, name
        self._goal: int | None = None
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
        elif not self._caught_up:
            if self._goal is None:
                self._goal = max(reading.until for reading in readings)
            self._caught_up = clock >= self._goal
        before, self._lines = self._lines, self.clicks + sum(self.dropped.values())
        delivered = before is not None and self._lines > before
        return {self._name: SourceHealth(self.status().reachable, self._caught_up, delivered)}
