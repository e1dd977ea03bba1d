"""The stationary distribution of a given matrix (section 2). For counts, `rank` needs no solve."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from navtropy.arrays import Floats
from navtropy.markov.chain.flow import link_sources, ratio
from navtropy.markov.chain.solve import totals_within


def stationary(transitions: sparse.csr_array) -> Floats | None:
    """The π with πP = π, or None unless there is exactly one. The chain may be periodic.

    >>> stationary(sparse.csr_array([[0.0, 1.0], [1.0, 0.0]])).tolist()
    [0.5, 0.5]
    """
    count, classes = csgraph.connected_components(transitions, connection="strong")
    sources, targets = classes[link_sources(transitions)], classes[transitions.indices]
    closed = np.setdiff1d(np.arange(count), sources[sources != targets])
    if len(closed) != 1:
        return None
    # π is in proportion to the visits between two returns to any one recurrent state.
    others = classes == closed[0]
    anchor = int(np.argmax(np.where(others, transitions.sum(axis=0), -1)))
    others[anchor] = False
    visits = totals_within(transitions.T.tocsr(), others)(transitions[[anchor]].toarray()[0])
    if visits is None:
        return None
    visits = np.maximum(visits, 0) * others
    visits[anchor] = 1
    return ratio(visits, visits.sum())
