"""One trial in one series: each of its links is counted, learned from and tested."""

import math

from navtropy.arrays import Floats, Record
from navtropy.detect.cusum import Outcome, alarm, extend
from navtropy.detect.falls import fall_ratios
from navtropy.detect.parameters import Parameters
from navtropy.detect.rises import rise_ratio
from navtropy.detect.series import (
    DEAD,
    DROP,
    RISE,
    TESTS,
    Series,
    is_suspect,
    start_link,
)
from navtropy.detect.swaps import swap_alarms
from navtropy.detect.trials import (
    DEEP,
    FIRST_MOVE,
    FIRST_VISIT,
    LATE,
    MOVED_ON,
)
from navtropy.native.kernels import kernel


@kernel
def is_hit(trial: Record, link: Record, slot: int) -> bool:
    if slot == 0:
        return bool(trial["flags"] & FIRST_MOVE != 0)
    target = link["target"]
    return bool((target != 0) & ((target == trial["targets"][0]) | (target == trial["targets"][1])))


@kernel
def run_tests(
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
        hit = is_hit(trial, link, slot)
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
            if runs[test]["score"] >= (link["threshold"] or site["threshold"]):
                alarmed |= alarm(runs[test])

    row["peak"] = peak
    if peak >= suspect_score and number == everyone:
        links = series.links[number, : row["width"]]
        alarmed |= swap_alarms(links, series.runs[number], site["threshold"])
    row["alarmed"] |= alarmed
    return alarmed
