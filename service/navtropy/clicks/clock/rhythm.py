"""How late a stream's clicks usually arrive, and how far out of order."""

from dataclasses import dataclass, field

import numpy as np

from navtropy.arrays import Ints
from navtropy.times import MINUTE, SECOND

_MARGIN = 1.25
_MINUTES_KEPT = 12
_STRAGGLERS = 0.02  # So small a share of the clicks is not worth delaying every alert for.
_FEW_CLICKS = 20
_HALF_LIFE = 30 * MINUTE
_BOUNDS = np.array([0, *(SECOND * 1.25 ** np.arange(42))], np.int64)  # Up to two and a half hours.


@dataclass
class Rhythm:
    delays: list[int] = field(default_factory=list)
    """The lateness of the latest deliveries: the worst of each minute that had any."""
    minute: int = -1
    disorders: list[float] = field(default_factory=list)
    """A fading count of clicks, by how far each was behind the newest one before it."""
    disorder: int = 0
    """How far back in event time the stream's next clicks may well go."""

    @property
    def known(self) -> bool:
        """Whether deliveries have come in three different minutes. Fewer may be one backlog."""
        return len(self.delays) >= 3

    @property
    def lateness(self) -> int:
        """One stall is not a rhythm, so the worst delay is left out once there are several."""
        ranked = [0, *sorted(self.delays)]
        return int(_MARGIN * ranked[-2 if len(ranked) > 4 else -1])

    def add_delivery(self, lateness: int, uptime: int) -> None:
        if uptime // MINUTE == self.minute and self.delays:
            lateness = max(lateness, self.delays.pop())
        self.delays, self.minute = [*self.delays[1 - _MINUTES_KEPT :], lateness], uptime // MINUTE

    def add_disorder(self, behind: Ints, clicks: int, elapsed: int) -> None:
        """`behind` is a sample of so many clicks, over which event time moved on by `elapsed`."""
        bins = np.searchsorted(_BOUNDS, behind[behind <= _BOUNDS[-1]])
        counts = np.bincount(bins, minlength=len(_BOUNDS)) * (clicks / len(behind))
        counts += np.array(self.disorders or 0.0) * 0.5 ** (elapsed / _HALF_LIFE)
        stragglers = max(_STRAGGLERS * counts.sum(), _FEW_CLICKS)
        usual = _BOUNDS[np.searchsorted(counts.cumsum(), counts.sum() - stragglers)]
        self.disorders, self.disorder = counts.tolist(), int(_MARGIN * usual)
