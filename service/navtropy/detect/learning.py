"""What is done as each hour ends: learn it, and set the ranges, waits and thresholds of the next.

A link's usual range runs from the lowest to the highest share that is proven for the past week, the
past day, and the hours of day and the weekdays next to the present one, widened by the margin.
"""

import math

import numpy as np

from navtropy.arrays import Record, Records
from navtropy.detect.admission import BUSY_TRIALS
from navtropy.detect.parameters import Parameters
from navtropy.detect.series import (
    DAY,
    HOURS,
    STREAKS,
    WEEK,
    WEEKDAYS,
    Series,
    find_series,
    is_suspect,
    start_link,
)
from navtropy.detect.thresholds import set_thresholds
from navtropy.native.index import ABSENT
from navtropy.native.kernels import allocating_kernel, kernel
from navtropy.times import HOUR, SECOND

LEAST_HITS = 6
"""A link with fewer in its history has no range yet."""
FIRST_HOURS = 3
"""Links that turn up so soon after a site's first trial are taken to have been there before."""
_DAY_FADING = math.exp(-1 / 24)


@allocating_kernel
def learn_hour(series: Series, sites: Records, hour: int, parameters: Parameters) -> None:
    """Call at the start of `hour`, counted from the epoch."""
    week_fading = math.exp(-1 / (24 * parameters.memory_days))
    pages = np.zeros(len(sites))
    # A segment's range is relative to everyone's share, so everyone's series come first.
    for segmented in (False, True):
        for number in range(series.keys.size[0]):
            row = series.rows[number]
            if (row["segment"] != 0) == segmented:
                site = sites[row["site"]]
                _learn_series(series, number, site, hour, parameters)
                pages[row["site"]] += not segmented
                row["week_trials"] *= week_fading
                row["week_visitors"] *= week_fading
                row["landings"]["arrivals"] *= _DAY_FADING
                row["inside"]["arrivals"] *= _DAY_FADING
                row["wait"] = _wait(row["waits"], week_fading, parameters)

    for number in range(len(sites)):
        site = sites[number]
        if not site["born"]:
            continue
        site["wait"] = _wait(site["waits"], week_fading, parameters)
        site["rare_surprisal"] = math.log2(parameters.rare * max(pages[number], 1))
        site["week_trials"] *= week_fading
        site["day_moves"] *= _DAY_FADING
        site["landings"]["arrivals"] *= _DAY_FADING
        before = site["moves_by_hour"][(hour - 1) % 24]
        mean = (before + site["hour_moves"]) / 2 if before else site["hour_moves"]
        site["moves_by_hour"][(hour - 1) % 24], site["hour_moves"] = mean, 0
        site["usual_pace"] = site["moves_by_hour"][hour % 24] / HOUR
    set_thresholds(series, sites, hour, parameters)


@kernel
def _learn_series(
    series: Series, number: int, site: Record, hour: int, parameters: Parameters
) -> None:
    row = series.rows[number]
    everyone = find_series(series.keys, row["place"], 0)
    if everyone == ABSENT:
        return
    # A tidy site has hardly any streaks to learn from, and `least_streak` stands in for them.
    least_trials = 3 if row["place"] == site["key"] ^ STREAKS else BUSY_TRIALS
    for slot in range(row["width"]):
        link, history = series.links[number, slot], series.history[number, slot]
        # A suspect link keeps its history as it is, for however many days the proof takes.
        if not link["target"] or is_suspect(series, number, slot, math.exp(parameters.suspicion)):
            continue
        _add_hour(link, history, hour - 1, parameters)
        week = history[WEEK]
        minor = 2 * (week["hits"] + 1) < parameters.least_share * week["trials"]
        if minor and slot and number == everyone and not _is_settled(link, hour):
            start_link(series, number, slot, np.uint64(0), 0)
        elif week["hits"] >= LEAST_HITS or week["trials"] >= least_trials:
            link["usual"] = max(week["hits"], 0.5) / max(week["trials"], week["hits"])
            _set_range(link, history, row, series.links[everyone, slot], site, hour, parameters)


@kernel
def _add_hour(link: Record, history: Records, hour: int, parameters: Parameters) -> None:
    fading = math.exp(-1 / (24 * parameters.memory_days))
    link["week_late"] *= fading
    for period, kept in (
        (WEEK, fading),
        (DAY, _DAY_FADING),
        (HOURS + hour % 24, fading**24),
        (WEEKDAYS + hour // 24 % 7, fading**3),
    ):
        counts = history[period]
        counts["trials"] = counts["trials"] * kept + link["hour_trials"]
        counts["hits"] = counts["hits"] * kept + link["hour_hits"]
    link["hour_trials"] = link["hour_hits"] = 0


@kernel
def _set_range(
    link: Record,
    history: Records,
    row: Record,
    common: Record,
    site: Record,
    hour: int,
    parameters: Parameters,
) -> None:
    hits, usual = history[WEEK]["hits"], link["usual"]
    doubt = math.sqrt((1 - usual) / max(hits, 1))
    low, high = usual * (1 - doubt), usual * (1 + 2 * doubt)
    near_hits = near_trials = 0.0
    for near in range(-1, 2):
        near_hits += history[HOURS + (hour + near) % 24]["hits"]
        near_trials += history[HOURS + (hour + near) % 24]["trials"]
        for period in (DAY, HOURS + (hour + near) % 24, WEEKDAYS + (hour // 24 + near) % 7):
            counts = history[period]
            if counts["trials"]:
                spread = 2 * math.sqrt(counts["hits"])
                low = min(low, (counts["hits"] + spread + 3) / counts["trials"])
                high = max(high, (counts["hits"] - spread) / counts["trials"])
    # At night a single hour proves too little, and that is when the audience differs most.
    low = min(low, (near_hits + math.sqrt(near_hits) + 1) / near_trials)
    # Hits that come after the wait cannot be counted on while traffic grows.
    low *= min(parameters.margin, 1 - link["week_late"] / max(hits, 1))

    settled = _is_settled(link, hour)
    original = link["born"] < site["born"] + FIRST_HOURS * HOUR
    whole_site = row["place"] | STREAKS == site["key"] | STREAKS
    known = hits >= LEAST_HITS and usual >= parameters.least_share and common["usual"] > 0
    falls = known and (settled or original or row["new_release"]) and not whole_site
    link["usual_factor"] = usual / common["usual"] if common["usual"] else 0
    link["low_factor"] = max(low, 0) / common["usual"] if falls else 0
    rises = whole_site or (not row["segment"] and link["target"] > 1)
    streaks = row["place"] == site["key"] ^ STREAKS
    least = parameters.least_streak if streaks else 2 * parameters.least_share
    high = max(high / parameters.margin, least)
    link["high"] = high if rises else 0


@kernel
def _is_settled(link: Record, hour: int) -> bool:
    """A link that has not lasted a day, such as one to a news story, is free to go."""
    return bool(hour * HOUR - link["born"] >= 24 * HOUR)


@kernel
def _wait(waits: Records, fading: float, parameters: Parameters) -> int:
    """From counts by class, which it fades. 0 if they are too few to tell."""
    total = below = 0.0
    for at in range(len(waits)):
        waits[at] *= fading
        total += waits[at]
    for at in range(len(waits) if total * (1 - parameters.wait) >= 2 else 0):
        below += waits[at]
        if below >= parameters.wait * total:
            return int((2 ** ((at + 1) / 4) - 1) * SECOND)
    return 0
