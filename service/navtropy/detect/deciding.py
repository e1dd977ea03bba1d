"""The loop that takes each trial, once it is due, through the tests of each of its series."""

import math
from typing import NamedTuple

import numpy as np

from navtropy.arrays import Floats, Ids, Ints, Record, Records
from navtropy.detect.admission import BUSY_TRIALS, FIRST_FIELD, admit_link, note_fields, series_of
from navtropy.detect.contexts import Contexts, chance_of, context_of
from navtropy.detect.crowds import weigh_arrival
from navtropy.detect.errors import Tallies, count_error
from navtropy.detect.links import is_hit, run_tests
from navtropy.detect.parameters import Parameters
from navtropy.detect.series import (
    LINKS,
    WAITS,
    Series,
    is_suspect,
)
from navtropy.detect.trials import (
    FIRST_VISIT,
    IN_FAMILY,
    LANDING,
    LATE,
    MOVED_ON,
    WANDERING,
)
from navtropy.native.index import ABSENT
from navtropy.native.kernels import allocating_kernel, kernel
from navtropy.times import SECOND

TICK = 5 * SECOND
"""Alarms are reviewed at multiples of this."""
_SITE_CROWD = 3
"""A site's landings are many, so a crowd of them can be measured over more arrivals."""


class Tables(NamedTuple):
    sites: Records
    series: Series
    contexts: Contexts
    tallies: Tallies


class Due(NamedTuple):
    """What is to be decided, in order of time."""

    trials: Records
    segments: Ids
    """For each trial, a row that starts with 0, for everyone. Any later 0 stands for none."""
    errors: Records
    done: Ints
    """How many trials and how many errors have been decided."""


@allocating_kernel
def decide(
    due: Due, until: int, tables: Tables, learning: int, parameters: Parameters
) -> tuple[int, bool]:
    """Go on to `until`, or to the end of a tick with an alarm. Returns that time, and which."""
    return _decide(due, until, tables, learning, parameters, np.zeros(LINKS))


@kernel
def _decide(
    due: Due, until: int, tables: Tables, learning: int, parameters: Parameters, chances: Floats
) -> tuple[int, bool]:
    (trials, segments, errors, done), alarmed = due, False
    while True:
        trial_time = trials[done[0]]["due"] if done[0] < len(trials) else until
        error_time = errors[done[1]]["time"] if done[1] < len(errors) else until
        time = min(trial_time, error_time)
        if time >= until:
            return until, alarmed
        if error_time < trial_time:
            error = errors[done[1]]
            alarmed |= count_error(tables.tallies, error, tables.sites[error["site"]], parameters)
            done[1] += 1
        else:
            trial, groups = trials[done[0]], segments[done[0]]
            site = tables.sites[trial["site"]]
            _count_on_site(site, trial, learning, parameters)
            if trial["flags"] & LANDING:
                note_fields(tables.series, groups, trial, site)
            for level in range(1 + (trial["flags"] & IN_FAMILY)):
                alarmed |= _decide_at(level, trial, groups, tables, parameters, chances)
            done[0] += 1
        if alarmed:
            until = min(until, (time // TICK + 1) * TICK)


@kernel
def _count_on_site(site: Record, trial: Record, learning: int, parameters: Parameters) -> None:
    if not site["born"]:
        site["born"] = trial["time"]
        site["ready"] = site["ready"] or trial["time"] + learning
    site["last_trial"] = trial["due"]
    if trial["flags"] & MOVED_ON:
        site["waits"][_wait_class(trial)] += 1
    if not trial["flags"] & (LATE | WANDERING):
        site["trials"] += 1
        site["week_trials"] += 1
        if trial["flags"] & LANDING:
            weigh_arrival(site["landings"], site, trial["due"], _SITE_CROWD * parameters.crowd)
        else:
            site["moves"] += 1
            site["day_moves"] += 1
            site["hour_moves"] += 1


@kernel
def _wait_class(trial: Record) -> int:
    return min(int(4 * math.log2(trial["seconds"] + 1)), WAITS - 1)


@kernel
def _decide_at(
    level: int, trial: Record, groups: Ids, tables: Tables, parameters: Parameters, chances: Floats
) -> bool:
    """Decide a trial in the series of its page or its family: everyone's, then its segments'."""
    series, site, place = tables.series, tables.sites[trial["site"]], trial["places"][level]
    everyone = series_of(series, place, 0, trial, site)
    if everyone == ABSENT:
        return False
    row, late = series.rows[everyone], trial["flags"] & LATE != 0
    context = context_of(tables.contexts, row, trial, parameters.prior_trials)
    if context == ABSENT:
        return False
    if trial["flags"] & MOVED_ON:
        row["waits"][_wait_class(trial)] += 1
    for target in range(2):
        if trial["targets"][target]:
            admit_link(series, everyone, trial, target, site, parameters)

    # Extra sessions, such as a scraper's, may make any moves.
    wandering = trial["flags"] & WANDERING
    weight = 1 - site["landings"]["surplus"] if wandering else _weigh(row, trial, site, parameters)

    suspect_score = math.exp(parameters.suspicion)
    for slot in range(row["width"]):
        link, cell = series.links[everyone, slot], tables.contexts.cells[context, slot]
        chances[slot] = chance_of(cell, link, parameters.prior_trials)
        # A crowd's own contexts must be learned even if it has made a link look suspect.
        calm = row["peak"] < suspect_score or weight < 0.5
        if calm or not is_suspect(series, everyone, slot, suspect_score):
            cell["trials"] += not late
            cell["hits"] += is_hit(trial, link, slot)

    alarmed, split = False, row["trials"] >= BUSY_TRIALS and not wandering
    for column in range(len(groups) if split else 1):
        if column and not groups[column]:
            continue
        number = series_of(series, place, groups[column], trial, site) if column else everyone
        if number != ABSENT:
            series.rows[number]["family"] = 0 if level else trial["places"][1]
            series.rows[number]["pooled"] = level
            own = weight
            # A script is a crowd in its own browser first. A release is meant to grow.
            if 0 < groups[column] < FIRST_FIELD:
                own = min(weight, _weigh(series.rows[number], trial, site, parameters))
            alarmed |= run_tests(series, number, everyone, trial, site, chances, own, parameters)
    return alarmed


@kernel
def _weigh(row: Record, trial: Record, site: Record, parameters: Parameters) -> float:
    crowd = row["landings"] if trial["flags"] & LANDING else row["inside"]
    if trial["flags"] & (FIRST_VISIT | LATE) == FIRST_VISIT:
        weigh_arrival(crowd, site, trial["due"], parameters.crowd)
    return float(1 - crowd["surplus"])
