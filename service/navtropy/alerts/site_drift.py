"""Each site as a whole, minute by minute: its surprisal, its silences and its chart."""

import math

import numpy as np

from navtropy.alerts.baseline import MAX_SURPRISAL, Usual, surprisal
from navtropy.alerts.runs import MIN_MINUTES, SESSION_GAP, UNSETTLED
from navtropy.arrays import Records
from navtropy.counts.layout import Graph
from navtropy.counts.minutes import EARLY_STEPS, Log
from navtropy.counts.recent import UNIT, Recent
from navtropy.native.kernels import allocating_kernel, kernel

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
QUICK_MINUTES, SLOW_MINUTES = 2, 15
JUMP = 1.6
SILENCE_SESSIONS = 40
SILENCE_MINUTES = 10

MORE, LESS = 0, 1

SITE = np.dtype(
    [
        ("born", "i8"),  # All times are minutes since the epoch.
        ("last_click", "i8"),
        ("last_point", "i8"),
        ("trusted_from", "i8"),  # Runs that started earlier are void.
        ("overdue", "f8"),  # Sessions that should have started since the last click.
        # Since the last point.
        ("transitions", "f8"),
        ("clicks", "f8"),
        ("sessions", "f8"),
        ("scored", "f8"),
        ("surprisal", "f8"),
        # In the minute being closed.
        ("new_sessions", "f8"),
        ("new_scored", "f8"),
        ("new_surprisal", "f8"),
        # Fading sums over about `RECENT_CHOICES`.
        ("recent_scored", "f8"),
        ("recent_surprisal", "f8"),
        # Sessions a minute, fading over `QUICK_MINUTES` and `SLOW_MINUTES`.
        ("quick_rate", "f8"),
        ("slow_rate", "f8"),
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
        ("unsettled", "?"),  # Its traffic has just jumped or dropped.
        ("silent", "?"),
        ("fell_silent", "?"),  # Since the last review.
    ]
)


@allocating_kernel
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
            idle = max(minute - max(site["last_click"], site["born"]), 0)
            site["quick_rate"] *= (1 - 1 / QUICK_MINUTES) ** idle
            site["slow_rate"] *= (1 - 1 / SLOW_MINUTES) ** idle
            site["last_click"], site["silent"], site["overdue"] = minute, False, 0
            site["new_sessions"] = site["new_scored"] = site["new_surprisal"] = 0
            active[count] = number
            count += 1
        site["clicks"] += row["transitions"]
        if source == outside:
            site["new_sessions"] += row["transitions"]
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
        site["sessions"] += site["new_sessions"]
        site["quick_rate"] += site["new_sessions"] / QUICK_MINUTES
        site["slow_rate"] += site["new_sessions"] / SLOW_MINUTES
        low = min(site["quick_rate"], site["slow_rate"])
        high = max(site["quick_rate"], site["slow_rate"])
        site["unsettled"] = high > JUMP * low and high - low > 2 * math.sqrt(site["slow_rate"])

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
            floor *= UNSETTLED if site["unsettled"] else 1
            if bound == 0 or site["drift_excess"][way] <= floor or minute < site["trusted_from"]:
                site["drift_scored"][way] = 0
                continue
            if minute + 1 - site["drift_start"][way] < MIN_MINUTES:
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
        site["overdue"] += min(quiet, POINT_MINUTES) * site["session_rate"]
        if quiet >= SILENCE_MINUTES and site["overdue"] >= SILENCE_SESSIONS and not site["silent"]:
            silence = site["silent"] = site["fell_silent"] = True
    return silence
