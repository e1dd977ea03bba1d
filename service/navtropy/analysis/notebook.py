"""Check what a notebook hands over, and number its pages."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from navtropy.analysis.chain import Chain, listed
from navtropy.analysis.observed import ObservedChain
from navtropy.clicks.batch import OUTSIDE
from navtropy.config.model import ModelSettings
from navtropy.errors import NavtropyError
from navtropy.markov.flow import departures, probabilities
from navtropy.markov.sessions import count_sessions
from navtropy.markov.stationary import stationary


def from_sessions(sessions: Iterable[Iterable[Hashable]], settings: ModelSettings) -> ObservedChain:
    states: dict[Hashable, int] = defaultdict(itertools.count(1).__next__)
    lists = [pages if isinstance(pages, list) else list(listed(pages)) for pages in sessions]
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    numbered = map(states.__getitem__, itertools.chain.from_iterable(lists))
    try:
        views = np.fromiter(numbered, np.int32, lengths.sum())
    except TypeError as error:
        raise NavtropyError(f"a page must be a name or a number: {error}") from None
    names = _names([OUTSIDE, *states])
    links, histories = count_sessions(views, lengths[lengths > 0], len(names), settings.order)
    return ObservedChain(names, links, histories, settings)


def from_matrix(
    matrix: Any, pages: Sequence[Hashable] | None, home: Hashable | None, settings: ModelSettings
) -> Chain:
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
        return Chain([names[state] for state in order], links, visits[order], settings)
    # Nothing leads to this `(outside)`. It only makes trails begin as the stationary chain does.
    entries = sparse.csr_array([visits if visits.any() else np.ones(size)])
    links = sparse.hstack([sparse.csr_array((size + 1, 1)), sparse.vstack([entries, transitions])])
    return Chain(_names([OUTSIDE, *names]), links.tocsr(), np.insert(visits, 0, 0), settings)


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
