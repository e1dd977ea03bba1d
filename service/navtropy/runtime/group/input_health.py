"""The progress of all partitions, read as the state of one source."""

from collections import Counter

from navtropy.clicks.clock.watermark import Span
from navtropy.config.server import ServerSettings
from navtropy.runtime.messages import InputReport, SourceReport
from navtropy.runtime.results import SourceStatus
from navtropy.runtime.transport.progress import ProgressTopic
from navtropy.times import NEVER, SECOND, wall_clock

_PASSAGE_SECONDS = 30  # From being read to being aggregated, unless a stage is behind.


class InputHealth:
    def __init__(self, progress: ProgressTopic, server: ServerSettings) -> None:
        self._progress, self._name = progress, server.sources[0]
        self._patience = (server.hold_seconds + _PASSAGE_SECONDS) * SECOND
        self._goal: tuple[int, int] | None = None
        """How far the input had been read at some moment, and that moment."""
        self._caught_up = False

    def report(self, clock: int) -> InputReport:
        """`clock` is the Aggregator's."""
        partitions = self._progress.partitions.values()
        readings = [each.reading for each in partitions]
        self._follow(readings, clock)
        owned = self._progress.complete and all(each.fresh for each in partitions)
        source = SourceStatus(
            name=self._name,
            reachable=owned and all(each.sources[0].reachable for each in readings),
            behind=not self._caught_up,
            lag=sum(each.sources[0].lag for each in readings),
            lag_unit="records",
        )
        checks = [each.checks[0] for each in readings] or [SourceReport()]
        worst = max(checks, key=lambda check: (bool(check.fault), check.unusable, check.unused))
        joint = {
            "records": sum(
                each.released + each.held + sum(each.dropped.values()) for each in readings
            ),
            "unused": min((check.unused for check in checks if check.records), default=0),
            "fault": worst.fault if owned else "a partition has no worker",
        }
        return InputReport(
            sources=[source],
            checks=[worst.model_copy(update=joint)],
            dropped=sum((Counter(each.dropped) for each in readings), Counter[str]()),
            released=sum(each.released for each in readings),
            held=sum(each.held for each in readings),
            late=sum(each.late for each in readings),
            span=Span(newest=max((each.span.newest for each in readings), default=NEVER)),
            troubles=[trouble for each in readings for trouble in each.troubles],
        )

    def _follow(self, readings: list[InputReport], clock: int) -> None:
        """A backlog is over when its end has come through all stages, not when it has been read."""
        if not self._progress.complete or any(each.sources[0].behind for each in readings):
            self._goal, self._caught_up = None, False
            return
        now = wall_clock()
        until, since = self._goal = self._goal or (min(each.until for each in readings), now)
        if clock >= until:
            self._goal, self._caught_up = None, now < since + self._patience
        elif now > since + self._patience:
            self._caught_up = False
