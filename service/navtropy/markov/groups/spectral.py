"""Candidate groups: k-means along the directions in which users differ more than chance."""

import warnings

import numpy as np
from scipy import sparse
from scipy.cluster.vq import kmeans2
from scipy.sparse.linalg import LinearOperator, eigsh

from navtropy.arrays import Floats, Ints
from navtropy.markov.groups.similarity import unit_rows

_ABOVE_CHANCE = 1.1
_RESTARTS = 3


def candidates(profiles: sparse.csr_array, limit: int) -> Ints:
    """A label for each row, from at most `limit`. It errs towards too many."""
    random = np.random.default_rng(0)
    together = np.zeros(profiles.shape[0], np.int64)
    limit = min(limit, profiles.shape[0] - 1, len(np.unique(profiles.indices)))
    if limit < 2:
        return together
    strengths, places = _directions(profiles, limit - 1, random)
    # The same page views dealt out at random show how strong a direction is by luck.
    dealt = profiles.copy()
    dealt.indices = random.permutation(dealt.indices)
    dealt.has_canonical_format = dealt.has_sorted_indices = False
    dealt.sum_duplicates()
    dealt.data = np.minimum(dealt.data, profiles.data.max())
    chance = _directions(dealt, 1, random)[0][0]
    real = strengths > _ABOVE_CHANCE * chance
    if not real.any():
        return together
    places = places[:, real] * np.sqrt(strengths[real] - chance)
    places /= np.maximum(np.linalg.norm(places, axis=1, keepdims=True), 1e-12)
    count = min(int(real.sum()) + 3, limit, len(np.unique(places.round(6), axis=0)))
    with warnings.catch_warnings(action="ignore"):  # An empty cluster is no fault here.
        tries = [kmeans2(places, count, minit="++", rng=random) for _ in range(_RESTARTS)]
    _, labels = min(tries, key=lambda found: np.sum((places - found[0][found[1]]) ** 2))
    return np.asarray(labels, np.int64)


def _directions(
    profiles: sparse.csr_array, count: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The principal components' variances, and each row's place along them."""
    unit = unit_rows(profiles)
    weight = unit.sum(axis=0)
    # Popular pages are damped; the added mean keeps rare ones from taking their place.
    unit.data /= np.sqrt(weight + weight[weight > 0].mean())[unit.indices]
    columns = unit.T
    # A user's likeness to themselves is left out: on a sparse site it would drown all the rest.
    own = unit.power(2).sum(axis=1)

    def spread(scores: Floats) -> Floats:
        centred = scores - scores.mean()
        result: Floats = unit @ (columns @ centred) - own * centred
        result -= result.mean()
        return result + 1e-9 * scores  # ARPACK cannot start from a zero operator.

    size = unit.shape[0]
    operator = LinearOperator((size, size), spread, dtype=np.float64)
    strengths, places = eigsh(operator, count, v0=random.normal(size=size), tol=1e-2, which="LA")
    return strengths, places
