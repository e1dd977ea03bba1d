"""How far the counted entropy is from the true one: Levene and Loizou, section 5."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from navtropy.markov.chain.flow import departures, link_shares, link_sources
from navtropy.markov.tables import Counts


class SamplingError(NamedTuple):
    freedom: int
    """n² − n − q, with every unseen link taken to be impossible."""
    bias: float
    """The mean of equation 18, in bits: by how much equation 12 reads low."""
    limit: float
    """What equation 18 stays under 19 times in 20, by its chi-squared law."""


class Misfit(NamedTuple):
    divergence: float
    """Equation 18, in bits per transition."""
    chi_squared: float
    freedom: int
    p_value: float


def sampling_error(counts: Counts) -> SamplingError | None:
    if not (total := float(counts.data.sum())):
        return None
    freedom = int(np.count_nonzero(counts.data) - np.count_nonzero(departures(counts)))
    scale = 2 * total * math.log(2)  # The paper's 2t gives nats.
    limit = float(special.chdtri(freedom, 0.05)) if freedom else 0.0
    return SamplingError(freedom, freedom / scale, limit / scale)


def misfit(counts: Counts, transitions: sparse.csr_array) -> Misfit | None:
    """Test counts against a known matrix. A link that the matrix forbids is infinitely far off."""
    seen = counts.data > 0
    if not seen.any():
        return None
    sources, observed, left = link_sources(counts)[seen], counts.data[seen], departures(counts)
    with np.errstate(divide="ignore"):
        excess = link_shares(counts)[seen] / transitions[sources, counts.indices[seen]]
    # Σ (O − E)² / E = Σ O² / E − t, which needs no term for the links that were not seen.
    chi_squared = max(float(observed @ excess - left.sum()), 0.0)
    choices = np.diff(transitions.indptr)[left > 0]
    freedom = int(np.maximum(choices - 1, 0).sum())
    p_value = special.chdtrc(freedom, chi_squared) if freedom else math.isfinite(chi_squared)
    divergence = observed @ np.log2(excess) / left.sum()
    return Misfit(float(divergence), chi_squared, freedom, float(p_value))
