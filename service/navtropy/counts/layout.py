"""What the ids in the time tables stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from navtropy.arrays import Ids, Records
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable


class Graph(NamedTuple):
    """The two pages of each link, the site of each page, and each site's `(outside)`."""

    sources: Ids
    targets: Ids
    site_of: Ids
    outside: Ids


@dataclass(frozen=True)
class Layout:
    """The tables behind it only grow, or are replaced, so any thread may keep and read one."""

    graph: Graph
    names: Sequence[str]
    site_names: Sequence[str]

    @classmethod
    def of(cls, pages: PageTable, links: LinkTable) -> Self:
        sites = len(pages.site_names)
        graph = Graph(
            _strided(links.sources),
            _strided(links.targets),
            pages.site_of[: len(pages.names)],
            pages.outside[:sites],
        )
        return cls(graph, pages.names, pages.site_names)

    def of_site(self, rows: Records, site: int) -> Records:
        """Those of some rows whose `link` is on this site."""
        return rows.compress(self.graph.site_of[self.graph.sources[rows["link"]]] == site)


def _strided(ids: Ids) -> Ids:
    """numba takes fewer than two strided ids for another type, and would compile it all again."""
    return ids if len(ids) > 1 else np.resize(ids, 4)[::2]
