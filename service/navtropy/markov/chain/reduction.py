"""Sonin's elimination of the home page, here `(outside)`: Levene and Loizou, section 2.

A visitor who leaves is replaced by one who enters, so the reduced matrix is R = Q + e sᵀ: the links
between pages, plus each page's chance of exit times each page's chance of entry.
"""

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ints
from navtropy.markov.chain.entropy import surprisal
from navtropy.markov.chain.flow import link_sources, sums
from navtropy.markov.tables import OUTSIDE_STATE


def reduced_entropy(transitions: sparse.csr_array, ranks: Floats) -> float | None:
    """Equation 2 for R, whose stationary distribution is `ranks`, in time linear in the links."""
    if not ranks.any():
        return None
    exits, entries = _exits_and_entries(transitions)
    sources, targets = link_sources(transitions), transitions.indices
    # Sum as if R were e sᵀ alone, which has a closed form, then mend the entries that Q touches.
    rows = _terms(exits) + exits * _terms(entries).sum()
    by_outside = exits[sources] * entries[targets]
    mended = (_terms(transitions.data + by_outside) - _terms(by_outside)) * (
        targets != OUTSIDE_STATE
    )
    return max(float(ranks @ rows + ranks[sources] @ mended), 0.0)


def reduced_matrix(transitions: sparse.csr_array, states: Ints) -> Floats:
    """R between a few pages, as a dense array."""
    exits, entries = _exits_and_entries(transitions)
    links: Floats = transitions[states][:, states].toarray()
    return links + np.outer(exits[states], entries[states])


def _exits_and_entries(transitions: sparse.csr_array) -> tuple[Floats, Floats]:
    sources, targets, size = link_sources(transitions), transitions.indices, transitions.shape[0]
    leaving, entering = targets == OUTSIDE_STATE, sources == OUTSIDE_STATE
    exits = sums(sources, transitions.data * (leaving & ~entering), size)
    entries = sums(targets, transitions.data * (entering & ~leaving), size)
    return exits, entries / (entries.sum() or 1)


def _terms(shares: Floats) -> Floats:
    return shares * surprisal(shares)
