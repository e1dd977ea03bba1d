"""The one linear system behind goals, stationary distributions and the entropy's variance."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Mask
from navtropy.markov.chain.flow import link_sources

DENSE_STATES = 600
FACTORED_LINKS = 250_000
_ROUNDS = 8
_ROUNDING = 1e-14

Solver = Callable[[Floats], Floats | None]


def totals_within(transitions: sparse.csr_array, inside: Mask, precision: float = 1e-11) -> Solver:
    """A solver of x = reward + Px: the reward that a walk gathers before it first leaves `inside`.

    Every state inside must have a way out. x is 0 elsewhere, and the answer is None if a large
    system does not settle.
    """
    sources, targets, size = link_sources(transitions), transitions.indices, len(inside)
    weights = transitions.data * (inside[sources] & inside[targets])
    if size <= DENSE_STATES:
        system = np.eye(size)
        system[sources, targets] -= weights
        return lambda reward: np.asarray(np.linalg.solve(system, reward * inside))

    from scipy.sparse import linalg

    def system_of(links: Mask) -> sparse.csc_array:
        steps = sparse.csc_array((weights[links], (sources[links], targets[links])), (size, size))
        return sparse.eye_array(size, format="csc") - steps

    @cache
    def guide(weakest: float) -> linalg.LinearOperator:
        links = (weights > weakest) | (sources == targets)
        factors = linalg.spilu(
            system_of(links), drop_tol=1e-8, fill_factor=10 if weakest == 0 else 3
        )
        return linalg.LinearOperator((size, size), factors.solve, dtype=float)

    whole = system_of(weights > 0)

    def solve(reward: Floats) -> Floats | None:
        # Corridors and tight loops are what slow an iterative method. Reloads and each page's two
        # or so strongest links hold most of them, and are cheap to factor. Factoring every link
        # is slow on a well-connected site, so it is the second resort.
        wanted = reward * inside
        for weakest in (1 / 3, 0) if whole.nnz <= FACTORED_LINKS else (1 / 3,):
            totals, _ = linalg.lgmres(
                whole, wanted, rtol=precision, maxiter=_ROUNDS, M=guide(weakest)
            )
            allowed = precision * np.linalg.norm(wanted) + _ROUNDING * np.linalg.norm(totals)
            if np.linalg.norm(whole @ totals - wanted) <= allowed:
                return np.asarray(totals)
        return None

    return solve
