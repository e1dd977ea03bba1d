"""Sequential tests on the links of busy pages.

A *run* is the stretch of minutes over which a share has stayed, on the whole, past a floor well
away from its usual range. It starts afresh whenever it has not: this is Page's CUSUM. Its score
is the G statistic of the counts in that stretch.

Each watched page has a run for a fall in visitors who go on at all, one for a fall in each of its
most chosen links, and a few that go to whichever links are furthest above their usual share.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from navtropy.alerts.baseline import WEEK, Usual, share_range
from navtropy.arrays import Ids, Records, kernel
from navtropy.counts.layout import Graph, with_room
from navtropy.counts.minutes import CHOICES_PER_PAGE, Log
from navtropy.markov.shifts import g_score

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
MIN_SHARE = 0.03
"""Rarer links are not watched for a fall."""
MIN_CHOICES = 50
"""A page is watched if the baseline's week holds so many choices on it."""
MAX_POSTS = 20_000
SESSION_GAP = 30
"""In minutes. One visitor can have one more session for each such stretch of a run."""
STAYING = 0.72
"""The share of a page's visitors who are taken to be there still a minute later."""

ONWARD, FIRST_FALL, FIRST_RISE, SLOTS = 0, 1, 9, 14
NO_LINK = -1

POST = np.dtype(
    [
        ("minute", "i8"),  # Of the counts below.
        ("page", "i8"),
        ("choices", "i8"),
        ("departures", "i8"),
        ("arrivals", "i8"),
        ("score", "f8"),
        ("crowd", "f8"),  # Earlier arrivals who may still be on the page,
        ("first_crowd", "f8"),  # and as many at the start of the `ONWARD` run.
    ]
)
RUN = np.dtype(
    [
        ("start", "i8"),
        ("link", "i4"),
        ("usual", "f4"),  # The end of the usual range that it is tested against.
        ("hits", "f4"),
        ("trials", "f4"),
        ("expected", "f4"),  # Hits at the usual share, which changes by the hour.
        ("score", "f4"),
    ]
)


class Posts(NamedTuple):
    """The watched pages, each with its row of runs."""

    posts: Records
    runs: Records
    post_of: Ids
    """By page: one more than its place in `posts`, or 0."""

    @classmethod
    def holding(cls, posts: Records, runs: Records, graph: Graph) -> Self:
        post_of = np.zeros(len(graph.site_of), np.int32)
        post_of[posts["page"]] = np.arange(1, len(posts) + 1)
        return cls(posts.copy(), runs.copy(), post_of)

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, POST), np.zeros((0, SLOTS), RUN), np.zeros(0, np.int32))

    def fitting(self, graph: Graph) -> Self:
        return type(self)(self.posts, self.runs, with_room(self.post_of, len(graph.site_of)))

    def renewed(self, usual: Usual, graph: Graph) -> Self:
        """Choose pages and links by a new baseline, and carry on the runs of those that stay."""
        choices = usual.pages["choices"][: len(graph.site_of), WEEK]
        busy = choices >= MIN_CHOICES
        # What `(other)` holds depends on the page limit more than on visitors.
        busy[graph.outside + 1] = False
        pages = np.flatnonzero(busy)
        if len(pages) > MAX_POSTS:
            pages = np.sort(pages[np.argsort(-choices[pages], kind="stable")[:MAX_POSTS]])
        posts, runs = np.zeros(len(pages), POST), np.zeros((len(pages), SLOTS), RUN)
        posts["page"], runs["link"] = pages, NO_LINK
        renewed = self.holding(posts, runs, graph)
        _renew(self, renewed, usual, graph)
        return renewed


