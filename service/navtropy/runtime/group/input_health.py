"""The progress of all partitions, read as the state of one source."""

import time
from collections import Counter

from navtropy.alerts.source_monitor import SourceHealth
from navtropy.config.server import ServerSettings
from navtropy.runtime.messages import InputReport
from navtropy.runtime.results import SourceStatus
from navtropy.runtime.transport.progress import ProgressTopic

_PASSAGE_SECONDS = 30  # From being read to being aggregated, unless a stage is behind.


class InputHealth:
    def __init__(self, progress: ProgressTopic, server: ServerSettings) -> None:
        self._progress, self._name = progress, server.sources[0]
        self._patience = server.hold_seconds + _PASSAGE_SECONDS
        self._goal: tuple[int, float] | None = None
        """How far the input had been read at some moment, and that moment."""
        self._caught_up = False
        self._lines: int | None = None

    def report(self) -> InputReport:
        """A partition that has had no owner for long makes the source unreachable."""
        partitions = self._progress.partitions.values()
        readings = [each.reading for each in partitions]
        reachable = all(each.fresh and each.reading.sources[0].reachable for each in partitions)
        source = SourceStatus(
            name=self._name,
            reachable=reachable and self._progress.complete,
            behind=not self._caught_up,
            lag=sum(each.sources[0].lag for each in readings),
            lag_unit="records",
        )
        return InputReport(
            sources=[source],
            dropped=sum((Counter(each.dropped) for each in readings), Counter[str]()),
            released=sum(each.released for each in readings),
            held=sum(each.held for each in readings),
            late=sum(each.late for each in readings),
        )

    def health(self, clock: int) -> dict[str, SourceHealth]:
        """A backlog is over when its end has come through all stages, not when it has been read."""
        readings = [each.reading for each in self._progress.partitions.values()]
        if not self._progress.complete or any(each.sources[0].behind for each in readings):
            self._goal, self._caught_up = None, False
        else:
            now = time.monotonic()
            until, since = self._goal = self._goal or (max(each.until for each in readings), now)
            if clock >= until:
                self._goal, self._caught_up = None, now < since + self._patience
            elif now > since + self._patience:
                self._caught_up = False
        report, before = self.report(), self._lines
        self._lines = report.released + report.held + sum(report.dropped.values())
        delivered = before is not None and self._lines > before
        return {self._name: SourceHealth(report.sources[0].reachable, self._caught_up, delivered)}
