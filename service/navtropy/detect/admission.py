"""Which series and links are tested: those that keep turning up."""

import numpy as np

from navtropy.arrays import Record
from navtropy.clicks.segments import field_id
from navtropy.detect.keys import combined, recurs
from navtropy.detect.parameters import Parameters
from navtropy.detect.series import (
    DAY,
    LINKS,
    Series,
    add_series,
    find_series,
    is_suspect,
    series_key,
    start_link,
)
from navtropy.native.index import ABSENT
from navtropy.native.kernels import kernel
from navtropy.times import HOUR

SERIES_SIGHTINGS = 4
"""Trials in a day."""
LINK_SIGHTINGS = 3
"""Hits, within as many trials as a link with the least share needs for two."""
BUSY_TRIALS = 100
"""From so many trials on, a series is split by segment, and a new link on it is news."""
FIRST_FIELD = field_id(0)


@kernel
def series_of(series: Series, place: np.uint64, segment: int, trial: Record, site: Record) -> int:
    """The number of a trial's series, or `ABSENT` if it is not tested."""
    number, time = find_series(series.keys, place, segment), trial["due"]
    if number != ABSENT:
        return number
    new_release = segment >= FIRST_FIELD and _is_new(series, segment, time, site)
    key = series_key(place, segment)
    if new_release or recurs(series.keys, key, SERIES_SIGHTINGS, time, 24 * HOUR):
        number = add_series(series, place, segment, trial["site"], time)
        if number != ABSENT:
            series.rows[number]["new_release"] = new_release
    return number


@kernel
def note_fields(series: Series, segments: Record, trial: Record, site: Record) -> None:
    """Keep a series with no trials for each value of the user's fields, to know its age."""
    for segment in segments:
        if segment >= FIRST_FIELD:
            number = series_of(series, site["key"], segment, trial, site)
            if number != ABSENT:
                series.rows[number]["last_trial"] = trial["due"]
                series.rows[number]["week_trials"] += 1


@kernel
def _is_new(series: Series, segment: int, time: int, site: Record) -> bool:
    number = find_series(series.keys, site["key"], segment)
    return number != ABSENT and series.rows[number]["born"] > max(site["ready"], time - 24 * HOUR)


@kernel
def admit_link(
    series: Series, number: int, trial: Record, level: int, site: Record, parameters: Parameters
) -> None:
    """Give a slot to the link that a trial took, if it has none and is taken often enough."""
    row, target, time = series.rows[number], trial["targets"][level], trial["due"]
    for slot in range(row["width"]):
        if series.links[number, slot]["target"] == target:
            return
    span = int(2 / parameters.least_share)
    if not recurs(series.keys, combined(row["place"], target), LINK_SIGHTINGS, row["trials"], span):
        return
    slot = _weakest(series, number, parameters)
    if slot != ABSENT:
        link = start_link(series, number, slot, target, time)
        link["followed"] = LINK_SIGHTINGS - 1
        # A family that has just formed is no new route.
        if level == 0 and row["trials"] >= BUSY_TRIALS and time >= site["ready"]:
            link["high"] = parameters.least_share + LINK_SIGHTINGS / row["trials"]


@kernel
def _weakest(series: Series, number: int, parameters: Parameters) -> int:
    """A free slot, or else that of the least of the minor links."""
    weakest, least = ABSENT, 2 * parameters.least_share
    for slot in range(1, LINKS):
        link, day = series.links[number, slot], series.history[number, slot, DAY]
        if not link["target"]:
            return slot
        share = (day["hits"] + link["hour_hits"] + 1) / (day["trials"] + link["hour_trials"] + 1)
        if share < least and not is_suspect(series, number, slot, np.exp(parameters.suspicion)):
            weakest, least = slot, share
    return weakest
