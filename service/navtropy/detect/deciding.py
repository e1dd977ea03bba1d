"""The loop that takes each trial, once it is due, through the tests of each of its series."""

import math
from typing import NamedTuple

import numpy as np

from navtropy.arrays import Floats, Ids, Ints, Record, Records
from navtropy.detect.admission import BUSY_TRIALS, admit_link, note_fields, series_of
from navtropy.detect.contexts import Contexts, chance_of, context_of
from navtropy.detect.crowds import weigh_arrival
from navtropy.detect.cusum import Outcome, alarm, extend
from navtropy.detect.errors import Tallies, count_error
from navtropy.detect.falls import fall_ratios
from navtropy.detect.parameters import Parameters
from navtropy.detect.rises import rise_ratio
from navtropy.detect.series import (
    DEAD,
    DROP,
    LINKS,
    RISE,
    TESTS,
    WAITS,
    Series,
    is_suspect,
    start_link,
)
from navtropy.detect.swaps import swap_alarms
from navtropy.detect.trials import (
    DEEP,
    FIRST_MOVE,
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
            _count_on_site(site, trial, learning)
            if trial["flags"] & LANDING:
                note_fields(tables.series, groups, trial, site)
            for level in range(1 + (trial["flags"] & IN_FAMILY)):
                alarmed |= _decide_at(level, trial, groups, tables, parameters, chances)
            done[0] += 1
        if alarmed:
            until = min(until, (time // TICK + 1) * TICK)


@kernel
def _count_on_site(site: Record, trial: Record, learning: int) -> None:
    if not site["born"]:
        site["born"] = trial["time"]
        site["ready"] = site["ready"] or trial["time"] + learning
    site["last_trial"] = trial["due"]
    if trial["flags"] & MOVED_ON:
        site["waits"][_wait_class(trial)] += 1
    if not trial["flags"] & (LATE | WANDERING):
        site["trials"] += 1
        site["week_trials"] += 1
        if not trial["flags"] & LANDING:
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

    crowd = row["landings"] if trial["flags"] & LANDING else row["inside"]
    if trial["flags"] & (FIRST_VISIT | LATE | WANDERING) == FIRST_VISIT:
        weigh_arrival(crowd, site, trial["due"], parameters.crowd)

    suspect_score = math.exp(parameters.suspicion)
    for slot in range(row["width"]):
        link, cell = series.links[everyone, slot], tables.contexts.cells[context, slot]
        chances[slot] = chance_of(cell, link, parameters.prior_trials)
        if row["peak"] < suspect_score or not is_suspect(series, everyone, slot, suspect_score):
            cell["trials"] += not late
            cell["hits"] += _is_hit(trial, link, slot)

    alarmed, split = False, row["trials"] >= BUSY_TRIALS and not trial["flags"] & WANDERING
    for column in range(len(groups) if split else 1):
        if column and not groups[column]:
            continue
        number = series_of(series, place, groups[column], trial, site) if column else everyone
        if number != ABSENT:
            series.rows[number]["family"] = 0 if level else trial["places"][1]
            series.rows[number]["pooled"] = level
            weight = crowd["weight"]
            alarmed |= _test(series, number, everyone, trial, site, chances, weight, parameters)
    return alarmed


@kernel
def _is_hit(trial: Record, link: Record, slot: int) -> bool:
    if slot == 0:
        return bool(trial["flags"] & FIRST_MOVE != 0)
    target = link["target"]
    return bool((target != 0) & ((target == trial["targets"][0]) | (target == trial["targets"][1])))


@kernel
def _test(
    series: Series,
    number: int,
    everyone: int,
    trial: Record,
    site: Record,
    chances: Floats,
    weight: float,
    parameters: Parameters,
) -> bool:
    """Take a trial through the tests of each link of one series, and say if any alarms."""
    row, time = series.rows[number], trial["time"]
    late = trial["flags"] & LATE != 0
    visitor = trial["flags"] & FIRST_VISIT != 0 and not late
    stranded = -1 if late else int(not trial["flags"] & MOVED_ON)
    row["last_trial"] = trial["due"]
    row["trials"] += not late
    row["week_trials"] += not late
    row["visitors"] += visitor
    row["week_visitors"] += visitor
    ready = trial["due"] >= site["ready"] and site["threshold"] > 0
    suspect_score, peak, alarmed = math.exp(parameters.suspicion), 0.0, False

    for slot in range(series.rows[everyone]["width"]):
        link, common = series.links[number, slot], series.links[everyone, slot]
        if link["target"] != common["target"]:
            start_link(series, number, slot, common["target"], trial["due"])
        if not link["target"]:
            continue
        if row["new_release"] and not link["usual"]:
            link["low_factor"], link["usual_factor"] = common["low_factor"], 1
        hit = _is_hit(trial, link, slot)
        if hit:
            link["followed"] += 1
            link["followed_deep"] += trial["flags"] & DEEP != 0
            link["last_hit"] = trial["due"]
            link["pooled"] = link["target"] == trial["targets"][1]
            if link["target"] == trial["targets"][0] and trial["targets"][1]:
                link["family"] = trial["targets"][1]
        if row["peak"] < suspect_score or not is_suspect(series, number, slot, suspect_score):
            link["hour_trials"] += weight * (not late)
            link["hour_hits"] += weight * hit
            link["week_late"] += weight * (hit & late)
        if not ready:
            continue

        runs, chance = series.runs[number, slot], chances[slot]
        usual = min(weight * chance * link["usual_factor"], 1.0)
        outcome = Outcome(time, visitor, hit, usual * (not late), usual * stranded)
        if link["low_factor"]:
            dead, drop = fall_ratios(link, weight * chance, hit, late, parameters)
            extend(runs[DEAD], dead, outcome)
            extend(runs[DROP], drop, outcome)
        if link["high"]:
            rise = rise_ratio(link, chance, weight, hit, late, parameters)
            extend(runs[RISE], rise, outcome)
            # A new link is looked at early, since it alerts only with more evidence of a trap.
            if not link["usual"] and runs[RISE]["score"] >= suspect_score**2:
                alarmed |= alarm(runs[RISE])
        for test in range(TESTS):
            # A run that awaits its end must stay suspect, however low its score has sunk.
            peak = max(peak, runs[test]["score"], suspect_score * runs[test]["state"])
            if runs[test]["score"] >= site["threshold"]:
                alarmed |= alarm(runs[test])

    row["peak"] = peak
    if peak >= suspect_score and number == everyone:
        links = series.links[number, : row["width"]]
        alarmed |= swap_alarms(links, series.runs[number], site["threshold"])
    row["alarmed"] |= alarmed
    return alarmed
