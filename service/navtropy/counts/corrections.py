"""Taking a page out of a site's links, so that every session is still a closed walk."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from navtropy.arrays import Ints, Records
from navtropy.counts.transitions import CORRECTION, WHOLE_PAGE

CHANGE = np.dtype([("source", "i4"), ("target", "i4"), ("inferred", "?"), ("count", "i8")])
"""So many more transitions, or fewer, on one link."""

_PIECES = 1 << 18


def runs(transitions: Records) -> Iterator[Records]:
    """In order: stretches of ordinary transitions, and corrections that belong together."""
    flags = transitions["flags"]
    corrected = flags & CORRECTION != 0
    if not corrected.any():
        yield from [transitions] if len(transitions) else []
        return
    kinds = corrected * (1 + transitions["step"].astype(np.int64))
    whole = flags & WHOLE_PAGE != 0
    cuts = np.flatnonzero((kinds[1:] != kinds[:-1]) | whole[1:] | whole[:-1]) + 1
    for start, end in pairwise([0, *cuts.tolist(), len(transitions)]):
        yield transitions[start:end]


def bypass(page: int, outside: int, steps: Records) -> Records:
    """The changes that lead the steps into a page straight to where they went on from it.

    `steps` are all the page's links, as `CHANGE` records. An arrival of a session that has not
    yet left the page has nowhere to lead, and stays.
    """
    loops = steps["source"] == steps["target"]
    arriving, leaving = (steps[~loops & (steps[end] == page)] for end in ("target", "source"))
    came, went = _pairs(arriving, leaving)
    direct = went.copy()
    direct["source"] = came["source"]
    # Neither a return to where the visitor was, nor a session with no page, is a step.
    stayed = (direct["source"] == direct["target"]) & (
        direct["inferred"] | (direct["target"] == outside)
    )
    removed = np.concatenate([steps[loops], came, went])
    removed["count"] *= -1
    return np.concatenate([removed, direct[~stayed]])


def _pairs(arriving: Records, leaving: Records) -> tuple[Records, Records]:
    """Arrivals and departures side by side, with equal counts.

    An inferred return is paired with an arrival from that same page. The rest are paired at
    random, which is what a chain of first order says of them.
    """
    came_from = {
        source: at for at, (source, _, inferred, _) in enumerate(arriving.tolist()) if not inferred
    }
    returns = np.flatnonzero(leaving["inferred"] & np.isin(leaving["target"], list(came_from)))
    origins = np.array([came_from[page] for page in leaving["target"][returns].tolist()], np.int64)
    matched = np.minimum(arriving["count"][origins], leaving["count"][returns])
    arriving["count"][origins] -= matched
    leaving["count"][returns] -= matched

    first, second, counts = _at_random(arriving["count"], leaving["count"])
    came, went = arriving[np.append(origins, first)], leaving[np.append(returns, second)]
    came["count"] = went["count"] = np.append(matched, counts)
    return came, went


def _at_random(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Lay two lists of counts side by side, the second in shuffled pieces, and cut at each end."""
    total = min(first.sum(), second.sum())
    ends = np.cumsum(second)
    cuts = np.union1d(np.append(ends, 0), np.arange(0, second.sum(), total // _PIECES + 1))
    order = np.random.default_rng(0).permutation(len(cuts) - 1)
    owners = np.searchsorted(ends, cuts[:-1], "right")[order]
    first_ends, second_ends = np.cumsum(first), np.cumsum(np.diff(cuts)[order])
    cuts = np.union1d(np.append(first_ends, 0), second_ends)
    starts = cuts[cuts < total]
    return (
        np.searchsorted(first_ends, starts, "right"),
        owners[np.searchsorted(second_ends, starts, "right")],
        np.diff(starts, append=total),
    )
