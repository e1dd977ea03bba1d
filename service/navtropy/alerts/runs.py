"""Sequential tests on the links of busy pages.

A *run* is the stretch of minutes over which a share has stayed, on the whole, past a floor well
away from its usual range. It starts afresh whenever it has not: this is Page's CUSUM. Its score
is the G statistic of the counts in that stretch.
"""

import math

import numpy as np

from navtropy.alerts.baseline import WEEK, Usual, fetch_usual, share_range
from navtropy.alerts.watched_pages import FIRST_RISE, NO_LINK, ONWARD, SLOTS, STAYING, WatchedPages
from navtropy.arrays import Ids, Records
from navtropy.counts.layout import Graph
from navtropy.counts.minutes import CHOICES_PER_PAGE, Log
from navtropy.counts.pages import other_page
from navtropy.markov.chain.shifts import g_score
from navtropy.native.kernels import kernel

ALARM = 30.0
"""The score that raises an alert. Chance reaches it once in some ten million tries."""
FALL_FLOOR = 0.67
RISE_ODDS = 1.8
RISE_POINTS = 0.03
LEAVING_FLOOR = 0.92
"""A fall in visitors who go on supports a link's change from here, and alarms from `FALL_FLOOR`."""
UNSETTLED = 2.0
"""How much further a share must move just after traffic has jumped or dropped.

For a while sessions are then younger or older than usual, and the young choose differently.
"""
MIN_MINUTES = 3
MIN_SESSIONS = 7
SESSION_GAP = 30
"""In minutes. One visitor can have one more session for each such stretch of a run."""


@kernel
def _rise_floor(usual: float, odds: float) -> float:
    return odds * usual / (1 + (odds - 1) * usual) + RISE_POINTS * (1 - usual)


@kernel
def admit_rises(watched: WatchedPages, usual: Usual, graph: Graph, rows: Records) -> None:
    """Let links that were chosen often in a minute replace the weakest rise on their page."""
    posts, runs, post_of = watched
    links, pages = usual
    for number, row in enumerate(rows):
        fetch_usual(usual, graph, rows, number)
        at = post_of[graph.sources[row["link"]]] - 1
        if at < 0 or row["choices"] <= RISE_POINTS * posts[at]["choices"]:
            continue
        weakest, least = 0, np.inf
        for slot in range(FIRST_RISE, SLOTS):
            run = runs[at, slot]
            if run["link"] == row["link"]:
                least = np.inf
                break
            lead = run["hits"] - run["expected"] * RISE_ODDS - RISE_POINTS * run["trials"]
            if lead < least:
                weakest, least = slot, lead
        target = graph.targets[row["link"]]
        if least < row["choices"] and target != other_page(graph.outside[graph.site_of[target]]):
            _, high = share_range(links, pages, np.int64(row["link"]), posts[at]["page"])
            if row["choices"] - _rise_floor(high, RISE_ODDS) * posts[at]["choices"] > max(least, 0):
                run = runs[at, weakest]
                run["link"], run["usual"] = row["link"], high
                run["hits"] = run["trials"] = run["expected"] = run["score"] = 0


@kernel
def extend_runs(
    watched: WatchedPages, visited: Ids, usual: Usual, graph: Graph, log: Log, sites: Records
) -> None:
    """Add the minute in progress to the runs, and set `alarm` on sites where a page has changed."""
    posts, runs, _ = watched
    minute, first, size = log.cursor[0]["minute"], log.cursor[0]["first"], log.cursor[0]["rows"]
    rows, row_of, pages = log.rows, log.row_of, usual.pages
    for at in visited:
        post = posts[at]
        site = sites[graph.site_of[post["page"]]]
        if minute < site["trusted_from"]:
            continue
        leaving = fall = rise = fall_share = rise_share = 0.0
        deserted, strictness = False, UNSETTLED if site["unsettled"] else 1.0
        for slot in range(SLOTS if post["choices"] else 1):
            run = runs[at, slot]
            hits = trials = post["choices"]
            if slot == ONWARD:
                trials += post["arrivals"] - post["departures"]
            elif run["link"] == NO_LINK:
                continue
            else:
                found = row_of[run["link"]]
                taken = first <= found < size and rows[found]["link"] == run["link"]
                hits = np.int64(rows[found]["choices"]) if taken else 0
            if run["trials"] == 0 or run["start"] < site["trusted_from"]:
                run["start"] = minute
                run["hits"] = run["trials"] = run["expected"] = 0
                if slot == ONWARD:
                    post["first_crowd"] = post["crowd"]
            run["hits"] += hits
            run["trials"] += trials
            run["expected"] += trials * run["usual"]
            run["score"] = 0

            x, n = np.float64(run["hits"]), np.float64(run["trials"])
            share = min(max(run["expected"] / n, 0.0), 1.0) if n > 0 else 0.0
            floor = share * (LEAVING_FLOOR if slot == ONWARD else FALL_FLOOR) / strictness
            floor = _rise_floor(share, RISE_ODDS * strictness) if slot >= FIRST_RISE else floor
            if n <= 0 or (x <= floor * n if slot >= FIRST_RISE else x >= floor * n):
                run["trials"] = run["hits"] = run["expected"] = 0
                continue

            # Discount what one visitor could have done, and those who may yet go on.
            sessions = 1 + (minute - run["start"]) // SESSION_GAP
            if slot == ONWARD:
                crowd = post["crowd"] * STAYING + post["arrivals"]
                n -= sessions + max(crowd - post["first_crowd"], 0) + math.sqrt(crowd) / 2
                enough = n - x >= MIN_SESSIONS / 2 and x < floor * n
                deserted = n - x >= MIN_SESSIONS and x < FALL_FLOOR * share * n
            elif slot < FIRST_RISE:
                # The choices of a first such session are too few to alarm, and are left in.
                n -= CHOICES_PER_PAGE * (sessions - 1)
                enough = n >= CHOICES_PER_PAGE + MIN_SESSIONS / 2 and x < floor * n
            else:
                x, n = x - sessions, n - sessions
                enough = x >= MIN_SESSIONS and x > floor * n
            if enough and minute + 1 - run["start"] >= MIN_MINUTES:
                score = g_score(x, n, share, float(pages[post["page"]]["choices"][WEEK]))
                run["score"] = score
                if slot == ONWARD:
                    leaving = score
                elif slot < FIRST_RISE and score > fall:
                    fall, fall_share = score, share
                elif slot >= FIRST_RISE and score > rise:
                    rise, rise_share = score, share

        # Visitors who do not take one link take another or leave, so two signs add up. But
        # the more of a page two links take, the more a rise only repeats what a fall says.
        link = max(fall, rise)
        support = max(
            min(leaving, 2 * fall), min(fall, rise) * max(1 - fall_share - rise_share, 0) * 0.7
        )
        post["score"] = max(link + support, leaving if deserted else 0)
        site["alarm"] |= post["score"] >= ALARM
