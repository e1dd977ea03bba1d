"""Look-ups in the URL × user matrix: similar users, related pages and recommendations."""

from functools import cached_property

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ints
from navtropy.markov.chain.rank import highest
from navtropy.markov.groups.similarity import mean_cosine, unit_rows

_NEIGHBOURS = 100
_DOUBT = 3.0


class Neighbours:
    """Each look-up reads only the users who share a page with the question."""

    def __init__(self, profiles: sparse.csr_array) -> None:
        self._users = unit_rows(profiles)

    @cached_property
    def _pages(self) -> sparse.csr_array:
        return sparse.csr_array(self._users.T)

    @cached_property
    def _unit_pages(self) -> sparse.csr_array:
        return unit_rows(self._pages)

    def mean_cosines(self) -> tuple[float | None, float | None]:
        """Formula 4-1 between users, and between pages."""
        return mean_cosine(self._users), mean_cosine(self._unit_pages)

    def user_cosines(self, profile: sparse.csr_array) -> Floats:
        """Between a one-row profile and every user."""
        return np.asarray(unit_rows(profile).data @ self._pages[profile.indices])

    def related(self, page: int, limit: int) -> list[tuple[int, float]]:
        """Other pages and their cosines with this one, the most surely related first."""
        row = self._unit_pages[[page]]
        cosines = self._unit_pages @ row.toarray()[0]
        cosines[page] = 0
        # Two pages that one user alone has seen have a cosine of 1, and that means little.
        shared = np.bincount(self._users[row.indices].indices, minlength=len(cosines))
        best = highest(cosines * shared / (shared + _DOUBT), limit)
        return [(other, min(float(cosines[other]), 1.0)) for other in best]

    def recommend(self, seen: Ints, cosines: Floats, limit: int) -> list[tuple[int, float]]:
        """Unseen pages, with the weighted share of the nearest users who viewed each.

        Popularity breaks ties, and fills the list when the nearest users have nothing to add.
        """
        near = np.array(highest(cosines, _NEIGHBOURS), np.int64)
        weights = cosines[near] ** 2
        scores = weights @ self._users[near].sign() / (weights.sum() or 1)
        order = scores + 1e-12 * np.diff(self._pages.indptr)
        order[seen] = 0
        return [(page, min(float(scores[page]), 1.0)) for page in highest(order, limit)]
