"""Whether visitors to a page choose differently in one period than in another.

A page's *decisions* are the links taken from it plus the visits that ended there. The latter are
arrivals less departures, which are known at once, whereas an exit is known only after the timeout.
"""

import math
from dataclasses import dataclass

import numpy as np

from navtropy.arrays import Floats, Ints
from navtropy.native.kernels import allocating_kernel, kernel


@kernel
def g_score(hits: float, trials: float, usual: float, usual_trials: float) -> float:
    """The G statistic for `hits` in `trials` against a share of `usual` seen in `usual_trials`.

    Where nothing changed it is about chi-squared with one degree of freedom.
    """
    usual_hits = usual * usual_trials
    pooled = (hits + usual_hits) / (trials + usual_trials)
    score = 0.0
    for seen, expected in (
        (hits, trials * pooled),
        (trials - hits, trials * (1 - pooled)),
        (usual_hits, usual_trials * pooled),
        (usual_trials - usual_hits, usual_trials * (1 - pooled)),
    ):
        if seen > 0 and expected > 0:
            score += 2 * seen * math.log(seen / expected)
    return score


@allocating_kernel
def _g_scores(hits: Floats, trials: Floats, usual: Floats, usual_trials: Floats) -> Floats:
    scores = np.empty(len(hits))
    for at in range(len(hits)):
        scores[at] = g_score(hits[at], trials[at], usual[at], usual_trials[at])
    return scores


@dataclass(frozen=True)
class Shares:
    """For each of some links, how often it was taken and how many decisions its page had."""

    hits: Floats
    trials: Floats

    @property
    def values(self) -> Floats:
        return self.hits / np.maximum(self.trials, 1)


def change_scores(before: Shares, after: Shares) -> Floats:
    """Each link's G statistic; 0 where its page had no decision in one of the periods."""
    scores = _g_scores(after.hits, after.trials, before.values, before.trials)
    return np.where((before.trials > 0) & (after.trials > 0), scores, 0)


def rank_changes(pages: Ints, scores: Floats, least: float) -> Ints:
    """The links that score `least` or more: the page that changed most first, then by score."""
    changed = np.flatnonzero(scores >= least)
    _, groups = np.unique(pages[changed], return_inverse=True)
    totals = np.bincount(groups, scores[changed])
    return changed[np.lexsort((-scores[changed], groups, -totals[groups]))]
