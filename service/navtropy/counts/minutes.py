"""The hour in progress: a row for each link in each minute."""

from typing import NamedTuple

import numpy as np

from navtropy.arrays import Ids, Records
from navtropy.counts.transitions import FIRST_LINK, INFERRED, MAX_ORDER, UNTIMED
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import allocating_kernel
from navtropy.times import MINUTE

CHOICE_STEPS = 40

CURSOR = np.dtype(
    [
        ("minute", "i8"),  # The one in progress, since the epoch.
        ("first", "i8"),  # Its first row.
        ("rows", "i8"),
        ("points", "i8"),
    ]
)


class Log(NamedTuple):
    """Rows before the minute in progress, and points, never change once they are written."""

    cursor: Records
    rows: Records
    points: Records
    row_of: Ids
    """Each link's latest row. Never cleared: check the row that it points to."""


@allocating_kernel
def tally(
    log: Log, outside: Ids, transitions: Records, links: Ids, start: int
) -> tuple[int, Ids, Ids]:
    """Count transitions from `start` to the end of the minute in progress.

    Returns where it stopped, and the sites and links of those that it counted.

    A transition is also a *choice* if it follows a link for the first time in its session, within
    its first `CHOICE_STEPS` clicks, and not from a page that it left and came back to in the last
    few. So reloading, going back and forth, and crawling add next to no choices.
    """
    cursor, rows, row_of = log.cursor[0], log.rows, log.row_of
    end, limit = start, (cursor["minute"] + 1) * MINUTE
    while end < len(links) and (
        transitions[end]["time"] < limit or transitions[end]["flags"] & UNTIMED
    ):
        end += 1
    sites, taken = np.empty(end - start, np.int32), np.empty(end - start, np.int32)
    first, size, counted = cursor["first"], cursor["rows"], 0
    for at in range(start, end):
        transition, link = transitions[at], links[at]
        prefetch(row_of, links[min(at + 16, len(links) - 1)])
        if transition["flags"] & UNTIMED:
            continue
        sites[counted], taken[counted] = transition["site"], link
        counted += 1
        if not (first <= row_of[link] < size and rows[row_of[link]]["link"] == link):
            row_of[link] = size
            rows[size]["link"] = link
            rows[size]["minute"] = cursor["minute"] % 60
            size += 1
        choice = (transition["flags"] & FIRST_LINK != 0) & (transition["step"] <= CHOICE_STEPS)
        choice &= (transition["step"] > 0) & (transition["target"] != outside[transition["site"]])
        inferred, been_away = transition["flags"] & INFERRED != 0, False
        for back in range(MAX_ORDER - 1):
            same = transition["before"][back] == transition["source"]
            choice &= not (same & been_away)
            been_away |= not same
        row = rows[row_of[link]]
        row["transitions"] += 1
        row["choices"] += choice & (not inferred)
        row["inferred"] += inferred
    cursor["rows"] = size
    return end, sites[:counted], taken[:counted]
