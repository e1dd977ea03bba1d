"""A 95% interval for the entropy, which stays honest when most links have not been seen.

Equation 12 scores each transition with counts that include it, so it errs low. Scoring each with
that one transition left out errs high, as any prediction does. The truth lies between, give or
take sampling noise. The two meet as counts grow.
"""

import numpy as np

from navtropy.arrays import Floats
from navtropy.markov.chain.entropy import surprisal
from navtropy.markov.chain.flow import arrivals, departures, link_shares, link_sources, sums
from navtropy.markov.chain.smoothing import left_out, popularity
from navtropy.markov.chain.solve import totals_within
from navtropy.markov.tables import OUTSIDE_STATE, Counts

_Z_95 = 1.959964


def entropy_interval(counts: Counts, transitions: Counts) -> tuple[float, float] | None:
    """`transitions` is the matrix P of the same counts with their sessions ended."""
    if (total := float(counts.data.sum())) < 2:
        return None
    sources, weights = link_sources(counts), counts.data / total
    low, high = surprisal(link_shares(counts)), surprisal(_left_out_shares(counts))

    # Neighbouring steps are not independent: one click can commit a visitor to a long stay in a
    # calm or a confusing part of the site. Charging each link for what it leads to makes them so.
    excess = sums(sources, link_shares(counts) * (low - low @ weights), counts.shape[0])
    pages = np.arange(counts.shape[0]) != OUTSIDE_STATE
    ahead = totals_within(transitions, pages, precision=1e-4)(excess)
    if ahead is None:
        return None
    carried = ahead[counts.indices] - ahead[sources]

    def bound(scores: Floats, side: int) -> float:
        mean = scores @ weights
        variance = (scores + carried - mean) ** 2 @ weights
        return float(mean + side * _Z_95 * np.sqrt(variance / total))

    return max(bound(low, -1), 0.0), max(bound(high, +1), bound(low, +1))


def _left_out_shares(counts: Counts) -> Floats:
    """The smoothed probability of each link, had it been seen once less."""
    sources, views = link_sources(counts), arrivals(counts)
    kinds = np.bincount(sources[counts.data > 0], minlength=len(views))
    fallback = popularity(views, without=1)[counts.indices]
    return left_out(counts.data, departures(counts)[sources], kinds[sources], fallback)
