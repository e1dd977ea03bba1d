"""The one linear system behind goals, stationary distributions and the entropy's variance."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Mask
from navtropy.markov.flow import link_sources

DENSE_STATES = 600
_ROUNDS = 15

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

    identity = sparse.eye_array(size, format="csr")
    steps = sparse.csr_array((weights, targets, transitions.indptr), transitions.shape)
    # Long corridors and tight loops are what slow an iterative method. With only each page's
    # reloads and its two or so strongest links, the system is cheap to solve and has them all.
    strong = (weights > 1 / 3) | (sources == targets)
    skeleton = sparse.csc_array((weights[strong], (sources[strong], targets[strong])), steps.shape)
    factors = linalg.spilu((identity - skeleton).tocsc(), fill_factor=3)
    guide = linalg.LinearOperator(steps.shape, factors.solve, dtype=float)
    whole = identity - steps

    def solve(reward: Floats) -> Floats | None:
        totals, failed = linalg.lgmres(
            whole, reward * inside, rtol=precision, maxiter=_ROUNDS, M=guide
        )
        return None if failed else totals

    return solve
