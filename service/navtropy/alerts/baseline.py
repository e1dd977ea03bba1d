"""What visitors usually choose: sums of past hours, kept up to date by adding and removing hours.

There are several *references*, such as the past week and this hour on other days. A share is
normal anywhere between the lowest and the highest that they give it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from navtropy.arrays import Floats, Ints, Mask, Records, grown
from navtropy.counts.buckets import Hour
from navtropy.counts.layout import Graph
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel

WEEK = 0
REFERENCES = 7
LAG = 2
"""An hour is learned this many hours after it starts, once it is known to hold no incident."""
PRIOR_DECISIONS = 40
"""A reference counts as if it had also seen so many decisions like those of the whole week."""
PRIOR_CHOICES = 4
MAX_SURPRISAL = 12.0

LINK = np.dtype([("choices", "u4", REFERENCES), ("early", "u4")])
PAGE = np.dtype(
    [
        ("choices", "i8", REFERENCES),
        ("left", "i8", REFERENCES),  # Arrivals less departures to other pages.
        ("early_out", "i8"),
        ("early_in", "i8"),  # For `(outside)`, the site's total.
    ]
)

Skipped = Mapping[int, frozenset[int]]
"""For some hours, the sites that must not be learned from."""
Lesson = tuple[Hour, frozenset[int]]


class Usual(NamedTuple):
    links: Records
    pages: Records


def reference_hours(now: int) -> list[list[int]]:
    # By placing the three times of day by remainder, only one of them changes each hour.
    times_of_day = sorted((now - 1, now, now + 1), key=lambda hour: hour % 3)
    return [
        list(range(now - LAG - 167, now - LAG + 1)),
        list(range(now - LAG - 23, now - LAG + 1)),
        list(range(now - LAG - 2, now - LAG + 1)),
        *([hour - 24 * day for day in range(1, 8)] for hour in times_of_day),
        [hour - 168 * week for hour in times_of_day for week in (1, 2)],
    ]


class Baseline:
    def __init__(self) -> None:
        self.usual = Usual(np.zeros(0, LINK), np.zeros(0, PAGE))
        self._lessons: list[set[Lesson]] = [set() for _ in range(REFERENCES)]

    def fit(self, graph: Graph) -> None:
        links, pages = self.usual
        self.usual = Usual(grown(links, len(graph.sources)), grown(pages, len(graph.site_of)))

    def update(self, now: int, hours: Mapping[int, Hour], skipped: Skipped, graph: Graph) -> None:
        signs: dict[Lesson, Ints] = defaultdict(lambda: np.zeros(REFERENCES, np.int64))
        for reference, numbers in enumerate(reference_hours(now)):
            held, wanted = self._lessons[reference], set(_lessons(numbers, hours, skipped))
            for lesson in held ^ wanted:
                signs[lesson][reference] = 1 if lesson in wanted else -1
            self._lessons[reference] = wanted
        for (hour, sites), sign in signs.items():
            _learn(self.usual, graph, hour.totals, _mask(sites, graph), sign)

    def surprisal_range(
        self, now: int, hours: Mapping[int, Hour], skipped: Skipped, graph: Graph
    ) -> tuple[Floats, Floats]:
        """For each site, the mean surprisal to expect at this time of day; NaN if unknown."""
        near = (now - 25, now - 24, now - 23)
        groups = [[number, number - 24] for number in near] + [[now - 168]]
        sums = np.zeros((len(groups), 2, len(graph.outside)))
        for group, numbers in enumerate(groups):
            for hour, sites in _lessons(numbers, hours, skipped):
                _replay(self.usual, graph, hour.totals, _mask(sites, graph), sums[group])
        bits, choices = sums[:, 0], sums[:, 1]
        with np.errstate(invalid="ignore"):
            pooled = bits.sum(axis=0) / choices.sum(axis=0)
        means = (bits + PRIOR_DECISIONS * pooled) / (choices + PRIOR_DECISIONS)
        return means.min(axis=0), means.max(axis=0)


def _lessons(numbers: list[int], hours: Mapping[int, Hour], skipped: Skipped) -> list[Lesson]:
    nobody: frozenset[int] = frozenset()
    return [(hours[number], skipped.get(number, nobody)) for number in numbers if number in hours]


def _mask(sites: frozenset[int], graph: Graph) -> Mask:
    mask = np.zeros(len(graph.outside), np.bool_)
    if sites:
        mask[list(sites)] = True
    return mask


@kernel
def fetch_usual(usual: Usual, graph: Graph, rows: Records, at: int) -> None:
    """In a loop over rows, start to load what later ones need."""
    soon, later = rows[min(at + 8, len(rows) - 1)], rows[min(at + 16, len(rows) - 1)]
    prefetch(graph.sources, later["link"])
    prefetch(usual.links, later["link"])
    prefetch(usual.pages, graph.sources[soon["link"]])
    prefetch(usual.pages, graph.targets[soon["link"]])


@kernel
def _learn(usual: Usual, graph: Graph, rows: Records, skipped: Mask, signs: Ints) -> None:
    """Add an hour to each reference whose sign is 1, and take it from those with -1."""
    links, pages = usual
    for at, row in enumerate(rows):
        fetch_usual(usual, graph, rows, at)
        source, target = graph.sources[row["link"]], graph.targets[row["link"]]
        site = graph.site_of[source]
        if skipped[site] or target == graph.outside[site]:
            continue
        for reference in range(REFERENCES):
            sign = signs[reference]
            if sign:
                links[row["link"]]["choices"][reference] += sign * row["choices"]
                pages[source]["choices"][reference] += sign * row["choices"]
                pages[source]["left"][reference] -= sign * row["transitions"]
                pages[target]["left"][reference] += sign * row["transitions"]
        early = signs[WEEK] * row["early"]
        if early:
            links[row["link"]]["early"] += early
            pages[source]["early_out"] += early
            pages[target]["early_in"] += early
            pages[graph.outside[site]]["early_in"] += early


@kernel
def surprisal(taken: np.int64, departures: int, arrivals: int, total: int) -> float:
    """The bits in an early choice, given the week's counts for its link, its pages and its site."""
    popularity = (arrivals + 0.5) / (total + 1)
    chance = (taken + PRIOR_CHOICES * popularity) / (departures + PRIOR_CHOICES)
    return min(-math.log2(chance), MAX_SURPRISAL)


