"""The one policy for which pages stay, and which are counted as `(other)`.

The most viewed pages get in first. At a limit, those that are cold or were hardly viewed make room
for new ones, so that no scan can keep real pages or sites out.
"""

import numpy as np

from navtropy.arrays import Ids, Ints, Mask, Records, grown
from navtropy.clicks.batch import OTHER
from navtropy.clicks.dictionary import PageDictionary
from navtropy.counts.links import PAGE_TOTALS, LinkTable
from navtropy.counts.pages import PageTable, other_page
from navtropy.native.index import ABSENT
from navtropy.times import DAY, MINUTE, NEVER

_COLD_AFTER = DAY
_FREED = 0.25  # Of a limit. Renumbering rewrites every table, so it has to be rare.
_WORTHWHILE = 0.05
_HARDLY = 2  # Views of a page, or sessions of a site.
_EXTRA_SITES = 10_000


def admit(pages: PageTable, offered: PageDictionary, views: Ints) -> Ids:
    """The table's number for each offered page that has `views`."""
    viewed = np.flatnonzero(views)
    numbers = np.zeros(len(views), np.int32)
    numbers[viewed] = pages.numbers(offered.keys[viewed])
    new = viewed[numbers[viewed] == ABSENT]
    new = new[np.lexsort((offered.keys[new], -views[new]))]
    numbers[new] = pages.admit(offered.keys[new], [offered.names[at] for at in new.tolist()])
    return numbers


class PageUsage:
    """Views of each page, for a table with no `LinkTable` beside it. They are not saved.

    After a restart every page counts as being in use.
    """

    def __init__(self, pages: PageTable, clock: int) -> None:
        self._pages = pages
        self._by_page = np.zeros(len(pages), PAGE_TOTALS)
        self._by_page["last_viewed"] = clock
        self._by_page["views"] = self._by_page["departures"] = _HARDLY + 1

    @property
    def by_page(self) -> Records:
        self._by_page = grown(self._by_page, len(self._pages))
        return self._by_page[: len(self._pages)]

    def add(self, transitions: Records) -> None:
        np.add.at(self.by_page["views"], transitions["target"], 1)
        np.add.at(self.by_page["departures"], transitions["source"], 1)
        self.by_page["last_viewed"][transitions["target"]] = transitions["time"]

    def renumber(self, pages: Ids) -> None:
        old, self._by_page = self._by_page[: len(pages)], np.zeros(len(self._pages), PAGE_TOTALS)
        self._by_page[pages[: len(old)]] = old


class Retention:
    def __init__(self, pages: PageTable, usage: LinkTable | PageUsage, max_links: int) -> None:
        self._pages, self._usage, self._max_links = pages, usage, max_links
        self._failed_at = NEVER

    def make_room(self, clock: int) -> tuple[Ids, Ids] | None:
        """Drop pages and sites if a limit calls for it. Returns what `PageTable.keep` does."""
        pages, links = self._pages, self._usage if isinstance(self._usage, LinkTable) else None
        too_many = links if links is not None and len(links) > self._max_links else None
        full = pages.room <= 0 or pages.site_room <= 0
        numbers = None
        if (
            too_many is not None
            or pages.site_room < 0
            or (full and abs(clock - self._failed_at) > MINUTE)
        ):
            if (wanted := self._pages_to_keep(clock, too_many)) is None:
                self._failed_at = clock
            else:
                pages.extra_sites = 0
                numbers = pages.keep(wanted)
        # One batch may bring a scan's hosts and a real site, and only its clicks tell them apart.
        pages.extra_sites = _EXTRA_SITES * (pages.site_room > 0 and _is_large(pages.site_limit))
        return numbers

    def _pages_to_keep(self, clock: int, too_many: LinkTable | None) -> Ints | None:
        """The most viewed first, or None if none can go."""
        pages, usage, sites = self._pages, self._usage.by_page, len(self._pages.site_names)
        site_of, outside = pages.site_of[: len(pages)], pages.outside[:sites]
        warm = usage["last_viewed"] >= clock - _COLD_AFTER
        most_viewed = np.lexsort((-usage["last_viewed"], -usage["views"]))
        # Cold pages go first, or those of the past would keep today's out for good.
        worthiest = most_viewed[np.argsort(~warm[most_viewed], kind="stable")]
        kept = np.ones(len(pages), np.bool_)

        if pages.room <= 0:
            spare = ~warm | (usage["views"] <= _HARDLY) & _is_large(pages.page_limit)
            spare[outside] = spare[other_page(outside)] = False
            kept[_to_free(worthiest[spare[worthiest]], pages.page_limit, 0)] = False
        if too_many is not None:
            # A link stays as long as both of its pages do.
            place = np.argsort(worthiest)
            place[outside] = 0
            places = np.maximum(place[too_many.sources], place[too_many.targets])
            kept &= place < np.quantile(places, (1 - _FREED) * self._max_links / len(too_many))
        kept[outside] = True
        if pages.site_room <= 0:
            kept &= ~np.isin(site_of, self._sites_to_free(warm))
        return None if kept.all() else most_viewed[kept[most_viewed]]

    def _sites_to_free(self, warm_pages: Mask) -> Ints:
        pages, usage, sites = self._pages, self._usage.by_page, len(self._pages.site_names)
        site_of, excess = pages.site_of[: len(pages)], -pages.site_room
        sessions = usage["departures"][pages.outside[:sites]]
        clicks = np.bincount(site_of, usage["views"], sites) - usage["views"][pages.outside[:sites]]
        cold = np.bincount(site_of[warm_pages], minlength=sites) == 0
        worthiest = np.lexsort((-np.arange(sites), -clicks, -sessions, cold))
        worthiest = worthiest[worthiest != pages.sites.get(OTHER, ABSENT)]
        spare = worthiest[(cold | (sessions <= _HARDLY) & _is_large(pages.site_limit))[worthiest]]
        freed = _to_free(spare, pages.site_limit, excess)
        return freed if len(freed) >= excess else worthiest[-excess:]


def _is_large(limit: int) -> bool:
    """In a tiny table, a newcomer would be dropped before it had the time to be used."""
    return limit >= 100


def _to_free(spare: Ints, limit: int, excess: int) -> Ints:
    """The last of the spare ones, if there are enough to be worth renumbering for."""
    if len(spare) < _WORTHWHILE * limit:
        return spare[:0]
    return spare[-excess - max(int(_FREED * limit), 1) :]
