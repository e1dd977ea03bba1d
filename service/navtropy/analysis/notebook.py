"""The `Chain` that a notebook imports. It checks what it is given, and numbers the pages."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from navtropy.analysis.chain import NamedChain, listed
from navtropy.analysis.observed import ObservedChain
from navtropy.clicks.batch import OUTSIDE
from navtropy.config.model import ModelSettings
from navtropy.errors import NavtropyError
from navtropy.markov.chain.flow import departures, probabilities
from navtropy.markov.chain.sessions import count_sessions
from navtropy.markov.chain.stationary import stationary


class Chain(NamedChain):
    """A navigation chain. Build one with `from_sessions` or `from_matrix`."""

    @staticmethod
    def from_sessions(sessions: Iterable[Iterable[Hashable]], **settings: Any) -> "SessionChain":
        """Learn from sessions, each a list of pages. The keywords are the `[model]` settings."""
        model = ModelSettings(**settings)
        states: dict[Hashable, int] = defaultdict(itertools.count(1).__next__)
        lists = [pages if isinstance(pages, list) else list(listed(pages)) for pages in sessions]
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        numbered = map(states.__getitem__, itertools.chain.from_iterable(lists))
        try:
            views = np.fromiter(numbered, np.int32, lengths.sum())
        except TypeError as error:
            raise NavtropyError(f"a page must be a name or a number: {error}") from None
        names = _names([OUTSIDE, *states])
        links, histories = count_sessions(views, lengths[lengths > 0], len(names), model.order)
        return SessionChain(names, links, histories, model)

    @staticmethod
    def from_matrix(
        matrix: Any,
        pages: Sequence[Hashable] | None = None,
        home: Hashable | None = None,
        **settings: Any,
    ) -> "Chain":
        """Take a dense or sparse transition matrix. Sessions begin and end at `home`, if given."""
        model = ModelSettings(**settings)
        transitions = _transitions(matrix)
        size = transitions.shape[0]
        names = _names(range(size) if pages is None else pages)
        if len(names) != size:
            raise NavtropyError(f"the matrix has {size} rows, but {len(names)} pages are named")
        if home is not None and str(home) not in names:
            raise NavtropyError(f"the home page {home!r} is not one of the pages")
        visits = stationary(transitions)
        visits = np.zeros(size) if visits is None else visits
        if home is not None:
            first = names.index(str(home))
            order = [first, *range(first), *range(first + 1, size)]
            links = transitions[order][:, order]
            return Chain([names[state] for state in order], links, visits[order], model)
        # Nothing leads to this `(outside)`. It makes trails begin as the stationary chain does.
        entries = sparse.csr_array([visits if visits.any() else np.ones(size)])
        links = sparse.hstack(
            [sparse.csr_array((size + 1, 1)), sparse.vstack([entries, transitions])]
        )
        return Chain(_names([OUTSIDE, *names]), links.tocsr(), np.insert(visits, 0, 0), model)


class SessionChain(ObservedChain, Chain):
    """A `Chain` learned from sessions, which also has an interval, convergence and clones."""


def _transitions(matrix: Any) -> sparse.csr_array:
    try:
        matrix = matrix if sparse.issparse(matrix) else np.asarray(matrix, float)
    except (TypeError, ValueError):
        raise NavtropyError("the matrix must be rows of numbers, all of one length") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise NavtropyError(f"the matrix must be square, not of shape {matrix.shape}")
    weights = sparse.csr_array(matrix, dtype=float, copy=True)
    weights.sum_duplicates()
    weights.eliminate_zeros()
    if not (weights.data > 0).all():
        raise NavtropyError("the matrix has an entry that is negative or not a number")
    totals = departures(weights)
    if len(wrong := np.flatnonzero(np.abs(totals - 1) > 1e-6)):
        raise NavtropyError(f"row {wrong[0]} of the matrix sums to {totals[wrong[0]]:g}, not to 1")
    return probabilities(weights)


def _names(pages: Iterable[Hashable]) -> list[str]:
    names = [str(page) for page in pages]
    if len(set(names)) < len(names):
        raise NavtropyError(f"pages must have different names, and {OUTSIDE} is taken")
    return names
