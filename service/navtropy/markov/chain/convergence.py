"""Whether enough has been seen: the Hoeffding check of section 5, and equation 17."""

import math
from typing import NamedTuple

import numpy as np

from navtropy.arrays import Floats
from navtropy.markov.chain.flow import link_shares, link_sources
from navtropy.markov.tables import Counts


class SampleCoverage(NamedTuple):
    covered: float
    """The share of transitions that leave pages which pass the check."""
    growth: float
    """How many times the present traffic it takes to reach the wanted share; 1 once it has."""


def departures_needed(delta: float, risk: float) -> int:
    """After this many, a link's share is off by `delta` or more with at most the chance `risk`.

    >>> departures_needed(0.05, 0.05)
    738
    """
    return math.ceil(math.log(2 / risk) / (2 * delta**2))


def hoeffding_margin(departures: Floats, risk: float) -> Floats:
    """The same inequality solved for δ; infinite for a page that was never left."""
    with np.errstate(divide="ignore"):
        return np.sqrt(math.log(2 / risk) / (2 * departures))


def coverage(departures: Floats, needed: int, wanted: float) -> SampleCoverage | None:
    """The growth supposes that pages keep their present shares of the traffic."""
    busiest = np.sort(departures[departures > 0])[::-1]
    if not len(busiest):
        return None
    running = np.cumsum(busiest)
    last_wanted = busiest[np.searchsorted(running / running[-1], wanted)]
    covered = busiest[busiest >= needed].sum() / running[-1]
    return SampleCoverage(float(covered), max(1.0, float(needed / last_wanted)))


def settling_departures(counts: Counts, epsilon: float) -> Floats:
    """Equation 17 for each state, with α the share of its rarest link.

    It is 0 where log(1/α) ≤ ε, the case that the paper excludes: such a page has nothing to settle.

    >>> settling_departures(Counts([[1, 9], [1, 0]]), epsilon=1).tolist()
    [8.0, 0.0]
    """
    alpha, shares = np.ones(counts.shape[0]), link_shares(counts)
    np.minimum.at(alpha, link_sources(counts), np.where(shares > 0, shares, 1))
    return np.maximum((1 - alpha * 2**epsilon) / (alpha * (2**epsilon - 1)), 0)
