"""The pages that are busy enough to watch, and the links that are watched on each.

Each such *post* has a run for a fall in visitors who go on at all, one for a fall in each of its
most chosen links, and a few that go to whichever links are furthest above their usual share.
"""

from typing import NamedTuple, Self

import numpy as np

from navtropy.alerts.baseline import WEEK, Usual, share_range
from navtropy.arrays import Floats, Ids, Records, grown
from navtropy.counts.layout import Graph
from navtropy.counts.pages import other_page
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import allocating_kernel, kernel

MIN_SHARE = 0.03
"""Rarer links are not watched for a fall."""
MIN_CHOICES = 50
"""A page is watched if the baseline's week holds so many choices on it."""
MAX_POSTS = 50_000
MAX_SHARE, MAX_ONWARD = 0.85, 0.97
"""Near certainty would let a handful of visitors outweigh all the rest."""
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


class WatchedPages(NamedTuple):
    """The watched pages, each with its row of runs."""

    posts: Records
    runs: Records
    post_of: Ids
    """By page: one more than its place in `posts`, or 0."""

    @classmethod
    def holding(cls, posts: Records, runs: Records, graph: Graph) -> Self:
        post_of = np.zeros(len(graph.site_of), np.int32)
        post_of[posts["page"]] = np.arange(1, len(posts) + 1)
        return cls(posts, runs, post_of)

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, POST), np.zeros((0, SLOTS), RUN), np.zeros(0, np.int32))

    def fitting(self, graph: Graph) -> Self:
        return type(self)(self.posts, self.runs, grown(self.post_of, len(graph.site_of)))

    def renewed(self, usual: Usual, graph: Graph) -> Self:
        """Choose pages and links by a new baseline, and carry on the runs of those that stay."""
        choices = usual.pages["choices"][: len(graph.site_of), WEEK]
        busy = choices >= MIN_CHOICES
        # What `(other)` holds depends on the page limit more than on visitors.
        busy[other_page(graph.outside)] = False
        pages = np.flatnonzero(busy)
        if not len(pages) and not len(self.posts):
            return self
        if len(pages) > MAX_POSTS:
            pages = np.sort(pages[np.argsort(-choices[pages], kind="stable")[:MAX_POSTS]])
        posts, runs = np.zeros(len(pages), POST), np.zeros((len(pages), SLOTS), RUN)
        posts["page"], runs["link"] = pages, NO_LINK
        renewed = self.holding(posts, runs, graph)
        fewest = np.full(len(choices), np.inf)
        fewest[pages] = MIN_SHARE * choices[pages]
        _choose_falls(renewed, _common_links(usual, graph, fewest), usual, graph)
        _carry_on(self, renewed, usual)
        return renewed


@allocating_kernel
def _common_links(usual: Usual, graph: Graph, fewest: Floats) -> Ids:
    """Those that the week has seen chosen at least so often, by page."""
    common, count = np.empty(len(graph.sources), np.int32), 0
    for link in range(len(graph.sources)):
        common[count] = link
        count += usual.links[link]["choices"][WEEK] >= fewest[graph.sources[link]]
    return common[:count]


@kernel
def _choose_falls(new: WatchedPages, common: Ids, usual: Usual, graph: Graph) -> None:
    links, pages = usual
    runs = new.runs
    for number, link in enumerate(common):
        prefetch(graph.sources, common[min(number + 16, len(common) - 1)])
        soon = common[min(number + 8, len(common) - 1)]
        prefetch(links, soon)
        prefetch(pages, graph.sources[soon])
        _fetch_runs(runs, new.post_of[graph.sources[soon]] - 1)
        page = np.int64(graph.sources[link])
        if graph.targets[link] != other_page(graph.outside[graph.site_of[page]]):
            at, least = new.post_of[page] - 1, FIRST_FALL
            for slot in range(FIRST_FALL, FIRST_RISE):
                if runs[at, slot]["usual"] < runs[at, least]["usual"]:
                    least = slot
            low, _ = share_range(links, pages, np.int64(link), page)
            if low > max(runs[at, least]["usual"], MIN_SHARE):
                runs[at, least]["link"], runs[at, least]["usual"] = link, min(low, MAX_SHARE)


@kernel
def _carry_on(old: WatchedPages, new: WatchedPages, usual: Usual) -> None:
    links, pages = usual
    runs, old_runs = new.runs, old.runs
    for at in range(len(runs)):
        prefetch(pages, new.posts[min(at + 4, len(runs) - 1)]["page"])
        page = new.posts[at]["page"]
        was = old.post_of[page] - 1
        if was >= 0:
            new.posts[at], runs[at, ONWARD] = old.posts[was], old_runs[was, ONWARD]
            for slot in range(FIRST_FALL, SLOTS):
                run = old_runs[was, slot]
                if run["trials"] and slot >= FIRST_RISE:
                    _, run["usual"] = share_range(links, pages, np.int64(run["link"]), page)
                    runs[at, slot] = run
                elif run["trials"]:
                    for place in range(FIRST_FALL, FIRST_RISE):
                        if runs[at, place]["link"] == run["link"]:
                            run["usual"] = runs[at, place]["usual"]
                            runs[at, place] = run
        low, _ = share_range(links, pages, np.int64(NO_LINK), page)
        runs[at, ONWARD]["usual"] = min(low, MAX_ONWARD)


@kernel
def _fetch_runs(runs: Records, at: int) -> None:
    for slot in range(0, SLOTS, 2):
        prefetch(runs[at], slot)


@allocating_kernel
def count_visits(watched: WatchedPages, graph: Graph, rows: Records, minute: int) -> Ids:
    """Sum a minute's rows by page, and return the places of the posts that were visited."""
    posts, runs, post_of = watched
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
                _fetch_runs(runs, at)
                visited[count] = at
                count += 1
        if post_of[source]:
            posts[post_of[source] - 1]["choices"] += row["choices"]
            posts[post_of[source] - 1]["departures"] += row["transitions"]
        if post_of[target]:
            posts[post_of[target] - 1]["arrivals"] += row["transitions"]
    return visited[:count]
