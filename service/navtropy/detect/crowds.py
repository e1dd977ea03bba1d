"""Visitors beyond a page's usual number, such as those of a campaign, prove nothing.

If five times as many come and the usual number go on, nobody has been lost. So each trial in a
crowd has a weight: the chance that this visitor would have come anyway. A crowd is measured against
the moves on the whole site, so a surge of visitors who behave as usual is none.
"""

import math

import numpy as np

from navtropy.arrays import Record
from navtropy.native.kernels import kernel

CROWD = np.dtype(
    [
        ("time", "i8"),  # Of the latest arrival, and the site's moves until then.
        ("moves", "f8"),
        ("arrivals", "f8"),  # In the past day or so.
        ("quick", "f4"),  # Arrivals lately, in sums that fade as usual arrivals fall due.
        ("slow", "f4"),
        ("surplus", "f8"),  # The share of arrivals that would not have come anyway.
    ]
)
_SLOWER = 10


@kernel
def weigh_arrival(crowd: Record, site: Record, time: int, span: float) -> None:
    """Count an arrival. A great crowd shows within `span` arrivals, and a slight one later."""
    # An outage stops moves all over the site, and must not make its victims look like a crowd.
    moves = max(site["moves"] - crowd["moves"], site["usual_pace"] * (time - crowd["time"]) / 2)
    due = moves * crowd["arrivals"] / max(site["day_moves"], 1)
    crowd["time"], crowd["moves"] = time, site["moves"]
    crowd["arrivals"] += 1
    crowd["quick"] = crowd["quick"] * math.exp(-due / span) + 1
    crowd["slow"] = crowd["slow"] * math.exp(-due / span / _SLOWER) + 1
    # A sum's standard deviation is less than the root of its usual size.
    quick = span / crowd["quick"] if crowd["quick"] > span + 2 * math.sqrt(span) else 1
    slow = (_SLOWER * span + 2 * math.sqrt(_SLOWER * span)) / crowd["slow"]
    crowd["surplus"] = 1 - min(quick, slow, 1)
