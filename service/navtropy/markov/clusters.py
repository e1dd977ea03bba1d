"""Groups of users: propose too many, then merge those that the clicks cannot tell apart."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ints
from navtropy.markov.distinct import distinct
from navtropy.markov.similarity import membership
from navtropy.markov.spectral import candidates
from navtropy.markov.tables import UserLinks
from navtropy.markov.views import select

_ROUNDS = 8
_SMOOTHING = 0.2
_SURE = 0.5


@dataclass(frozen=True)
class Mixture:
    """Each group as a distribution over pages, which places any user from their sparse profile."""

    weights: Floats
    """Groups × pages: the sum of the members' profiles."""
    sizes: Floats

    @classmethod
    def of(cls, profiles: sparse.csr_array, labels: Ints) -> "Mixture":
        members = membership(labels)
        return cls((members @ profiles).toarray(), members.sum(axis=1))

    def assign(self, profiles: sparse.csr_array) -> Ints:
        """The group of each row, or -1 where none is likelier than all the others together."""
        scores = profiles @ np.log(self._smoothed() / self._expected()).T
        known = profiles @ self.weights.any(axis=0) > 0
        odds = np.exp(scores - scores.max(axis=1, keepdims=True)) * self.sizes
        return np.where(
            known & (odds.max(axis=1) > _SURE * odds.sum(axis=1)), odds.argmax(axis=1), -1
        )

    def reassign(self, profiles: sparse.csr_array, labels: Ints) -> Ints:
        """The best group of each member, leaving their own views out of it.

        Otherwise the pages that nobody else saw would hold each user wherever they began.
        """
        rows = np.repeat(np.arange(len(labels)), np.diff(profiles.indptr))
        shares = self._shares()
        others = self.weights[:, profiles.indices]
        others[labels[rows], np.arange(len(rows))] -= profiles.data
        total = np.maximum(others.sum(axis=0), 0)
        lift = np.log((np.maximum(others, 0) / shares + _prior(total)) / (total + _prior(total)))
        scores = np.add.reduceat(lift * profiles.data, profiles.indptr[:-1], axis=1)
        return np.asarray((scores + np.log(self.sizes)[:, None]).argmax(axis=0))

    def _shares(self) -> Floats:
        return np.asarray(self.weights.sum(axis=1, keepdims=True) / self.weights.sum())

    def _smoothed(self) -> Floats:
        return np.asarray(self.weights / self._shares() + _prior(self.weights.sum(axis=0)))

    def _expected(self) -> Floats:
        total = self.weights.sum(axis=0)
        return np.asarray(total + _prior(total))


def _prior(total: Floats) -> Floats:
    return 2.0 + 0.05 * total


def find_groups(
    profiles: sparse.csr_array, users: UserLinks, limit: int, smallest: int
) -> Mixture | None:
    """The groups among users, none of whose profiles is empty. None means one population."""
    labels = _settle(profiles, candidates(profiles, limit + 4), smallest, 2)
    labels = _merge(profiles, users, labels, limit)
    labels = _settle(profiles, labels, smallest, _ROUNDS)
    labels = _settle(profiles, _merge(profiles, users, labels, limit), smallest, 2)
    return Mixture.of(profiles, labels) if labels.any() else None


def _settle(profiles: sparse.csr_array, labels: Ints, smallest: int, rounds: int) -> Ints:
    for _ in range(rounds):
        labels = np.unique(labels, return_inverse=True)[1]
        if not labels.any():
            break
        mixture = Mixture.of(profiles, labels)
        mixture.sizes[mixture.sizes < smallest] = 1e-300
        before, labels = labels, mixture.reassign(profiles, labels)
        if np.array_equal(before, labels):
            break
    return np.unique(labels, return_inverse=True)[1]


def _merge(profiles: sparse.csr_array, users: UserLinks, labels: Ints, limit: int) -> Ints:
    """Join the most alike pair that is not distinct, until none is left."""
    labels = labels.copy()
    weights = Mixture.of(profiles, labels).weights
    apart: set[tuple[int, int]] = set()
    while len(alive := np.unique(labels).tolist()) > 1:
        centres = np.sqrt(weights / weights.sum(axis=1, keepdims=True))
        alike = centres @ centres.T
        pairs = sorted(combinations(alive, 2), key=lambda pair: -alike[pair])
        for pair in pairs:
            if pair in apart:
                continue
            both = np.flatnonzero(np.isin(labels, pair))
            if not distinct(select(users, both), labels[both] == pair[0]):
                break
            apart.add(pair)
        else:
            if len(alive) <= limit:
                break
            pair = pairs[0]
        kept, gone = pair
        labels[labels == gone] = kept
        weights[kept] += weights[gone]
        apart = {other for other in apart if kept not in other}
    return labels
