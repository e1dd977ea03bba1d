"""Groups of users: propose too many, then merge those that the clicks cannot tell apart."""

from itertools import combinations

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ints
from navtropy.markov.groups.distinct import distinct
from navtropy.markov.groups.mixture import Mixture
from navtropy.markov.groups.spectral import candidates
from navtropy.markov.groups.views import select
from navtropy.markov.tables import UserLinks

_SPARE = 4
_ROUNDS = 4
_CLEARLY_BETTER = 1.1


def find_groups(
    profiles: sparse.csr_array, users: UserLinks, limit: int, smallest: int, earlier: Floats
) -> Mixture | None:
    """The groups among users, none of whose profiles is empty. None means one population.

    Real traffic can be cut in many ways that are about as good. So the `earlier` groups (a row of
    page weights each) carry on unless a fresh start explains the users clearly better.
    """
    fresh = _confirm(profiles, users, candidates(profiles, limit + _SPARE), limit, smallest)
    if len(earlier) < 2:
        return fresh
    kept = _confirm(profiles, users, (profiles @ earlier.T).argmax(axis=1), limit, smallest)
    if kept is None or (fresh is not None and fresh.gain() > _CLEARLY_BETTER * kept.gain()):
        return fresh
    return kept


def _confirm(
    profiles: sparse.csr_array, users: UserLinks, labels: Ints, limit: int, smallest: int
) -> Mixture | None:
    """The groups that are left when every pair is distinct.

    A test of two groups is biased by leaving out the users between them, so at least one group
    must also differ strictly from everyone else.
    """
    labels = _settle(profiles, labels, smallest)
    for _ in range(2):  # Settling moves users, which can undo a difference.
        labels = _settle(profiles, _merge(profiles, users, labels, limit), smallest)
    apart = (distinct(users, labels == label, strict=True) for label in np.unique(labels))
    return Mixture(profiles, labels) if labels.any() and any(apart) else None


def _settle(profiles: sparse.csr_array, labels: Ints, smallest: int) -> Ints:
    labels = _renumbered(labels)
    for _ in range(_ROUNDS):
        if not labels.any():
            break
        before, labels = labels, _renumbered(Mixture(profiles, labels).reassign(smallest))
        if np.array_equal(before, labels):
            break
    return labels


def _merge(profiles: sparse.csr_array, users: UserLinks, labels: Ints, limit: int) -> Ints:
    """Join the most alike pair that is not distinct, until there is none and `limit` is met."""
    weights = Mixture(profiles, labels).weights
    apart: set[tuple[int, int]] = set()
    while len(alive := np.unique(labels).tolist()) > 1:
        centres = np.sqrt(weights / weights.sum(axis=1, keepdims=True))
        cosines = centres @ centres.T
        pairs = sorted(combinations(alive, 2), key=cosines.__getitem__, reverse=True)
        for pair in (pair for pair in pairs if pair not in apart):
            both = np.flatnonzero(np.isin(labels, pair))
            if not distinct(select(users, both), labels[both] == pair[0], strict=False):
                break
            apart.add(pair)
        else:
            if len(alive) <= limit:
                break
            pair = pairs[0]
        kept, gone = pair
        labels = np.where(labels == gone, kept, labels)
        weights[kept] += weights[gone]
        apart = {other for other in apart if kept not in other}
    return labels


def _renumbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
