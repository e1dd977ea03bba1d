"""Whether what is being read is happening now, or is history."""

from collections.abc import Mapping

from navtropy.alerts.source_monitor import SourceHealth
from navtropy.times import HOUR, MINUTE

CURRENT = 3 * MINUTE
"""Event time this near the wall clock is live even if the sources never quite run dry."""
STALE = HOUR


class Liveness:
    """Being caught up is not enough: an old log may end in the middle of an incident.

    Its end must also be recent, or it must have grown since. The latter holds for a replay,
    whatever its timestamps, and for a server whose clock is wrong.
    """

    def __init__(self) -> None:
        self._drained: set[str] = set()
        self._growing = False

    def check(self, lag: int, sources: Mapping[str, SourceHealth]) -> bool:
        self._growing |= any(sources[name].delivered for name in self._drained & sources.keys())
        self._drained |= {name for name, s in sources.items() if s.reachable and s.caught_up}
        caught_up = all(source.caught_up for source in sources.values() if source.reachable)
        return abs(lag) <= CURRENT or (caught_up and (self._growing or lag <= STALE))
