"""The stationary distribution as page rank: Levene and Loizou, section 6."""

import numpy as np

from navtropy.arrays import Floats, Ints
from navtropy.markov.chain.flow import arrivals, departures
from navtropy.markov.tables import OUTSIDE_STATE, Counts


def rank(counts: Counts) -> Floats:
    """π of the chain with `(outside)` eliminated, by state. It sums to 1 unless nothing was viewed.

    Once its sessions end, every page is left as often as it is reached, so the shares of views
    satisfy πP = π exactly and there is nothing to solve.

    >>> rank(Counts([[0, 3, 0], [2, 0, 1], [1, 0, 0]])).tolist()
    [0.0, 0.75, 0.25]
    """
    views: Floats = np.maximum(arrivals(counts), departures(counts))
    views[OUTSIDE_STATE] = 0
    return views / (views.sum() or 1)


def highest(values: Floats | Ints, limit: int) -> list[int]:
    """The places of the largest positive values, largest first. Ties keep their order."""
    places = np.flatnonzero(values > 0)
    if 0 < limit < len(places):
        places = places[values[places] >= np.partition(values[places], -limit)[-limit]]
    return list(places[np.argsort(-values[places], kind="stable")[:limit]].tolist())
