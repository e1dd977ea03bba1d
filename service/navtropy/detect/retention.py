"""Which series, contexts and tallies give way, so that the tables stay within their bounds."""

import math

import numpy as np

from navtropy.arrays import Floats, Ints, Keys, Mask
from navtropy.detect.cusum import QUIET
from navtropy.detect.deciding import Tables
from navtropy.detect.keys import KeySet
from navtropy.detect.parameters import Parameters
from navtropy.detect.series import Series, start_link
from navtropy.times import DAY

IDLE = 8 * DAY
"""What has had no trial for so long is forgotten. A weekly visit keeps it."""
_KEPT = 0.75  # Of a full table, so that making room is rare.


def make_room(tables: Tables, time: int, parameters: Parameters) -> None:
    """Call at the start of each hour."""
    sites, series, contexts, tallies = tables
    new_day, size = time % DAY == 0, len(contexts.keys.held)
    if new_day:
        fading = math.exp(-1 / parameters.memory_days)
        for counts in (contexts.cells["trials"], contexts.cells["hits"], contexts.trials):
            counts[:size] *= fading
        tallies.held["week_failures"] *= fading
        idle = np.flatnonzero((sites["born"] != 0) & (sites["last_trial"] < time - IDLE))
        keys, sites[idle] = sites["key"][idle], 0
        sites["key"][idle] = keys

    if new_day or series.keys.full:
        rows = series.held
        reported = (series.runs["state"][: len(rows)] != QUIET).any(axis=(1, 2))
        worth = np.where(reported, np.inf, rows["week_trials"])
        _keep(series.keys, worth, rows["last_trial"] >= time - IDLE, *series[1:])
    if new_day or contexts.keys.full:
        worth = contexts.trials[:size]
        _keep(contexts.keys, worth, worth >= 0.25, contexts.cells, contexts.trials)
    if new_day or tallies.keys.full:
        rows = tallies.held
        worth = rows["week_failures"] + rows["run"]["hits"]
        worth[rows["run"]["state"] != QUIET] = np.inf
        _keep(tallies.keys, worth, rows["last_failure"] >= time - IDLE, tallies.rows)


def forget_pages(series: Series, gone: Keys) -> None:
    """Drop the series of pages that have been folded or renamed, and the links to them."""
    kept = np.flatnonzero(~np.isin(series.held["place"], gone))
    series.keys.keep(kept, *series[1:])
    for number, slot in np.argwhere(np.isin(series.links["target"][: len(kept)], gone)).tolist():
        start_link(series, number, slot, np.uint64(0), 0)


def _keep(keys: KeySet, worth: Floats, wanted: Mask, *tables: np.ndarray) -> None:
    kept: Ints = np.flatnonzero(wanted)
    if keys.full:
        best = np.argsort(-worth[kept], kind="stable")[: int(_KEPT * len(worth))]
        kept = np.sort(kept[best])
    if len(kept) < len(worth):
        keys.keep(kept, *tables)
