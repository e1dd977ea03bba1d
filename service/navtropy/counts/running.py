"""Algorithm 1 in constant time.

With f(m) = m log₂ m, equation 12 is t·H = Σ f(mᵢ) − Σ f(mᵢⱼ). We call t·H the cost: the bits needed
to encode the transitions. One more transition changes one term of each sum.
"""

import math

import numpy as np

from navtropy.native.kernels import kernel

MIN_CLICKS = 2
"""One click can only ever give 0, which says nothing."""

_SMALL = np.arange(4097, dtype=np.float64)
_SMALL_STEPS = np.diff(_SMALL * np.log2(np.maximum(_SMALL, 1)))


@kernel
def step(count: int) -> float:
    """f(count + 1) − f(count), without subtracting two large numbers."""
    if count < len(_SMALL_STEPS):
        return float(_SMALL_STEPS[count])
    x = 1.0 / count
    # The series of ln(1 + x) / x, exact to the last bit for counts beyond the table.
    return math.log2(count + 1.0) + (1 - x * (1 / 2 - x * (1 / 3 - x / 4))) / math.log(2.0)


@kernel
def term(count: int) -> float:
    return count * math.log2(count) if count else 0.0


def entropy(cost: float, transitions: int, clicks: int) -> float | None:
    return max(float(cost), 0.0) / int(transitions) if clicks >= MIN_CLICKS else None
