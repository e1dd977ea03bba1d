"""Whether a change is over: the same test as found it, the other way round.

An alert ends on evidence of recovery and not on a lack of evidence, or each night's thin traffic
would end it and each morning would raise it again.
"""

import math

from pydantic import BaseModel

from navtropy.detect.signals import RunCounts
from navtropy.times import MINUTE

CALM = 10 * MINUTE
_DOUBT = 0.2
"""A change is overestimated when it first crosses a threshold, by up to this much of it."""
_MILDEST = 0.6
_FEWEST_HITS, _GREAT_RISE = 3, 10


class Recovery(BaseModel):
    falls: bool
    changed: RunCounts
    """The run's counts at `last_sign`."""
    reviewed: RunCounts
    last_sign: int
    """The last review at which the change still showed: an estimate of its end."""
    nats: float = 0

    def review(self, run: RunCounts, now: int) -> None:
        hits, exposure = run.hits - self.reviewed.hits, run.exposure - self.reviewed.exposure
        self.reviewed = run
        if exposure <= 0 and not hits:
            return
        usual = max(self.changed.usual, 0.1) / max(self.changed.exposure, 1)
        changed = self.changed.hits / max(self.changed.exposure, 1)
        changed += _DOUBT * (usual - changed)
        # The run's mean drifts back to the usual rate, from which nothing could then be told.
        changed = min(changed, _MILDEST * usual) if self.falls else max(changed, usual / _MILDEST)
        self.nats += hits * math.log(usual / changed) - (usual - changed) * exposure
        if self.nats <= 0 or self._still_far_above_usual(run):
            self.nats, self.changed, self.last_sign = 0, run, now

    def is_proven(self, now: int, nats: float) -> bool:
        return self.nats >= nats and now - self.last_sign >= CALM

    def _still_far_above_usual(self, run: RunCounts) -> bool:
        """If the first few hits came in a burst, the rise's true rate looks like a recovery."""
        hits, usual = run.hits - self.changed.hits, run.usual - self.changed.usual
        return not self.falls and hits >= max(_FEWEST_HITS, _GREAT_RISE * usual)
