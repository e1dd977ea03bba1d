"""Sums and shares of a count table, and the exits that open sessions still owe it."""

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ints
from navtropy.markov.tables import OUTSIDE_STATE, Counts


def link_sources(counts: Counts) -> Ints:
    """The row of each stored entry, to go with `counts.indices` and `counts.data`."""
    return np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))


def sums(groups: Ints, values: Floats | Ints, size: int) -> Floats:
    """The total of the values in each of `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def ratio(parts: Floats | Ints, wholes: Floats | Ints) -> Floats:
    """Each part over its whole, and 0 where the whole is 0."""
    return parts / np.where(wholes == 0, 1.0, wholes)


def departures(counts: Counts) -> Floats:
    return sums(link_sources(counts), counts.data, counts.shape[0])


def arrivals(counts: Counts) -> Floats:
    return sums(counts.indices, counts.data, counts.shape[1])


def link_shares(counts: Counts) -> Floats:
    """Each stored entry over the sum of its row."""
    return ratio(counts.data, departures(counts)[link_sources(counts)])


def probabilities(counts: Counts) -> sparse.csr_array:
    """The transition matrix P. A state that was never left keeps an empty row."""
    return sparse.csr_array((link_shares(counts), counts.indices, counts.indptr), counts.shape)


def with_sessions_ended(counts: Counts) -> Counts:
    """The counts as they would be if every open session ended now.

    Without this, one visitor who is still reloading a new page would make that page absorbing.
    """
    waiting = arrivals(counts) - departures(counts)
    waiting[OUTSIDE_STATE] = 0
    (pages,) = np.nonzero(waiting > 0)
    if not len(pages):
        return counts
    offsets = np.concatenate([[0], np.cumsum(waiting > 0)])
    exits = (waiting[pages], np.full(len(pages), OUTSIDE_STATE), offsets)
    return counts + sparse.csr_array(exits, counts.shape)
