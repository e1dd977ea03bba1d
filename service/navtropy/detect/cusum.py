"""The one principle of all tests: how much likelier the trials are after a change than without one.

Each trial multiplies a run's score by its likelihood ratio, and a run whose score has sunk to 1
starts again. This is Page's CUSUM (1954). While nothing changes, a run reaches a score of s with a
chance of at most 1/s, however long it lasts and however often it is looked at.

>>> round(float(log_ratio(0, 10, usual=0.5, changed=0.025)), 1)
6.7
"""

import numpy as np
from numpy.typing import ArrayLike

from navtropy.arrays import Floats, Record
from navtropy.native.kernels import kernel

RUN = np.dtype(
    [
        ("score", "f8"),
        ("start", "i8"),
        ("expected", "f8"),  # The hits that would have been usual.
        ("hits", "u4"),
        ("visitors", "u4"),
        ("state", "u1"),
    ],
    align=True,
)
QUIET, ALARMED, REPORTED = range(3)
"""A run that is not `QUIET` does not start again, so its counts cover the whole change."""

_HIGHEST_SCORE = 1e300


def log_ratio(hits: ArrayLike, trials: ArrayLike, usual: ArrayLike, changed: ArrayLike) -> Floats:
    """The nats by which the share `changed` explains `hits` in `trials` better than `usual`."""
    hit = np.log(np.divide(changed, usual))
    miss = np.log1p(np.negative(changed)) - np.log1p(np.negative(usual))
    return np.asarray(hits * hit + np.subtract(trials, hits) * miss)


@kernel
def ratio(usual: float, changed: float, hit: bool, late: bool) -> float:
    """The likelihood ratio of one trial. A `late` hit takes back the miss that was counted."""
    miss = (1 - changed) / (1 - usual)
    if not hit:
        return 1.0 if late else miss
    return changed / usual / miss if late else changed / usual


@kernel
def extend(run: Record, factor: float, time: int, visitor: bool, hit: bool, usual: float) -> None:
    """Add a trial that began at `time`, in which a hit had the chance `usual`."""
    if run["score"] <= 1:
        run["score"] = 1
        if run["state"] == QUIET:
            run["start"], run["expected"], run["hits"], run["visitors"] = time, 0, 0, 0
    run["score"] = min(run["score"] * factor, _HIGHEST_SCORE)
    run["expected"] += usual
    run["hits"] += hit
    run["visitors"] += visitor


@kernel
def alarm(run: Record) -> bool:
    """Mark a run for review, unless it has been already."""
    if run["state"] != QUIET:
        return False
    run["state"] = ALARMED
    return True
