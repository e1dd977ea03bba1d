"""The paths that visitors took to and from one page, thinned to a few branches that add up.

Second steps come from counted histories, so they are paths that were walked, and not products of
single links.
"""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Branching:
    views: int
    before: list[BranchStep]
    after: list[BranchStep]


def flow(links: Counts, histories: Histories | None, state: int, width: int) -> Branching:
    """Up to two steps each way, nearest first, with at most `width` pages in each."""
    arrivals, departures = links[:, [state]].tocoo(), links[[state]].tocoo()
    views = int(max(arrivals.sum(), departures.sum()))
    page = BranchStep(np.array([state]), np.array([[views]]))
    before = [_step(page, np.full(arrivals.nnz, state), arrivals.row, arrivals.data, width)]
    after = [_step(page, np.full(departures.nnz, state), departures.col, departures.data, width)]
    if histories is not None and histories.contexts.shape[1] > 1:
        last, earlier, targets = *histories.contexts.T[:2], histories.targets
        for steps, through, beyond in ((before, targets, earlier), (after, earlier, targets)):
            rows = np.flatnonzero((through == state) & (last != OUTSIDE_STATE))
            counts = histories.fitted[rows] + histories.held_out[rows]
            steps.append(_step(steps[0], last[rows], beyond[rows], counts, width))
    return Branching(views, before, after)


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
    places = np.full(len(states), rest)
    for place, state in enumerate(shown):
        places[states == state] = place
    return places
