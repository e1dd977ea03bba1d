"""The numbering of sites and pages, within their limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, grown
from navtropy.clicks.batch import OTHER, OUTSIDE, PageName, page_key
from navtropy.native.index import ABSENT, Index
from navtropy.native.kernels import callable_from_kernels
from navtropy.state.part import Part, Parts

Number = TypeVar("Number", int, Ids)


@callable_from_kernels
def other_page(outside: Number) -> Number:
    """The number of a site's `(other)`, from that of its `(outside)`."""
    return outside + 1


@dataclass(frozen=True)
class Renumbering:
    """The new number of each old page, site and link. Several may share one."""

    pages: Ids
    sites: Ids
    links: Ids


class PageTable:
    """Pages are numbered across all sites, so that one pass over a batch serves every site.

    The lists and arrays only grow, and `keep` replaces them, so a reader on another thread may
    hold on to them.
    """

    def __init__(self, page_limit: int, site_limit: int) -> None:
        self.page_limit = page_limit
        self.site_limit = site_limit
        self.extra_sites = 0
        """How many more may come in on trial, until `Retention` has chosen among them all."""
        self._clear()

    def _clear(self) -> None:
        self.names: list[str] = []
        self.site_names: list[str] = []
        self.sites: dict[str, int] = {}
        self.site_of: Ids = np.zeros(0, np.int32)
        self.outside: Ids = np.zeros(0, np.int32)
        """Each site's `(outside)`. Its `(other)` is the next number."""
        self._index = Index()
        self._saved: list[Part] = []

    def __len__(self) -> int:
        return len(self.names)

    @property
    def keys(self) -> Keys:
        return self._index.keys

    @property
    def room(self) -> int:
        """How many more pages may come. The two that every site has are not counted."""
        return self.page_limit - (len(self) - 2 * len(self.site_names))

    @property
    def site_room(self) -> int:
        return self.site_limit - len(self.sites) + (OTHER in self.sites)

    def name(self, page: int) -> PageName:
        return self.site_names[self.site_of[page]], self.names[page]

    def find(self, site: str, page: str) -> int:
        """The number of a page, or `ABSENT`."""
        return int(self._index.find(np.array([page_key(site, page)], np.uint64))[0])

    def numbers(self, keys: Keys) -> Ids:
        """The number of each page, or `ABSENT`."""
        return self._index.find(keys)

    def admit(self, keys: Keys, names: Sequence[PageName]) -> Ids:
        """The number of each page. Past the limits, that of an `(other)`."""
        numbers = self._index.find(keys)
        unknown = np.flatnonzero(numbers == ABSENT)
        if not len(unknown):
            return numbers
        keys = keys.copy()
        new: dict[int, tuple[int, str]] = {}
        room = self.room
        for at, key in zip(unknown.tolist(), keys[unknown].tolist(), strict=True):
            site_name, page = names[at]
            site = self.sites.get(site_name)
            if site is None:
                site = self._admit_site(site_name)
            if page == OUTSIDE:
                keys[at] = self.keys[self.outside[site]]
            elif key in new:
                continue
            elif len(new) < room and page != OTHER and self.site_names[site] != OTHER:
                new[key] = site, page
            else:
                keys[at] = self.keys[other_page(self.outside[site])]
        self._append(list(new), list(new.values()))
        numbers[unknown] = self._index.find(keys[unknown])
        return numbers

    def keep(self, wanted: Ints) -> tuple[Ids, Ids]:
        """Start again with these pages, as far as the limits allow; the rest join an `(other)`.

        Returns the new numbers of the old pages and of the old sites.
        """
        keys, outside = self.keys, self.outside[: len(self.site_names)]
        site_of, site_names = self.site_of[: len(self)], self.site_names
        names = [self.name(page) for page in wanted.tolist()]
        self._clear()
        self.admit(keys[wanted], names)
        sites = np.array(
            [self.sites[name] if name in self.sites else self._other_site() for name in site_names],
            np.int32,
        )
        pages = self._index.find(keys)
        pages = np.where(pages == ABSENT, other_page(self.outside[sites[site_of]]), pages)
        pages[outside] = self.outside[sites]
        return pages, sites

    def rename(self, names: list[str]) -> tuple[Ids, Ids]:
        """Give each page a new name. Pages of a site that get the same one are merged.

        Returns what `keep` does.
        """
        sites = (self.site_names[site] for site in self.site_of[: len(self)].tolist())
        named, outside = list(zip(sites, names, strict=True)), self.outside[: len(self.site_names)]
        self._clear()
        # If the limits have been lowered too, it is for `Retention` to choose what goes.
        limits = self.page_limit, self.site_limit
        self.page_limit = self.site_limit = len(named)
        pages = self.admit(np.array([page_key(*name) for name in named], np.uint64), named)
        self.page_limit, self.site_limit = limits
        return pages, self.site_of[pages[outside]]

    def without(self, unwanted: Ints) -> tuple[Ids, Ids] | None:
        """Fold these pages into `(other)`. Returns what `keep` does, or None if there are none."""
        outside = self.outside[: len(self.site_names)]
        unwanted = np.setdiff1d(unwanted, [outside, other_page(outside)])
        if not len(unwanted):
            return None
        names = self.names.copy()
        for page in unwanted.tolist():
            names[page] = OTHER
        return self.rename(names)

    def save(self) -> Parts:
        """Pages go in blocks of falling sizes, so that a new page rewrites few of the others."""
        blocks, sites = self._saved, len(self.site_names)
        start = sum(len(block.meta["names"]) for block in blocks)
        if start < len(self):
            while blocks and len(blocks[-1].meta["names"]) < 4 * (len(self) - start):
                start -= len(blocks.pop().meta["names"])
            keys, site_of = self.keys[start:], self.site_of[start : len(self)]
            blocks.append(Part({"keys": keys, "site_of": site_of}, {"names": self.names[start:]}))
        last = Part({"outside": self.outside[:sites]}, {"site_names": self.site_names.copy()})
        return {str(number): block for number, block in enumerate(blocks)} | {"sites": last}

    def restore(self, parts: Parts) -> None:
        self._saved = [parts[str(number)] for number in range(len(parts) - 1)]
        for block in self._saved:
            self._index.add(block.arrays["keys"])
            self.site_of = np.append(self.site_of, block.arrays["site_of"])
            self.names += block.meta["names"]
        self.outside = parts["sites"].arrays["outside"]
        self.site_names = list(parts["sites"].meta["site_names"])
        self.sites = {name: site for site, name in enumerate(self.site_names)}

    def _admit_site(self, name: str) -> int:
        if name != OTHER and self.site_room + self.extra_sites <= 0:
            return self._other_site()
        site = len(self.site_names)
        self.outside = grown(self.outside, site + 1)
        self.outside[site] = len(self)
        self._append(
            [page_key(name, OUTSIDE), page_key(name, OTHER)], [(site, OUTSIDE), (site, OTHER)]
        )
        self.site_names.append(name)
        self.sites[name] = site
        return site

    def _other_site(self) -> int:
        return self.sites[OTHER] if OTHER in self.sites else self._admit_site(OTHER)

    def _append(self, keys: list[int], pages: list[tuple[int, str]]) -> None:
        if not keys:
            return
        self._index.add(np.array(keys, np.uint64))
        self.site_of = grown(self.site_of, len(self._index))
        self.site_of[len(self) : len(self._index)] = [site for site, _ in pages]
        self.names.extend(name for _, name in pages)
