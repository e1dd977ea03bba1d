"""The paper's grouping (Deng et al., 4.2): rows belong together if their cosine passes θ.

Joining pair by pair chains everyone into one group, so a row is compared with a group's average.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ints
from navtropy.markov.groups.similarity import mean_cosine, unit_rows

_ROUNDS = 10


@dataclass(frozen=True)
class Averages:
    """Each group's mean unit vector: its product with a unit row is their average cosine."""

    centres: Floats
    threshold: float

    def assign(self, profiles: sparse.csr_array) -> Ints:
        """The most alike group of each row, or -1 where none passes the threshold."""
        cosines = unit_rows(profiles) @ self.centres.T
        return np.where(cosines.max(axis=1) > self.threshold, cosines.argmax(axis=1), -1)


def threshold_groups(
    profiles: sparse.csr_array, scale: float, limit: int, smallest: int
) -> Averages | None:
    """Grow groups in turn from the most central row left, with θ at `scale` times formula 4-1."""
    unit = unit_rows(profiles)
    threshold = scale * (mean_cosine(unit) or 0.0)
    free = np.diff(unit.indptr) > 0
    centres: list[Floats] = []
    for _ in range(4 * limit):
        if len(centres) == limit or not free.any():
            break
        seed = np.argmax(free * (unit @ (free @ unit)))
        members = np.arange(len(free)) == seed
        for _ in range(_ROUNDS):
            centre = members @ unit / members.sum()
            members = free & (unit @ centre > threshold)
            members[seed] = True
        free &= ~members
        if members.sum() >= smallest:
            centres.append(centre)
    return Averages(np.array(centres), threshold) if len(centres) > 1 else None
