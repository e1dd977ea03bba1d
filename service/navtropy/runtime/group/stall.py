"""The alert for a group whose Aggregator has stopped committing, as when Kafka is away.

The Aggregator sends all other alerts, so each worker has to watch for this one by itself. Nothing
of it is saved, since Kafka is where it would be saved.
"""

from collections.abc import Iterator, Sequence

from navtropy.alerts.delivery import Notifier
from navtropy.alerts.health import HealthMonitor, Problem
from navtropy.config.settings import Settings
from navtropy.times import MINUTE, SECOND

_USUAL_DELAY = 30 * SECOND  # Such as a rebalance causes.


class StallMonitor:
    def __init__(self, settings: Settings, started: int) -> None:
        self._server, self._started = settings.server, started
        self._grace = int(settings.alerts.source_unreachable_minutes * MINUTE)
        self._health, self._notifier = HealthMonitor(), Notifier(settings.alerts)

    @property
    def sentences(self) -> list[str]:
        return self._health.sentences

    def start(self) -> None:
        self._notifier.start()

    def stop(self) -> None:
        self._notifier.stop()

    def check(self, now: int, committed: int | None, causes: Sequence[str]) -> None:
        """`committed` is the time of the Aggregator's latest commit that this worker has seen."""
        revision = self._health.revision
        self._health.check(now, self._problems(now, committed, causes))
        if self._health.revision != revision:
            self._notifier.offer(self._health.alerts)

    def _problems(
        self, now: int, committed: int | None, causes: Sequence[str]
    ) -> Iterator[Problem]:
        # The alert's id comes from `since`, so all workers that saw that commit send the same one.
        since = committed or self._started
        # Time for which this worker was not running does not count.
        due = max(since, self._started) + int(self._server.checkpoint_seconds * SECOND)
        if now - due > min(_USUAL_DELAY, self._grace):
            group = self._server.group
            text = f"A worker of {group} has seen no progress in its group since {{since}}"
            yield Problem(
                key=f"stalled {group}",
                text=f"{text}, so no site is watched" + "".join(f": {c}" for c in causes[:1]),
                grace=due - since + self._grace,
                lasted=now - since,
                source=self._server.sources[0],
            )
