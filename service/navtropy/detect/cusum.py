"""The one principle of all tests: how much likelier the trials are after a change than without one.

Each trial multiplies a run's score by its likelihood ratio, and a run whose score has sunk to 1
starts again. This is Page's CUSUM (1954). While nothing changes, a run reaches a score of s with a
chance of at most 1/s, however long it lasts and however often it is looked at.

>>> round(float(log_ratio(0, 10, usual=0.5, changed=0.025)), 1)
6.7
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navtropy.arrays import Floats, Record
from navtropy.native.kernels import kernel

RUN = np.dtype(
    [
        ("score", "f8"),
        ("start", "i8"),
        ("expected", "f8"),  # The hits that would have been usual.
        ("sure", "f4"),  # The sum of the squared chances: how many of those can be told by context.
        ("stranded", "f4"),  # How many of `expected` followed no other link either.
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


class Outcome(NamedTuple):
    """What a trial adds to the counts of a run."""

    time: int
    visitor: bool
    """It was the visitor's first on this page."""
    hit: bool
    usual: float
    """The chance of a hit."""
    stranded: float


@kernel
def extend(run: Record, factor: float, outcome: Outcome) -> None:
    if run["score"] <= 1:
        run["score"] = 1
        if run["state"] == QUIET:
            run["start"], run["hits"], run["visitors"] = outcome.time, 0, 0
            run["expected"] = run["sure"] = run["stranded"] = 0
    run["score"] = min(run["score"] * factor, _HIGHEST_SCORE)
    run["expected"] += outcome.usual
    run["sure"] += outcome.usual**2
    run["stranded"] += outcome.stranded
    run["hits"] += outcome.hit
    run["visitors"] += outcome.visitor


@kernel
def alarm(run: Record) -> bool:
    """Mark a run for review, unless it has been already."""
    if run["state"] != QUIET:
        return False
    run["state"] = ALARMED
    return True
