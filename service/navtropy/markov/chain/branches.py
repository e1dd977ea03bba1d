"""The paths that visitors took to and from one page, thinned to a few branches that add up.

Second steps come from counted histories, so they are paths that were walked, and not products of
single links.
"""

from dataclasses import dataclass, replace

import numpy as np

from navtropy.arrays import Ids, Ints
from navtropy.markov.chain.flow import sums
from navtropy.markov.chain.rank import highest
from navtropy.markov.tables import OUTSIDE_STATE, UNKNOWN, Counts, Histories

REST = UNKNOWN
"""The branch for all that is not shown: rarer pages, and sessions that have not yet moved on."""


@dataclass(frozen=True)
class BranchStep:
    states: Ints
    """The busiest pages, then `REST` and `OUTSIDE_STATE` where they have any traffic."""
    counts: Ints
    """Entry (i, j) counts the paths through branch i of the nearer step and branch j of this."""
    inferred: Ints | None = None
    """Of each branch of a first step, the part that was a return by Back."""


@dataclass(frozen=True)
class Branching:
    views: int
    returns: int
    before: list[BranchStep]
    after: list[BranchStep]


def flow(
    links: Counts,
    histories: Histories | None,
    state: int,
    width: int,
    inferred: Counts | None = None,
) -> Branching:
    """Up to two steps each way, nearest first, with at most `width` pages in each.

    `inferred` is the part of `links` that was not seen.
    """
    inferred = Counts(links.shape, dtype=np.int64) if inferred is None else inferred
    arrivals, returns = links[:, [state]].T, inferred[:, [state]].T
    page = BranchStep(np.array([state]), np.array([[arrivals.sum()]]))
    before = [_first_step(page, arrivals, returns, width)]
    after = [_first_step(page, links[[state]], inferred[[state]], width)]
    if histories is not None and histories.contexts.shape[1] > 1:
        last, earlier, targets = *histories.contexts.T[:2], histories.targets
        for steps, through, beyond in ((before, targets, earlier), (after, earlier, targets)):
            rows = np.flatnonzero((through == state) & (last != OUTSIDE_STATE))
            counts = histories.fitted[rows] + histories.held_out[rows]
            steps.append(_step(steps[0], last[rows], beyond[rows], counts, width))
    return Branching(int(arrivals.sum() - returns.sum()), int(returns.sum()), before, after)


def _first_step(page: BranchStep, row: Counts, inferred_row: Counts, width: int) -> BranchStep:
    taken, inferred = row.tocoo(), inferred_row.tocoo()
    step = _step(page, np.repeat(page.states, taken.nnz), taken.col, taken.data, width)
    returns = sums(_branches(step.states, inferred.col), inferred.data, len(step.states))
    return replace(step, inferred=returns.astype(np.int64))


def _step(nearer: BranchStep, sources: Ids, targets: Ids, counts: Ints, width: int) -> BranchStep:
    is_page = targets > OUTSIDE_STATE
    busiest = highest(sums(targets[is_page].astype(np.int64), counts[is_page], 0), width)
    states = np.array([*busiest, REST, OUTSIDE_STATE])

    rows, columns = _branches(nearer.states, sources), _branches(states, targets)
    table = np.zeros((len(nearer.states) + 1, len(states)), np.int64)
    np.add.at(table, (rows, columns), counts)
    table = table[:-1]
    going_on = np.where(nearer.states == OUTSIDE_STATE, 0, nearer.counts.sum(axis=0))
    table[:, len(busiest)] += np.maximum(going_on - table.sum(axis=1), 0)
    used = table.any(axis=0)
    return BranchStep(states[used], table[:, used])


def _branches(shown: Ints, states: Ids) -> Ints:
    """The place of each state among those shown, else of `REST`, else one past the end."""
    rest = next(iter(np.flatnonzero(shown == REST)), len(shown))
    places = np.full(max(shown.max(initial=0), states.max(initial=0)) + 2, rest)
    places[shown] = np.arange(len(shown))  # `REST` is -1, for which there is one more at the end.
    return np.asarray(places[states])