@kernel
def _renew(old: Posts, new: Posts, usual: Usual, graph: Graph) -> None:
    links, pages = usual
    sources = graph.sources
    for link in range(len(sources)):
        taken = links[link]["choices"][WEEK]
        if taken < MIN_CHOICES * MIN_SHARE or not new.post_of[sources[link]]:
            continue
        other = graph.outside[graph.site_of[sources[link]]] + 1
        common = taken >= MIN_SHARE * pages[sources[link]]["choices"][WEEK]
        if common and graph.targets[link] != other:
            at, least = new.post_of[sources[link]] - 1, FIRST_FALL
            for slot in range(FIRST_FALL, FIRST_RISE):
                if new.runs[at, slot]["usual"] < new.runs[at, least]["usual"]:
                    least = slot
            low, _ = share_range(links, pages, link, np.int64(sources[link]))
            if low > max(new.runs[at, least]["usual"], MIN_SHARE):
                new.runs[at, least]["link"], new.runs[at, least]["usual"] = link, low
    for at in range(len(new.posts)):
        page = new.posts[at]["page"]
        was = old.post_of[page] - 1
        if was >= 0:
            new.posts[at] = old.posts[was]
        for slot in range(SLOTS):
            if was >= 0 and FIRST_FALL <= slot < FIRST_RISE:
                for other in range(FIRST_FALL, FIRST_RISE):
                    if old.runs[was, other]["link"] == new.runs[at, slot]["link"]:
                        new.runs[at, slot] = old.runs[was, other]
            elif was >= 0:
                new.runs[at, slot] = old.runs[was, slot]
            low, high = share_range(links, pages, np.int64(new.runs[at, slot]["link"]), page)
            # Near certainty would let a handful of visitors outweigh all the rest.
            low = min(low, 0.97 if slot == ONWARD else 0.85)
            new.runs[at, slot]["usual"] = high if slot >= FIRST_RISE else low


@kernel
def _rise_floor(usual: float, odds: float) -> float:
    return odds * usual / (1 + (odds - 1) * usual) + RISE_POINTS * (1 - usual)


@kernel
def count_visits(watched: Posts, graph: Graph, rows: Records, minute: int) -> Ids:
    """Sum a minute's rows by page, and return the places of the posts that were visited."""
    posts, _, post_of = watched
    visited, count = np.empty(2 * len(rows), np.int32), 0
    for row in rows:
        source, target = graph.sources[row["link"]], graph.targets[row["link"]]
        if target == graph.outside[graph.site_of[target]]:
            continue
        for at in (post_of[source] - 1, post_of[target] - 1):
            if at >= 0 and posts[at]["minute"] != minute:
                post = posts[at]
                post["crowd"] = post["crowd"] * STAYING + post["arrivals"]
                if post["minute"] < minute - 1:
                    post["crowd"] *= STAYING ** (minute - 1 - post["minute"])
                post["minute"] = minute
                post["choices"] = post["departures"] = post["arrivals"] = 0
                visited[count] = at
                count += 1
        if post_of[source]:
            posts[post_of[source] - 1]["choices"] += row["choices"]
            posts[post_of[source] - 1]["departures"] += row["transitions"]
        if post_of[target]:
            posts[post_of[target] - 1]["arrivals"] += row["transitions"]
    return visited[:count]


@kernel
def admit_rises(watched: Posts, usual: Usual, graph: Graph, rows: Records) -> None:
    """Let links that were chosen often in a minute replace the weakest rise on their page."""
    posts, runs, post_of = watched
    links, pages = usual
    for row in rows:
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
        if least < row["choices"] and target != graph.outside[graph.site_of[target]] + 1:
            _, high = share_range(links, pages, np.int64(row["link"]), posts[at]["page"])
            if row["choices"] - _rise_floor(high, RISE_ODDS) * posts[at]["choices"] > max(least, 0):
                run = runs[at, weakest]
                run["link"], run["usual"] = row["link"], high
                run["hits"] = run["trials"] = run["expected"] = run["score"] = 0


@kernel
def extend_runs(
    watched: Posts, visited: Ids, usual: Usual, graph: Graph, log: Log, sites: Records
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
        leaving = fall = rise = 0.0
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
                enough = n >= CHOICES_PER_PAGE * sessions + MIN_SESSIONS / 2
            else:
                x, n = x - sessions, n - sessions
                enough = x >= MIN_SESSIONS and x > floor * n
            if enough and minute + 1 - run["start"] >= MIN_MINUTES:
                score = g_score(x, n, share, float(pages[post["page"]]["choices"][WEEK]))
                run["score"] = score
                if slot == ONWARD:
                    leaving = score
                elif slot < FIRST_RISE:
                    fall = max(fall, score)
                else:
                    rise = max(rise, score)

        # Visitors who do not take one link take another or leave, so two signs add up. The
        # second counts for less than it scores, since the two are far from independent.
        link = max(fall, rise)
        support = max(min(leaving, 2 * fall), min(fall, rise) / 2)
        post["score"] = max(link + support, leaving if deserted else 0)
        site["alarm"] |= post["score"] >= ALARM
