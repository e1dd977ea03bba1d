"""Counts of (state, next page) pairs, for adding up and looking up many pairs at once."""

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ids, Ints
from navtropy.markov.chain.flow import ratio, sums

_SHIFT = 32


def pair_keys(major: Ints | Ids, minor: Ints | Ids) -> Ints:
    """One sortable number for each pair."""
    return (major.astype(np.int64) << _SHIFT) + minor


def find(keys: Ints, wanted: Ints) -> Ints:
    """The place of each wanted key among sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


class Tally:
    """Distinct pairs in sorted order. A scipy matrix would scan a hub's whole row per look-up."""

    def __init__(
        self, states: Ints | Ids, targets: Ints | Ids, counts: Floats | Ints, size: int
    ) -> None:
        seen = counts > 0
        self.keys, pairs = np.unique(pair_keys(states, targets)[seen], return_inverse=True)
        self.states, self.targets = self.keys >> _SHIFT, self.keys & ((1 << _SHIFT) - 1)
        self.counts = sums(pairs, counts[seen], len(self.keys))
        self.totals = sums(self.states, self.counts, size)
        self.kinds = np.bincount(self.states, minlength=size)
        self.offsets = np.concatenate([[0], np.cumsum(self.kinds)])

    def shares(self) -> Floats:
        return ratio(self.counts, self.totals[self.states])

    def count(self, states: Ints | Ids, targets: Ints | Ids) -> Floats:
        places = find(self.keys, pair_keys(states, targets))
        counts = np.zeros(len(places))
        counts[places >= 0] = self.counts[places[places >= 0]]
        return counts

    def share(self, states: Ints | Ids, targets: Ints | Ids) -> Floats:
        return ratio(self.count(states, targets), self.totals[states])

    def matrix(self, pages: int) -> sparse.csr_array:
        return sparse.csr_array(
            (self.counts, self.targets, self.offsets), (len(self.totals), pages)
        )
