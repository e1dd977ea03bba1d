"""The chance of reaching a page before the session ends, and how many clicks that takes."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats
from navtropy.markov.chain.flow import link_sources, sums
from navtropy.markov.chain.solve import totals_within
from navtropy.markov.tables import OUTSIDE_STATE

_TOO_SMALL = 1e-8  # Below this chance, the mean number of clicks is the solver's rounding.


class Reach(NamedTuple):
    """By state. For `(outside)` the figures are those of a whole session."""

    chances: Floats
    clicks: Floats
    """The mean among those who get there, the view of the goal included; NaN if none do."""


def reach(transitions: sparse.csr_array, goal: int) -> Reach | None:
    """
    >>> reach(sparse.csr_array([[0, 1, 0], [0.75, 0, 0.25], [1, 0, 0]]), goal=2)
    Reach(chances=array([0.25, 0.25, 1.  ]), clicks=array([2., 1., 0.]))
    """
    from scipy.sparse import csgraph

    size = transitions.shape[0]
    onward = transitions.copy()
    onward.data[onward.indices == OUTSIDE_STATE] = 0
    onward.eliminate_zeros()
    on_the_way = np.zeros(size, bool)
    on_the_way[csgraph.breadth_first_order(onward.T, goal, return_predecessors=False)[1:]] = True

    solve = totals_within(onward, on_the_way)
    chances = solve(sums(link_sources(onward), onward.data * (onward.indices == goal), size))
    if chances is None or (steps := solve(chances)) is None:
        return None
    chances = np.clip(chances, 0, 1) * on_the_way
    clicks = steps / np.where(chances > _TOO_SMALL, chances, np.nan)
    chances[goal], clicks[goal] = 1, 0
    return Reach(chances, clicks)
