"""Visitors beyond a page's usual number, such as those of a campaign, prove nothing.

If five times as many come and the usual number go on, nobody has been lost. So each trial in a
crowd has a weight: the chance that this visitor would have come anyway. A crowd is measured against
the rest of the site, so a surge of visitors who behave as usual is none.
"""

import math

from navtropy.arrays import Record
from navtropy.native.kernels import kernel


@kernel
def weigh_arrival(crowd: Record, site: Record, time: int, span: float) -> None:
    """Count an arrival, and set the crowd's `weight` from about the last `span` usual arrivals."""
    # An outage stops moves all over the site, and must not make its victims look like a crowd.
    moves = max(site["moves"] - crowd["moves"], site["usual_pace"] * (time - crowd["time"]))
    usual = moves * crowd["arrivals"] / max(site["day_moves"], 1)
    level = crowd["level"] * math.exp(-usual / span) + 1
    crowd["time"], crowd["moves"], crowd["level"] = time, site["moves"], level
    crowd["arrivals"] += 1
    crowd["weight"] = span / level if level > span + 2 * math.sqrt(span) else 1
