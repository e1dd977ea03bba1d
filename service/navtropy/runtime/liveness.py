"""Whether what is being read is happening now, or is history that should page nobody."""

from navtropy.clicks.clock.stream import MAX_LAG
from navtropy.runtime.messages import InputReport
from navtropy.times import HOUR, MINUTE

_CURRENT = 3 * MINUTE
"""Event time this near the wall clock is live even if the sources never quite run dry."""
_STALE = HOUR


class Liveness:
    """Being caught up is not enough: an old log may end in the middle of an incident.

    Its end must also be recent, or it must have grown since. The latter holds for a replay,
    whatever its timestamps, and for a server whose clock is wrong.
    """

    def __init__(self) -> None:
        self.idle: set[str] = set()
        """The sources that had no record between the last two checks."""
        self._records: dict[str, int] = {}
        self._drained: set[str] = set()
        self._growing = False
        self._live_at: int | None = None

    def check(self, reading: InputReport, clock: int, now: int) -> int | None:
        """If input is live, the event time since which alerts are news, even if they have ended."""
        sources, before = reading.sources, self._records
        self._records = {s.name: c.records for s, c in zip(sources, reading.checks, strict=True)}
        self.idle = {name for name, n in self._records.items() if before.get(name, n) == n}
        self._growing |= bool(self._drained - self.idle)
        self._drained |= {each.name for each in sources if each.reachable and not each.behind}
        caught_up = not any(source.behind for source in sources if source.reachable)
        lag = now - clock
        if abs(lag) > _CURRENT and not (caught_up and (self._growing or lag <= _STALE)):
            return None
        # One late delivery may hold all of an incident, from its start to its end.
        since, self._live_at = max(self._live_at or clock, clock - MAX_LAG), clock
        return since
