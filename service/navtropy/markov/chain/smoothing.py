"""Probabilities for steps that may never have been seen: interpolated absolute discounting."""

import numpy as np

from navtropy.arrays import Floats, Ints
from navtropy.markov.chain.flow import ratio

DISCOUNT = 0.75


def discounted(counts: Floats, totals: Floats, kinds: Ints, fallback: Floats) -> Floats:
    """Take a little from each of a state's `kinds` links, and share it out as `fallback` does."""
    kept = np.maximum(counts - DISCOUNT, 0) + DISCOUNT * kinds * fallback
    return np.where(totals > 0, ratio(kept, totals), fallback)


def left_out(counts: Floats, totals: Floats, kinds: Ints, fallback: Floats) -> Floats:
    """The same, had each link been seen once less."""
    return discounted(counts - 1, totals - 1, kinds - (counts == 1), fallback)


def popularity(views: Floats, without: int = 0) -> Floats:
    """The last resort: each page's share of all arrivals, with one added so that none is 0."""
    return np.asarray((views - without + 1) / (views.sum() - without + np.count_nonzero(views) + 1))
