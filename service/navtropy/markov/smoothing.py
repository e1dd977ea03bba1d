"""Probabilities for steps that may never have been seen: interpolated absolute discounting."""

import numpy as np

from navtropy.arrays import Floats, Ints
from navtropy.markov.flow import ratio

DISCOUNT = 0.75


def discounted(counts: Floats, totals: Floats, kinds: Ints, fallback: Floats) -> Floats:
    """Take a little from each of a state's `kinds` links, and share it out as `fallback` does."""
    kept = np.maximum(counts - DISCOUNT, 0) + DISCOUNT * kinds * fallback
    return np.where(totals > 0, ratio(kept, totals), fallback)


def popularity(views: Floats, total: float, pages: int) -> Floats:
    """The last resort: a page's share of all arrivals, with one added so that none is 0."""
    return (views + 1) / (total + pages)
