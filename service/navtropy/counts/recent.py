"""Each site's latest transitions, a fixed number of them, and their entropy."""

from typing import NamedTuple, Self

import numpy as np

from navtropy.arrays import Floats, Ids, Ints, grown
from navtropy.counts.layout import Graph
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel

UNIT = 2**30
"""Sums are kept in whole fractions of a bit, so that they never drift."""


class Recent(NamedTuple):
    rings: Ids
    """A row of link ids for each site. Its transition number n is at `n % size`."""
    seen: Ints
    information: Ints
    """Equation 12 times the number of transitions, for each site, in `UNIT`s."""
    by_link: Ids
    by_page: Ids
    gains: Ints
    """How much x·log₂x grows from x to x + 1."""

    @classmethod
    def empty(cls, size: int) -> Self:
        counts = np.arange(size + 1)
        terms = np.rint(counts * np.log2(np.maximum(counts, 1)) * UNIT).astype(np.int64)
        ints, ids = np.zeros(0, np.int64), np.zeros(0, np.int32)
        return cls(np.zeros((0, size), np.int32), ints, ints, ids, ids, np.diff(terms))

    def fitting(self, graph: Graph) -> Self:
        sites = len(graph.outside)
        return type(self)(
            grown(self.rings, sites),
            grown(self.seen, sites),
            grown(self.information, sites),
            grown(self.by_link, len(graph.sources)),
            grown(self.by_page, len(graph.site_of)),
            self.gains,
        )

    def entropies(self) -> Floats:
        """NaN for a site whose window is not full yet."""
        size = len(self.gains)
        return np.where(self.seen >= size, self.information / UNIT / size, np.nan)

    def links(self) -> Ids:
        """Each site's in turn, oldest first."""
        size = len(self.gains)
        runs = [np.zeros(0, np.int32)]
        for ring, seen in zip(self.rings, self.seen.tolist(), strict=True):
            runs += [ring[seen % size : min(seen, size)], ring[: seen % size]]
        return np.concatenate(runs)

    @classmethod
    def holding(cls, links: Ids, size: int, graph: Graph) -> Self:
        recent = cls.empty(size).fitting(graph)
        links = np.array(links, np.int32)
        slide(recent, graph.sources, graph.site_of[graph.sources[links]], links)
        return recent


@kernel
def slide(recent: Recent, sources: Ids, sites: Ids, links: Ids) -> None:
    """Take in transitions, given by site and link; each pushes out its site's oldest."""
    rings, seen, information, by_link, by_page, gains = recent
    size = len(gains)
    for at in range(len(links)):
        site, link = sites[at], links[at]
        slot = seen[site] % size
        soon = links[min(at + 16, len(links) - 1)]
        prefetch(by_link, soon)
        prefetch(sources, soon)
        change = 0
        if seen[site] >= size:
            old, next_old = rings[site, slot], rings[site, min(slot + 16, size - 1)]
            prefetch(by_link, next_old)
            prefetch(sources, next_old)
            by_link[old] -= 1
            by_page[sources[old]] -= 1
            change = gains[by_link[old]] - gains[by_page[sources[old]]]
        information[site] += change + gains[by_page[sources[link]]] - gains[by_link[link]]
        by_link[link] += 1
        by_page[sources[link]] += 1
        rings[site, slot] = link
        seen[site] += 1
