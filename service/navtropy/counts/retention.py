"""The one policy for which pages stay, and which are counted as `(other)`.

The most viewed pages get in first. At a limit, cold pages make room for new ones.
"""

import numpy as np

from navtropy.arrays import Ids, Ints, Records, grown
from navtropy.clicks.dictionary import PageDictionary
from navtropy.counts.links import PAGE_TOTALS, LinkTable
from navtropy.counts.pages import PageTable
from navtropy.native.index import ABSENT
from navtropy.times import DAY, HOUR, NEVER

_COLD_AFTER = DAY
_FREED = 0.25  # Of a limit. Renumbering rewrites every table, so it has to be rare.
_WORTHWHILE = 0.05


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
    """Views of each page, for a table with no `LinkTable` beside it. They are not saved."""

    def __init__(self, pages: PageTable, clock: int) -> None:
        self._pages = pages
        self._by_page = np.zeros(len(pages), PAGE_TOTALS)
        self._by_page["last_viewed"] = clock

    @property
    def by_page(self) -> Records:
        self._by_page = grown(self._by_page, len(self._pages))
        return self._by_page[: len(self._pages)]

    def add(self, transitions: Records) -> None:
        np.add.at(self.by_page["views"], transitions["target"], 1)
        self.by_page["last_viewed"][transitions["target"]] = transitions["time"]

    def renumber(self, pages: Ids) -> None:
        old, self._by_page = self._by_page[: len(pages)], np.zeros(len(self._pages), PAGE_TOTALS)
        self._by_page[pages[: len(old)]] = old


class Retention:
    def __init__(self, pages: PageTable, usage: LinkTable | PageUsage, max_links: int) -> None:
        self._pages, self._usage, self._max_links = pages, usage, max_links
        self._checked_at = NEVER

    def make_room(self, clock: int) -> tuple[Ids, Ids] | None:
        """Drop cold pages and sites if a limit calls for it. Returns what `PageTable.keep` does."""
        links = self._usage if isinstance(self._usage, LinkTable) else None
        too_many = links if links is not None and len(links) > self._max_links else None
        if too_many is None and clock <= self._checked_at + HOUR:
            return None
        self._checked_at = clock
        wanted = self._pages_to_keep(clock, too_many)
        return None if wanted is None else self._pages.keep(wanted)

    def _pages_to_keep(self, clock: int, too_many: LinkTable | None) -> Ints | None:
        """The most viewed first, or None if all can stay."""
        pages, usage, sites = self._pages, self._usage.by_page, len(self._pages.site_names)
        if pages.room > 0 and sites < pages.site_limit and too_many is None:
            return None
        site_of, outside = pages.site_of[: len(pages)], pages.outside[:sites]
        warm = usage["last_viewed"] >= clock - _COLD_AFTER
        most_viewed = np.argsort(-usage["views"], kind="stable")
        kept = np.ones(len(pages), np.bool_)

        if pages.room <= 0:
            kept[_to_free(most_viewed[~warm[most_viewed]], pages.page_limit)] = False
        if too_many is not None:
            # Cold pages go first, or those of the past would keep today's out for good.
            place = np.argsort(most_viewed[np.argsort(~warm[most_viewed], kind="stable")])
            # A link stays as long as both of its pages do.
            place[outside] = 0
            places = np.maximum(place[too_many.sources], place[too_many.targets])
            kept &= place < np.quantile(places, (1 - _FREED) * self._max_links / len(too_many))
        kept[outside] = True
        if sites >= pages.site_limit:
            clicks = np.bincount(site_of, usage["views"], sites) - usage["views"][outside]
            busiest = np.argsort(-clicks, kind="stable")
            cold = np.bincount(site_of[warm], minlength=sites)[busiest] == 0
            kept &= ~np.isin(site_of, _to_free(busiest[cold], pages.site_limit))
        return None if kept.all() else most_viewed[kept[most_viewed]]


def _to_free(cold: Ints, limit: int) -> Ints:
    """The last of the cold ones, if there are enough."""
    return cold[-max(int(_FREED * limit), 1) :] if len(cold) >= _WORTHWHILE * limit else cold[:0]
