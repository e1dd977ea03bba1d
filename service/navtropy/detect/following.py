"""The loop that follows visitors from click to click, and queues their trials."""

from typing import NamedTuple

import numpy as np

from navtropy.arrays import Floats, Keys, Record, Records
from navtropy.counts.surprisal import UNSCORED
from navtropy.counts.transitions import INFERRED, UNTIMED
from navtropy.detect.errors import note_error
from navtropy.detect.keys import find
from navtropy.detect.series import Series
from navtropy.detect.trials import Queue, arrive, depart
from navtropy.detect.visitors import ACTIVE, first_place, place_of
from navtropy.detect.wandering import note_move
from navtropy.native.index import ABSENT
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel


class Steps(NamedTuple):
    """Transitions in time order, and what the detector needs to know about each."""

    transitions: Records
    pages: Keys
    """The key of the target."""
    families: Keys
    """The key of the target's family, or 0."""
    surprisals: Floats


@kernel
def follow(
    clicks: Steps, errors: Records, visitors: Records, queue: Queue, series: Series, sites: Records
) -> None:
    """Queue up to three trials a click, and complete each error that a visitor really met."""
    transitions, noted = clicks.transitions, 0
    for at in range(len(transitions) + 1):
        last = at == len(transitions)
        while noted < len(errors) and (last or errors[noted]["time"] < transitions[at]["time"]):
            _meet(errors[noted], visitors, sites)
            noted += 1
        if last:
            break
        transition, page, family = transitions[at], clicks.pages[at], clicks.families[at]
        prefetch(visitors, first_place(transitions[min(at + 8, len(transitions) - 1)]["visitor"]))
        site, landing = sites[transition["site"]], transition["step"] == 0
        if transition["flags"] & UNTIMED or page == site["key"]:
            continue
        place = place_of(visitors, transition["visitor"], transition["time"])
        if place == ABSENT:
            continue
        visitor = visitors[place]
        visitor["last_click"] = transition["time"]
        if landing:
            visitor["rare_moves"] = 0
        elif page == visitor["page"]:
            continue  # A reload.
        elif not transition["flags"] & INFERRED:
            depart(queue, visitor, transition, page, family)
            if clicks.surprisals[at] != UNSCORED:
                note_move(queue, visitor, transition, page, clicks.surprisals[at], site)
        arrive(queue, visitor, transition, page, family, _wait(series, page, family, site))


@kernel
def _meet(error: Record, visitors: Records, sites: Records) -> None:
    place = place_of(visitors, error["visitor"], error["time"])
    if place != ABSENT and visitors[place]["page"]:
        note_error(error, visitors[place], sites[error["site"]])


@kernel
def _wait(series: Series, page: np.uint64, family: np.uint64, site: Record) -> int:
    for place in (page, family):
        number = find(series.keys, place)
        if number != ABSENT and series.rows[number]["wait"]:
            return int(series.rows[number]["wait"])
    return int(site["wait"]) if site["wait"] else ACTIVE // 10
