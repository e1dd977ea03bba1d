"""Interest vectors: the stationary distribution of each user's tendency matrix (Deng et al., 3-4).

A heavy diagonal slows every iterative solver, so the jump chain (the chain without its diagonal)
is solved, and each page's share is then stretched by how long the user stays there.
"""

import logging
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, gmres

from navtropy.arrays import Floats
from navtropy.markov.groups.tendency import Tendencies

log = logging.getLogger(__name__)

_BATCH_CELLS = 100_000
_JUMP_ODDS = 0.15
_STAY_ODDS = 1000.0


class Interests:
    """The interest of any user in the pages of one link graph.

    The coefficients are the paper's p1 to p4. No constant suits sites of every size, so those
    left as None are fitted to the graph: `novelty` so that a page of average degree is left by a
    jump about one time in ten, and `relevance` so that viewed pages hold most of the interest.
    """

    def __init__(
        self,
        graph: sparse.csr_array,
        relevance: float | None = None,
        authority: float = 1.0,
        hub: float = 1.0,
        novelty: float | None = None,
    ) -> None:
        self._size: int = graph.shape[0]
        density = max(graph.nnz, self._size) / self._size**2
        self.novelty = novelty or float(np.sqrt(_JUMP_ODDS * (authority**2 + hub**2) * density**3))
        self._relevance = relevance
        self._tendencies = Tendencies(graph, authority, hub, self.novelty)
        pages = np.arange(self._size)
        self._unseen = self._tendencies.rows(pages, np.zeros(self._size))
        self._by_kind = sparse.csr_array((np.ones(self._size), (self._unseen.kinds, pages)))

    @cached_property
    def relevance(self) -> float:
        return self._relevance or float(np.sqrt(_STAY_ODDS / self.hold.min()))

    @cached_property
    def baseline(self) -> Floats:
        """The interest vector of someone who has viewed nothing."""
        uniform = np.full((self._size, 1), 1 / self._size)
        return _stationary(self._step, uniform)[:, 0] if self._size > 1 else np.ones(1)

    def vectors(self, views: sparse.csr_array) -> Floats:
        """Exact vectors, a row for each row of `views`: the URL × user matrix, transposed."""
        if self._size == 1:
            return np.ones(views.shape)
        batch = max(_BATCH_CELLS // self._size, 1)
        starts = range(0, views.shape[0], batch)
        return np.vstack([self._solve(views[start : start + batch]) for start in starts])

    @cached_property
    def hold(self) -> Floats:
        """By page. To first order, a user's interest above the baseline goes as views² × hold.

        Viewing a page barely changes where the jump chain goes, but it multiplies the stay there.
        """
        return self.baseline / self._tendencies.pull_away if self._size > 1 else np.ones(1)

    def _step(self, shares: Floats) -> Floats:
        """One move of the jump chain through pages that were not viewed, for each column."""
        rows = self._unseen
        flow = shares / rows.leaving[:, None]
        jumped = rows.jumps.T @ (self._by_kind @ flow)
        moved: Floats = rows.corrections.T @ flow + jumped[self._tendencies.column_kinds]
        return moved

    def _solve(self, views: sparse.csr_array) -> Floats:
        count = views.shape[0]
        pages = views.indices.astype(np.int64)
        users = np.repeat(np.arange(count), np.diff(views.indptr))
        rows = self._tendencies.rows(pages, self.relevance * views.data / views.sum(axis=1)[users])
        # Each user's own rows lead into that user's column of the flattened batch.
        own = rows.corrections
        cells = own.indices * count + np.repeat(users, np.diff(own.indptr))
        own = sparse.csc_array((own.data, cells, own.indptr), (self._size * count, len(pages)))

        def step(shares: Floats) -> Floats:
            flow = shares[pages, users] / rows.leaving
            elsewhere = shares.copy()
            elsewhere[pages, users] = 0
            by_kind = sparse.coo_array((flow, (users, rows.kinds)), (count, len(rows.jumps)))
            jumped = (by_kind.tocsr() @ rows.jumps).T[self._tendencies.column_kinds]
            moved: Floats = self._step(elsewhere) + (own @ flow).reshape(shares.shape) + jumped
            return moved

        interest = _stationary(step, np.tile(self.baseline[:, None], count))
        interest[pages, users] *= 1 + rows.staying / rows.leaving
        interest /= interest.sum(axis=0)
        return interest.T


def _stationary(step: Callable[[Floats], Floats], guess: Floats) -> Floats:
    """The fixed point of `step` in each column. GMRES, since the chain may be nearly periodic."""

    def balance(flat: Floats) -> Floats:
        shares = flat.reshape(guess.shape)
        return np.ravel(shares - step(shares) + guess * shares.sum(axis=0))

    system = LinearOperator((guess.size, guess.size), balance, dtype=np.float64)
    solution, unfinished = gmres(
        system, guess.ravel(), guess.ravel(), rtol=1e-13, restart=50, maxiter=20
    )
    if unfinished:
        log.debug("Interest vectors stopped short of full precision; raise groups.novelty")
    # One more move restores the relative precision of the smallest shares.
    return np.maximum(step(solution.reshape(guess.shape)), np.finfo(np.float64).tiny)
