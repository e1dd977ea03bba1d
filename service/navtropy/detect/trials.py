"""A trial: a visitor comes to a page, and follows one of its links or none.

A trial is decided when the page's usual wait is over, and not when the visitor moves on. Otherwise
those who move on would be counted before those who never do, and any change of traffic would look
like a change of behaviour. Pages are known by their keys, which no renumbering changes.
"""

from typing import NamedTuple

import numpy as np

from navtropy.arrays import Ints, Record, Records
from navtropy.clicks.segments import ARRIVAL_SHIFT
from navtropy.counts.transitions import INFERRED
from navtropy.detect.keys import combined
from navtropy.detect.series import ONWARD
from navtropy.detect.visitors import ACTIVE, TRAIL, first_time, nth_time
from navtropy.native.kernels import kernel
from navtropy.times import SECOND

PAGE_TRIALS, FAMILY_TRIALS = 3, 6
"""The most trials that one visitor is on a page, and in a family."""

TRIAL = np.dtype(
    [
        ("time", "i8"),  # When it was queued.
        ("due", "i8"),
        ("places", "u8", 2),  # The page and its family. 0 stands for none.
        ("targets", "u8", 2),  # Where the visitor went; 0 if they had followed that link before.
        ("segment", "u8"),
        ("trail", "u4", TRAIL),
        ("site", "i4"),
        ("seconds", "u2"),  # On the page, if the visitor has moved on.
        ("flags", "u2"),
    ],
    align=True,
)
IN_FAMILY = 1
"""It counts in the page's family too."""
FIRST_VISIT, LANDING, RETURNED, MOVED_ON, FIRST_MOVE = 2, 4, 8, 16, 32
LATE = 64
"""No new trial, but the outcome of one that was decided before the visitor moved on."""
DEEP = 256
"""The session has more clicks than nearly all people make."""
DEEP_STEPS = 16
WANDERING = 128
"""A trial of the site as a whole: see `wandering`."""


class Queue(NamedTuple):
    """Trials in order of `time`. They stay for a while once decided, to await a late outcome."""

    trials: Records
    bounds: Ints
    """The serial numbers of the first trial and of the next one to come."""


@kernel
def enqueue(queue: Queue, transition: Record, wait: int, flags: int) -> Record:
    trial = queue.trials[queue.bounds[1] - queue.bounds[0]]
    queue.bounds[1] += 1
    trial["time"], trial["due"] = transition["time"], transition["time"] + wait
    trial["site"], trial["segment"] = transition["site"], transition["segment"]
    trial["flags"], trial["seconds"] = flags, 0
    for level in range(2):
        trial["places"][level] = trial["targets"][level] = 0
    for back in range(TRAIL):
        trial["trail"][back] = 0
    return trial


@kernel
def depart(
    queue: Queue, visitor: Record, transition: Record, page: np.uint64, family: np.uint64
) -> None:
    """Record that a visitor followed a link to this page, as the outcome of their open trial."""
    if visitor["trial"] < queue.bounds[0]:
        return
    trial = queue.trials[visitor["trial"] - queue.bounds[0]]
    stay = transition["time"] - trial["time"]
    if stay > ACTIVE:
        return
    if transition["time"] >= trial["due"]:
        decided, trial = trial, enqueue(queue, transition, 0, trial["flags"] | LATE)
        for level in range(2):
            trial["places"][level] = decided["places"][level]
        for back in range(TRAIL):
            trial["trail"][back] = decided["trail"][back]
    source = visitor["page"]
    trial["seconds"] = stay // SECOND
    trial["flags"] |= MOVED_ON | FIRST_MOVE * first_time(visitor, combined(source, ONWARD))
    if first_time(visitor, combined(source, page)):
        trial["targets"][0] = page
    if family and first_time(visitor, combined(source, family)):
        trial["targets"][1] = family


@kernel
def arrive(
    queue: Queue, visitor: Record, transition: Record, page: np.uint64, family: np.uint64, wait: int
) -> None:
    """Open a trial on this page."""
    landing, returned = transition["step"] == 0, transition["flags"] & INFERRED != 0
    for back in range(TRAIL - 1, 0, -1):
        visitor["trail"][back] = 0 if landing else visitor["trail"][back - 1]
    arrival = np.int64(transition["segment"]) >> ARRIVAL_SHIFT & 7
    visitor["trail"][0] = np.uint32(arrival + 1) if landing else np.uint32(visitor["page"])
    visitor["page"], visitor["family"], visitor["trial"] = page, family, 0

    nth = nth_time(visitor, page, PAGE_TRIALS)
    # One who roams at random says nothing about the links of the pages that they hit.
    if not nth or visitor["rare_moves"] > 1:
        return
    flags = FIRST_VISIT * (nth == 1) | LANDING * landing | RETURNED * returned
    flags |= DEEP * (transition["step"] >= DEEP_STEPS)
    if family and nth_time(visitor, family, FAMILY_TRIALS):
        flags |= IN_FAMILY
    visitor["trial"] = queue.bounds[1]
    trial = enqueue(queue, transition, wait, flags)
    trial["places"][0], trial["places"][1] = page, family
    for back in range(TRAIL):
        trial["trail"][back] = visitor["trail"][back]
