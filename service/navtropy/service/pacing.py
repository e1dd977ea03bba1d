"""Releasing held clicks as time passes and the sources move on."""

import time

from navtropy.arrays import Records
from navtropy.clicks.ordering import Ordering
from navtropy.service.intake import Intake
from navtropy.times import SECOND, wall_clock

_LONGEST_TICK = 2.0  # Seconds. A process that was frozen has not been watching its sources.


class Pacing:
    def __init__(self, intake: Intake, ordering: Ordering) -> None:
        self._intake, self._ordering = intake, ordering
        self._stepped_at = time.monotonic()
        self.caught_up = False
        self.paused: set[str] = set()
        """The streams that are too far ahead to be worth reading now."""

    def release(self) -> tuple[Records, int]:
        """The clicks that are due, in order, and the time up to which all are now released."""
        now = time.monotonic()
        passed, self._stepped_at = min(now - self._stepped_at, _LONGEST_TICK), now
        progress = self._intake.progress(now)
        reachable = all(source.reachable for source in self._intake.sources.values())
        self.caught_up = reachable and not any(place.behind for place in progress.values())
        self._ordering.tick(int(passed * SECOND), caught_up=self.caught_up)
        released = self._ordering.release(progress, wall_clock())
        self.paused = self._ordering.paused(progress)
        return released
