"""What time it is now, and what time it was earlier, to judge by the clicks."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from navtropy.times import NEVER

_MOST_READINGS = 256


@dataclass
class Present:
    """The newest event time of any stream, which runs on with uptime between arrivals.

    The wall clock cannot serve: a log may be a replay, or in the wrong time zone.
    """

    newest: int = NEVER
    uptimes: list[int] = field(default_factory=list)
    times: list[int] = field(default_factory=list)
    """`newest` at each of `uptimes`. A reading that the one before predicts is left out."""

    def advance(self, uptime: int, newest: int, tolerance: int) -> None:
        if newest <= self.newest:
            return
        self.newest = newest
        if not -tolerance <= newest - self.at(uptime) <= tolerance // 8:
            if len(self.times) >= _MOST_READINGS:  # The older ones need less detail.
                del (
                    self.uptimes[1 : _MOST_READINGS // 2 : 2],
                    self.times[1 : _MOST_READINGS // 2 : 2],
                )
            self.uptimes.append(uptime)
            self.times.append(newest)

    def at(self, uptime: int) -> int:
        reading = bisect_right(self.uptimes, uptime) - 1
        return NEVER if reading < 0 else self.times[reading] + uptime - self.uptimes[reading]

    def lateness(self, time: int, uptime: int) -> int:
        """How long ago the present passed an event time."""
        later = bisect_left(self.times, time)
        passed = self.uptimes[later] if later < len(self.times) else uptime
        if later:
            passed = min(passed, self.uptimes[later - 1] + time - self.times[later - 1])
        return uptime - passed