@kernel
def _replay(usual: Usual, graph: Graph, rows: Records, skipped: Mask, sums: Floats) -> None:
    """Score choices that the baseline has learned as if each were new, by leaving it out."""
    links, pages = usual
    for at, row in enumerate(rows):
        fetch_usual(usual, graph, rows, at)
        if not row["early"]:
            continue
        source, target = graph.sources[row["link"]], graph.targets[row["link"]]
        site = graph.site_of[source]
        if not skipped[site]:
            bits = surprisal(
                np.int64(links[row["link"]]["early"]) - 1,
                pages[source]["early_out"] - 1,
                pages[target]["early_in"] - 1,
                pages[graph.outside[site]]["early_in"] - 1,
            )
            sums[0, site] += bits * row["early"]
            sums[1, site] += row["early"]


@kernel
def share_range(
    links: Records, pages: Records, link: np.int64, page: np.int64
) -> tuple[float, float]:
    """The lowest and highest usual share of a link among the choices on its page.

    With no link (-1), the share of the page's decisions that are choices and not to leave.
    """
    low, high, week = 1.0, 0.0, 0.0
    for reference in range(REFERENCES):
        hits = trials = pages[page]["choices"][reference]
        if link < 0:
            trials += max(pages[page]["left"][reference], 0)
        else:
            hits = np.int64(links[link]["choices"][reference])
        if reference == WEEK:
            week = hits / max(trials, 1)
        share = (hits + PRIOR_DECISIONS * week) / (trials + PRIOR_DECISIONS)
        low, high = min(low, share), max(high, share)
    return low, high
