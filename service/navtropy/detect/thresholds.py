"""Each site's budget of false alerts, turned into the scores at which its tests alarm.

A run can start after each hit, and reaches a score of s by chance at most once in s starts. So the
threshold is the hits in four weeks over the budget. The busiest links lose visitors fastest, and
have a share of the budget to themselves.
"""

import math

import numpy as np

from navtropy.arrays import Records
from navtropy.detect.parameters import Parameters
from navtropy.detect.series import DAY, Series
from navtropy.native.kernels import allocating_kernel
from navtropy.times import HOUR

_BUSY = 0.5
"""A link is among the busiest if it has this share of the hits of the very busiest."""
_BUSY_BUDGET = 0.5


@allocating_kernel
def set_thresholds(series: Series, sites: Records, hour: int, parameters: Parameters) -> None:
    most, total, busy = np.zeros(len(sites)), np.zeros(len(sites)), np.zeros(len(sites))
    # The first pass finds each site's busiest link, the second sums, and the third sets.
    for step in range(3):
        for number in range(series.keys.size[0]):
            row = series.rows[number]
            site = row["site"]
            for slot in range(row["width"]):
                hits = series.history[number, slot, DAY]["hits"]
                plain = slot > 0 and row["segment"] == 0
                is_busy = plain and hits >= _BUSY * most[site]
                if step == 0:
                    most[site] = max(most[site], hits * plain)
                    total[site] += hits
                elif step == 1:
                    busy[site] += hits * is_busy
                else:
                    score = min(busy[site] / _BUSY_BUDGET, total[site])
                    score = _score(score, sites[site]["born"], hour, parameters) if is_busy else 0
                    series.links[number, slot]["threshold"] = score
    for site in range(len(sites)):
        if sites[site]["born"]:
            sites[site]["threshold"] = _score(total[site], sites[site]["born"], hour, parameters)


@allocating_kernel
def _score(daily_hits: float, born: int, hour: int, parameters: Parameters) -> float:
    # A sum that fades over a day covers less than a day while the site is young.
    days = 1 - math.exp(-((hour * HOUR - born) / HOUR + 1) / 24)
    chances = 28 * daily_hits / days * parameters.chances
    return max(chances / parameters.budget, math.exp(parameters.least_evidence))
