"""Each site as a whole, minute by minute: its clicks, its recent surprisal and its chart."""

import math

import numpy as np

from navtropy.arrays import Floats, Ids, Records
from navtropy.counts.minutes import Log
from navtropy.counts.recent import UNIT, Recent
from navtropy.counts.surprisal import UNSCORED
from navtropy.counts.transitions import INFERRED, UNTIMED
from navtropy.detect.silence import check_silence
from navtropy.native.kernels import kernel

POINT_MINUTES = 5
EARLY_STEPS = 10
"""Only so many of a session's moves count in the site's surprisal, so a crawler cannot move it."""
MAX_SURPRISAL = 12.0
_FADING = math.exp(-1 / 500)

ACTIVITY = np.dtype(
    [
        ("born", "i8"),  # All times are minutes since the epoch.
        ("last_click", "i8"),
        ("last_point", "i8"),
        ("overdue", "f8"),  # Sessions that should have started since the last click.
        # Since the last point.
        ("transitions", "f8"),
        ("clicks", "f8"),
        ("sessions", "f8"),
        ("scored", "f8"),
        ("surprisal", "f8"),
        # Sums that fade with each move that is scored.
        ("recent_scored", "f8"),
        ("recent_surprisal", "f8"),
        # What is expected this hour; zeros if unknown.
        ("session_rate", "f8"),
        ("band", "f8", 2),
        ("known", "?"),
        ("silent", "?"),
        ("fell_silent", "?"),  # And has no alert for it yet.
        ("disturbed", "?"),  # It has had an alert in this hour, which is then not learned.
    ]
)


@kernel
def count_activity(
    sites: Records, outside: Ids, minute: int, transitions: Records, surprisals: Floats
) -> None:
    for at, transition in enumerate(transitions):
        if transition["flags"] & UNTIMED:
            continue
        site = sites[transition["site"]]
        site["transitions"] += 1
        if transition["flags"] & INFERRED or transition["target"] == outside[transition["site"]]:
            continue
        if not site["known"]:
            site["known"], site["born"], site["last_point"] = True, minute, minute
        site["last_click"], site["overdue"] = minute, 0
        site["clicks"] += 1
        site["sessions"] += transition["step"] == 0
        if surprisals[at] != UNSCORED and transition["step"] <= EARLY_STEPS:
            bits = min(surprisals[at], MAX_SURPRISAL)
            site["scored"] += 1
            site["surprisal"] += bits
            site["recent_scored"] = site["recent_scored"] * _FADING + 1
            site["recent_surprisal"] = site["recent_surprisal"] * _FADING + bits


@kernel
def end_minute(sites: Records, recent: Recent, log: Log) -> bool:
    """Write the points that end with this minute; say if a silence has begun or ended.

    A site gets a point every few minutes, and every minute in its first hour.
    """
    cursor = log.cursor[0]
    end, size, changed = cursor["minute"] + 1, len(recent.gains), False
    for number in range(len(sites)):
        site = sites[number]
        if end % POINT_MINUTES and end - site["born"] > 60:
            continue
        changed |= check_silence(site, cursor["minute"], POINT_MINUTES)
        if site["transitions"]:
            point = log.points[cursor["points"]]
            cursor["points"] += 1
            point["minute"], point["site"] = end, number
            point["minutes"] = min(end - site["last_point"], POINT_MINUTES)
            point["clicks"], point["sessions"] = site["clicks"], site["sessions"]
            point["scored"], point["surprisal"] = site["scored"], site["surprisal"]
            point["entropy"] = recent.information[number] / UNIT / min(recent.seen[number], size)
            point["full"] = recent.seen[number] >= size
            point["low"], point["high"] = site["band"][0], site["band"][1]
            site["transitions"] = site["clicks"] = site["sessions"] = 0
            site["scored"] = site["surprisal"] = 0
            site["last_point"] = end
    return changed
