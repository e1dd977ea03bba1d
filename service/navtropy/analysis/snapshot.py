"""All tables at one moment, from which any thread can take one site's counts.

Making one copies only what ingestion goes on to change. Sorting by site is left to the reader.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from navtropy.arrays import Ids, Ints, Mask
from navtropy.counts.histories import HistoryTable
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable
from navtropy.counts.traits import PageTraits
from navtropy.counts.view import SiteCounts
from navtropy.markov.tables import OUTSIDE_STATE, UNKNOWN, Counts, Histories, UserLinks
from navtropy.sessions.packing import PackedUsers


class BySite:
    """The rows of a table that belong to each site."""

    def __init__(self, site_of_row: Ids, sites: int) -> None:
        self._rows = np.argsort(site_of_row.astype(np.int16), kind="stable")
        self._ends = np.concatenate([[0], np.cumsum(np.bincount(site_of_row, minlength=sites))])

    def __getitem__(self, site: int) -> Ints:
        return self._rows[self._ends[site] : self._ends[site + 1]]


class LinkSnapshot:
    def __init__(self, pages: PageTable, links: LinkTable) -> None:
        self.sites = pages.sites.copy()
        self._names, self._site_of = pages.names, pages.site_of[: len(pages)]
        self._listed = links.by_page["views"] > 0
        self._listed[pages.outside[: len(self.sites)]] = True
        self._sources, self._targets = links.sources, links.targets
        self._counts, self._inferred = links.counts.copy(), links.inferred.copy()

    def pages(self, name: str) -> list[str]:
        """A site's `(outside)`, and then the pages that have been viewed."""
        return [self._names[page] for page in self._pages(self.sites[name]).tolist()]

    def links(self, name: str) -> Counts:
        return self._matrix(self.sites[name], self._counts)

    def inferred(self, name: str) -> Counts:
        """The part of `links` that was not seen, such as returns by the Back button."""
        return self._matrix(self.sites[name], self._inferred)

    def _matrix(self, site: int, counts: Ints) -> Counts:
        rows, size = self._links_by_site[site], len(self._pages(site))
        rows = rows[counts[rows] > 0]
        ends = self._states[self._sources[rows]], self._states[self._targets[rows]]
        return sparse.csr_array((counts[rows], ends), shape=(size, size))

    def _pages(self, site: int) -> Ints:
        pages = self._pages_by_site[site]
        return pages[self._listed[pages]]

    @cached_property
    def _pages_by_site(self) -> BySite:
        return BySite(self._site_of, len(self.sites))

    @cached_property
    def _links_by_site(self) -> BySite:
        return BySite(self._site_of[self._sources], len(self.sites))

    @cached_property
    def _states(self) -> Ids:
        """Each page's number within its site. One more at the end keeps `UNKNOWN` as it is."""
        states = np.full(len(self._site_of) + 1, UNKNOWN, np.int32)
        for site in self.sites.values():
            pages = self._pages(site)
            states[pages] = np.arange(len(pages))
        return states


class Snapshot(LinkSnapshot):
    def __init__(
        self,
        pages: PageTable,
        links: LinkTable,
        histories: HistoryTable,
        users: PackedUsers,
        totals: Ints,
        traits: PageTraits,
    ) -> None:
        """`users` may be a sample; `totals` says how many each site has."""
        super().__init__(pages, links)
        self._trails, self._trail_counts = histories.trails, histories.counts.copy()
        self._users, self._user_totals = users, totals
        self._traits = traits

    def site(self, name: str) -> SiteCounts:
        site = self.sites[name]
        rows, links = self._histories_by_site[site], self.links(name)
        if not self._counts[self._links_by_site[site]].all():
            rows = rows[self._still_counted(self._trails[rows], links)]
        trails, counts = self._states[self._trails[rows]], self._trail_counts[rows]
        users = self._users.select(self._users_by_site[site])
        return SiteCounts(
            name=name,
            pages=self.pages(name),
            links=links,
            inferred=self.inferred(name),
            histories=Histories(trails[:, 1:], trails[:, 0], counts[:, 0], counts[:, 1]),
            users=_on_pages(users.links(self._states)),
            user_keys=users.keys,
            user_total=int(self._user_totals[site]),
            traits=self._traits[self._pages(site)],
        )

    def _still_counted(self, trails: Ids, links: Counts) -> Mask:
        """Corrections reach the links only, so a history may hold a step that was taken back."""
        states, counted = self._states[trails], np.ones(len(trails), np.bool_)
        for later, earlier, known in zip(states.T, states.T[1:], trails.T[1:], strict=False):
            steps = np.flatnonzero((known != UNKNOWN) & (later | earlier != OUTSIDE_STATE))
            listed = (earlier[steps] != UNKNOWN) & (later[steps] != UNKNOWN)
            if len(steps):
                counted[steps] &= listed & (links[earlier[steps], later[steps]] > 0)
        return counted

    @cached_property
    def _histories_by_site(self) -> BySite:
        return BySite(self._site_of[self._trails[:, 0]], len(self.sites))

    @cached_property
    def _users_by_site(self) -> BySite:
        return BySite(self._users.users["site"], len(self.sites))


def _on_pages(users: UserLinks) -> UserLinks:
    """Without the steps to what turned out to be no page. A step from there is like an entry."""
    kept = users.targets != UNKNOWN
    if kept.all() and (users.sources != UNKNOWN).all():
        return users
    offsets = np.append(0, np.cumsum(kept))[users.offsets]
    sources = np.maximum(users.sources[kept], OUTSIDE_STATE)
    return UserLinks(offsets, sources, users.targets[kept], users.counts[kept])
