"""The entropy of a chain: Levene and Loizou, equations 2, 4 and 12. Logarithms are to base 2."""

import numpy as np

from navtropy.arrays import Floats
from navtropy.markov.chain.flow import link_shares, link_sources, sums
from navtropy.markov.tables import Counts


def surprisal(shares: Floats) -> Floats:
    """−log p, and 0 where p is 0, which is the paper's convention."""
    return 0.0 - np.log2(np.where(shares > 0, shares, 1.0))  # Plain negation would give -0.0.


def entropy(counts: Counts) -> float | None:
    """Equation 12, in bits per transition, or None when nothing was counted.

    >>> entropy(Counts([[0, 2, 2], [2, 0, 0], [2, 0, 0]]))
    0.5
    """
    total = counts.data.sum()
    return float(counts.data @ surprisal(link_shares(counts)) / total) if total else None


def page_entropies(counts: Counts) -> Floats:
    """The entropy of each state's next step: the inner sum of equation 2."""
    shares = link_shares(counts)
    return sums(link_sources(counts), shares * surprisal(shares), counts.shape[0])


def typical_log2_probability(entropy: float, length: int) -> float:
    """Equation 4. It stays a logarithm because a long trail's probability underflows.

    >>> 2 ** typical_log2_probability(1.0, 5)
    0.03125
    """
    return 0.0 - length * entropy
