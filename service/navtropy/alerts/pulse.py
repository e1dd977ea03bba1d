"""Each site as a whole, minute by minute: its surprisal, its silences and its chart."""

import math

import numpy as np

from navtropy.alerts.baseline import MAX_SURPRISAL, Usual, surprisal
from navtropy.alerts.runs import SESSION_GAP
from navtropy.arrays import Records, kernel
from navtropy.counts.layout import Graph
from navtropy.counts.minutes import EARLY_STEPS, Log
from navtropy.counts.recent import UNIT, Recent

POINT_MINUTES = 5
MIN_BASELINE = 200
"""Early choices that the baseline needs before new ones are scored under it."""
RECENT_CHOICES = 500
DRIFT_ALARM = 6.5
"""In standard deviations."""
DRIFT_FLOOR = 0.08
"""As a share of the usual surprisal."""
GAP_SESSIONS = 10
"""A pause in which so many sessions were due is a gap, after which clicks are not trusted
for `SETTLE_MINUTES`: the ones that are missing make the next ones look like odd moves."""
SETTLE_MINUTES = 5
SILENCE_SESSIONS = 40
SILENCE_MINUTES = 10

MORE, LESS = 0, 1

SITE = np.dtype(
    [
        ("born", "i8"),  # All times are minutes since the epoch.
        ("last_click", "i8"),
        ("last_point", "i8"),
        ("trusted_from", "i8"),  # Runs that started earlier are void.
        # Since the last point.
        ("transitions", "f8"),
        ("clicks", "f8"),
        ("sessions", "f8"),
        ("scored", "f8"),
        ("surprisal", "f8"),
        # In the minute being closed.
        ("new_scored", "f8"),
        ("new_surprisal", "f8"),
        # Fading sums over about `RECENT_CHOICES`.
        ("recent_scored", "f8"),
        ("recent_surprisal", "f8"),
        # What is expected this hour; zeros if unknown.
        ("session_rate", "f8"),
        ("band", "f8", 2),
        ("usual_surprisal", "f8", 2),  # The end of its range that `MORE` and `LESS` lie beyond.
        ("dispersion", "f8"),  # The variance of a sum of surprisals, for each choice in it.
        # The runs of `MORE` and `LESS` surprisal.
        ("drift_start", "i8", 2),
        ("drift_scored", "f8", 2),
        ("drift_excess", "f8", 2),
        ("drift_score", "f8", 2),
        ("known", "?"),
        ("alarm", "?"),  # A run has scored enough since the last review.
        ("shifted", "?"),  # It has an open alert, so an alarm can wait for a regular review.
        ("silent", "?"),
        ("fell_silent", "?"),  # Since the last review.
    ]
)


@kernel
def take_pulse(sites: Records, usual: Usual, graph: Graph, log: Log) -> bool:
    """Add the minute in progress to each site that had traffic in it; say if one alarms."""
    links, pages = usual
    minute, first, size = log.cursor[0]["minute"], log.cursor[0]["first"], log.cursor[0]["rows"]
    active, count = np.empty(size - first, np.int32), 0
    for row in log.rows[first:size]:
        source, target = graph.sources[row["link"]], graph.targets[row["link"]]
        number = graph.site_of[source]
        site, outside = sites[number], graph.outside[number]
        site["transitions"] += row["transitions"]
        if target == outside:
            continue
        if not site["known"] or site["last_click"] != minute:
            if not site["known"]:
                site["known"], site["born"], site["last_point"] = True, minute, minute
            elif (minute - site["last_click"] - 1) * site["session_rate"] >= GAP_SESSIONS:
                site["trusted_from"] = max(site["trusted_from"], minute + SETTLE_MINUTES)
            site["last_click"], site["silent"] = minute, False
            site["new_scored"] = site["new_surprisal"] = 0
            active[count] = number
            count += 1
        site["clicks"] += row["transitions"]
        if source == outside:
            site["sessions"] += row["transitions"]
        elif row["early"] and pages[outside]["early_in"] >= MIN_BASELINE:
            site["new_scored"] += row["early"]
            site["new_surprisal"] += row["early"] * surprisal(
                np.int64(links[row["link"]]["early"]),
                pages[source]["early_out"],
                pages[target]["early_in"],
                pages[outside]["early_in"],
            )

    alarm = False
    for number in active[:count]:
        site = sites[number]
        scored, bits = site["new_scored"], site["new_surprisal"]
        site["scored"] += scored
        site["surprisal"] += bits
        fading = math.exp(-scored / RECENT_CHOICES)
        site["recent_scored"] = site["recent_scored"] * fading + scored
        site["recent_surprisal"] = site["recent_surprisal"] * fading + bits
        for way in (MORE, LESS):
            bound = site["usual_surprisal"][way]
            if site["drift_scored"][way] == 0 or site["drift_start"][way] < site["trusted_from"]:
                site["drift_start"][way] = minute
                site["drift_scored"][way] = site["drift_excess"][way] = 0
            site["drift_scored"][way] += scored
            site["drift_excess"][way] += (bits - bound * scored) * (1 if way == MORE else -1)
            site["drift_score"][way] = 0
            floor = DRIFT_FLOOR * max(bound, 2) * site["drift_scored"][way]
            if bound == 0 or site["drift_excess"][way] <= floor or minute < site["trusted_from"]:
                site["drift_scored"][way] = 0
                continue
            # Discount the most that one visitor could have added.
            sessions = 1 + (minute - site["drift_start"][way]) // SESSION_GAP
            most = EARLY_STEPS * (MAX_SURPRISAL - bound if way == MORE else bound)
            excess = site["drift_excess"][way] - sessions * most
            noise = math.sqrt(site["dispersion"] * site["drift_scored"][way])
            site["drift_score"][way] = excess / noise
            site["alarm"] |= excess / noise >= DRIFT_ALARM
        alarm |= site["alarm"] and not site["shifted"]
    return alarm


@kernel
def plot(sites: Records, recent: Recent, log: Log) -> bool:
    """Write the points that end with the minute in progress; say if a site has fallen silent.

    A site gets a point every few minutes, and every minute in its first hour.
    """
    cursor = log.cursor[0]
    end, size, silence = cursor["minute"] + 1, len(recent.gains), False
    for number in range(len(sites)):
        site = sites[number]
        if end % POINT_MINUTES and end - site["born"] > 60:
            continue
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
        quiet = cursor["minute"] - site["last_click"]
        due = quiet * site["session_rate"]
        if quiet >= SILENCE_MINUTES and due >= SILENCE_SESSIONS and not site["silent"]:
            silence = site["silent"] = site["fell_silent"] = True
    return silence
