"""The probability of a trail (Levene and Loizou, equation 1), and the search for trails.

A trail of t pages has t steps, the first being its entry from `(outside)`. When its first page is
given, as `start`, it has t − 1. It lies within one session, so it never passes `(outside)`.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ids, Ints
from navtropy.markov.chain.flow import link_shares
from navtropy.markov.chain.rank import highest
from navtropy.markov.tables import OUTSIDE_STATE, Counts

TYPICAL_BEAM = 256
MAX_LINKS = 1024
"""How many of a page's links are tried at each step: those with the likeliest ways to finish."""
_ROUNDING = 1e-9


class Trail(NamedTuple):
    states: tuple[int, ...]
    log2_probability: float


def log2_probability(transitions: sparse.csr_array, states: Sequence[int]) -> float:
    """Of following `states` from the first of them; −∞ if a link was never seen."""
    with np.errstate(divide="ignore"):
        return float(np.log2([transitions[link] for link in pairwise(states)]).sum())


def is_typical(log2_probability: float, steps: int, entropy: float, tolerance: float) -> bool:
    """Whether the trail's own entropy, −log p / t, is within `tolerance` of the chain's."""
    return abs(log2_probability + steps * entropy) <= steps * tolerance + _ROUNDING


def likeliest_trails(
    counts: Counts, length: int, limit: int = 10, start: int | None = None, end: int | None = None
) -> list[Trail]:
    """The most probable trails of `length` pages, best first.

    The search knows the best way to finish from each page, so a beam of `limit` trails is exact.

    >>> likeliest_trails(Counts([[0, 4, 0], [2, 0, 2], [2, 0, 0]]), length=2)
    [Trail(states=(1, 2), log2_probability=-1.0)]
    """
    search = _Search(counts, length, start, end)
    return search.run(limit, lambda so_far, states, left: -(so_far + search.best[left][states]))


def typical_trails(
    counts: Counts,
    length: int,
    entropy: float,
    tolerance: float,
    limit: int = 10,
    start: int | None = None,
    end: int | None = None,
) -> list[Trail]:
    """Typical trails of `length` pages, those nearest to 2^(−tH) first.

    Finding the very nearest is a subset-sum problem. The search keeps the `TYPICAL_BEAM` most
    promising beginnings, so on a large site it gives some typical trails, and may miss nearer ones.
    """
    search = _Search(counts, length, start, end)
    best, worst = search.best, search.finishes(np.fmin)
    wanted, slack = -search.steps * entropy, search.steps * tolerance + _ROUNDING

    def distance(so_far: Floats, states: Ids, left: int) -> Floats:
        low, high = so_far + worst[left][states], so_far + best[left][states]
        expected = np.clip(so_far - left * entropy, low, high)
        in_reach = (low <= wanted + slack) & (high >= wanted - slack)
        return np.where(in_reach, np.abs(expected - wanted), np.nan)

    return search.run(max(limit, TYPICAL_BEAM), distance)[:limit]


class _Search:
    """A beam search. NaN marks a step or a trail that cannot be taken."""

    def __init__(self, counts: Counts, length: int, start: int | None, end: int | None) -> None:
        self.offsets, self.targets = counts.indptr, counts.indices
        usable = (self.targets != OUTSIDE_STATE) & (counts.data > 0)
        self.logs = np.log2(np.where(usable, link_shares(counts), np.nan))
        self.opening = () if start is None else (start,)
        self.steps = length - len(self.opening)
        self.last = np.full(counts.shape[0], np.nan)
        self.last[slice(None) if end is None else end] = 0
        self.best = self.finishes(np.fmax)

    def finishes(self, pick: np.ufunc) -> list[Floats]:
        """For each number of steps left, the best (or worst) log probability from each state."""
        (left_once,) = np.nonzero(np.diff(self.offsets))
        tables = [self.last]
        for _ in range(self.steps - 1):
            table = np.full(len(self.last), np.nan)
            onward = self.logs + tables[-1][self.targets]
            table[left_once] = pick.reduceat(onward, self.offsets[left_once])
            tables.append(table)
        return tables

    def run(self, width: int, cost: Callable[..., Floats]) -> list[Trail]:
        beam = [Trail(self.opening, 0.0)]
        for left in reversed(range(self.steps)):
            costs, owners, links = [], [], []
            links_from = cache(partial(self._links_from, left=left, limit=max(width, MAX_LINKS)))
            for owner, (states, so_far) in enumerate(beam):
                row = links_from(states[-1] if states else OUTSIDE_STATE)
                row_costs = cost(so_far + self.logs[row], self.targets[row], left)
                kept = _cheapest(row_costs, width)
                costs += row_costs[kept].tolist()
                links += row[kept].tolist()
                owners += [owner] * len(kept)
            beam = [
                self._extended(beam[owners[choice]], links[choice])
                for choice in _cheapest(np.array(costs), width)
            ]
        return [trail for trail in beam if trail.states and self.last[trail.states[-1]] == 0]

    def _links_from(self, state: int, left: int, limit: int) -> Ints:
        row = np.arange(self.offsets[state], self.offsets[state + 1])
        if len(row) <= limit:
            return row
        return row[_cheapest(-(self.logs[row] + self.best[left][self.targets[row]]), limit)]

    def _extended(self, trail: Trail, link: int) -> Trail:
        states = (*trail.states, int(self.targets[link]))
        return Trail(states, trail.log2_probability + float(self.logs[link]))


def _cheapest(costs: Floats, limit: int) -> list[int]:
    return highest(1 / (1 + np.nan_to_num(costs, nan=np.inf)), limit)
