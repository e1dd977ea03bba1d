"""How surprising each move is, under the counts of about the past week."""

import math
from typing import NamedTuple, Self

import numpy as np

from navtropy.arrays import Floats, Ids, Ints, Records, grown
from navtropy.counts.layout import Graph
from navtropy.counts.transitions import INFERRED, UNTIMED
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel

UNIT = 64
"""Counts are in whole fractions of a move, so that their sums are the same after a restart."""
UNSCORED = -1.0
_PRIOR = 4 * UNIT
"""A page is taken to have had so many more moves, spread as arrivals are over the site."""
_LEAST_TOTAL = 200 * UNIT


class MoveCounts(NamedTuple):
    by_link: Ints
    departures: Ints
    arrivals: Ints
    """For a site's `(outside)`, the site's total."""

    @classmethod
    def of(cls, by_link: Ints, graph: Graph) -> Self:
        """Entries, exits and reloads are no moves, and their counts are left out."""
        size, sources, targets = len(graph.site_of), graph.sources, graph.targets
        by_link = grown(by_link, len(sources), 1)[: len(sources)]
        outside = graph.outside[graph.site_of[sources]] if size else sources
        by_link = by_link * ((sources != targets) & (sources != outside) & (targets != outside))

        def summed(pages: Ids) -> Ints:
            return np.bincount(pages, by_link, size).astype(np.int64)

        return cls(by_link, summed(sources), summed(targets) + summed(outside))

    def fitting(self, graph: Graph) -> Self:
        links, pages = len(graph.sources), len(graph.site_of)
        return type(self)(
            grown(self.by_link, links), grown(self.departures, pages), grown(self.arrivals, pages)
        )

    def faded(self, graph: Graph) -> Self:
        """Call once a day."""
        return self.of(self.by_link * 6 // 7, graph)


@kernel
def score_moves(
    counts: MoveCounts, outside: Ids, transitions: Records, links: Ids, surprisals: Floats
) -> None:
    """Write the bits of each move, or `UNSCORED`, and then count it."""
    by_link, departures, arrivals = counts
    for at in range(len(links)):
        transition, link = transitions[at], links[at]
        prefetch(by_link, links[min(at + 16, len(links) - 1)])
        source, target, site = (
            transition["source"],
            transition["target"],
            outside[transition["site"]],
        )
        surprisals[at] = UNSCORED
        if transition["flags"] & (INFERRED | UNTIMED) or source in (target, site) or target == site:
            continue
        if arrivals[site] >= _LEAST_TOTAL:
            popularity = (arrivals[target] + UNIT / 2) / (arrivals[site] + UNIT)
            chance = (by_link[link] + _PRIOR * popularity) / (departures[source] + _PRIOR)
            surprisals[at] = -math.log2(chance)
        by_link[link] += UNIT
        departures[source] += UNIT
        arrivals[target] += UNIT
        arrivals[site] += UNIT
