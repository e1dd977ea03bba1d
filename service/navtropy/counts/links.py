"""Each site's transition counts, and its entropy as of the latest click."""

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Records, grown
from navtropy.counts.pages import PageTable
from navtropy.counts.running import step
from navtropy.native.index import Index
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import allocating_kernel, kernel
from navtropy.state.part import Part

SITE_TOTALS = np.dtype(
    [
        ("clicks", "i8"),
        ("sessions", "i8"),
        ("transitions", "i8"),
        ("cost", "f8"),
        ("rounding", "f8"),  # What `cost` has lost to rounding, for Kahan's summation.
    ]
)
PAGE_TOTALS = np.dtype([("views", "i8"), ("departures", "i8"), ("last_viewed", "i8")])


def link_keys(sources: Ids, targets: Ids) -> Keys:
    return ((sources.astype(np.int64) << 32) | targets).astype(np.uint64)


class LinkTable:
    """Links are numbered in order of first use. `sources` and `targets` are safe to hold on to."""

    def __init__(self, pages: PageTable) -> None:
        self._pages = pages
        self._index = Index()
        self._counts: Ints = np.zeros(0, np.int64)
        self._by_page = np.zeros(0, PAGE_TOTALS)
        self._by_site = np.zeros(0, SITE_TOTALS)

    def __len__(self) -> int:
        return len(self._index)

    @property
    def sources(self) -> Ids:
        return self._index.keys.view(np.int32)[1::2]

    @property
    def targets(self) -> Ids:
        return self._index.keys.view(np.int32)[::2]

    @property
    def counts(self) -> Ints:
        return self._counts[: len(self)]

    @property
    def by_page(self) -> Records:
        self._by_page = grown(self._by_page, len(self._pages))
        return self._by_page[: len(self._pages)]

    @property
    def by_site(self) -> Records:
        self._by_site = grown(self._by_site, len(self._pages.site_names))
        return self._by_site[: len(self._pages.site_names)]

    def add(self, transitions: Records) -> Ids:
        """Count transitions, and return the number of each one's link."""
        links = self._index.add(_keys_of(transitions))
        self._counts = grown(self._counts, len(self))
        _count(transitions, links, self._counts, self.by_page, self.by_site, self._pages.outside)
        return links

    def renumber(self, pages: Ids) -> Ids:
        """Follow a change of page numbers, and return the new number of each old link."""
        viewed = np.zeros(len(self._pages), np.int64)
        known = min(len(pages), len(self._by_page))
        np.maximum.at(viewed, pages[:known], self._by_page["last_viewed"][:known])
        return self._load(link_keys(pages[self.sources], pages[self.targets]), self.counts, viewed)

    def save(self) -> Part:
        viewed = self.by_page["last_viewed"].copy()
        return Part({"keys": self._index.keys, "counts": self.counts.copy(), "viewed": viewed})

    def restore(self, part: Part) -> None:
        self._load(part.arrays["keys"], part.arrays["counts"], part.arrays["viewed"])

    def _load(self, keys: Keys, counts: Ints, last_viewed: Ints) -> Ids:
        """Replace the counts, and derive every total from them."""
        self._index = Index()
        links = self._index.add(keys)
        self._counts = np.zeros(len(self), np.int64)
        np.add.at(self._counts, links, counts)

        pages = self._by_page = np.zeros(len(self._pages), PAGE_TOTALS)
        pages["views"] = np.bincount(self.targets, self._counts, len(pages))
        pages["departures"] = np.bincount(self.sources, self._counts, len(pages))
        pages["last_viewed"] = last_viewed

        sites = self._by_site = np.zeros(len(self._pages.site_names), SITE_TOTALS)
        site_of, outside = self._pages.site_of[self.sources], self._pages.outside[: len(sites)]
        bits = self._counts * np.log2(pages["departures"][self.sources] / self._counts)
        sites["cost"] = np.bincount(site_of, bits, len(sites))
        sites["transitions"] = np.bincount(site_of, self._counts, len(sites))
        sites["sessions"] = pages["departures"][outside]
        sites["clicks"] = sites["transitions"] - pages["views"][outside]
        return links


@allocating_kernel
def _keys_of(transitions: Records) -> Keys:
    keys = np.empty(len(transitions), np.uint64)
    for at, transition in enumerate(transitions):
        keys[at] = (np.int64(transition["source"]) << 32) | transition["target"]
    return keys


@kernel
def _count(
    transitions: Records, links: Ids, counts: Ints, pages: Records, sites: Records, outside: Ids
) -> None:
    for at, transition in enumerate(transitions):
        soon = min(at + 16, len(links) - 1)
        prefetch(counts, links[soon])
        prefetch(pages, transitions[soon]["source"])
        prefetch(pages, transitions[soon]["target"])
        source, target = pages[transition["source"]], pages[transition["target"]]
        site = sites[transition["site"]]

        change = step(source["departures"]) - step(counts[links[at]]) - site["rounding"]
        cost = site["cost"] + change
        site["rounding"] = (cost - site["cost"]) - change
        site["cost"] = cost

        counts[links[at]] += 1
        source["departures"] += 1
        target["views"] += 1
        target["last_viewed"] = transition["time"]
        site["transitions"] += 1
        site["sessions"] += transition["source"] == outside[transition["site"]]
        site["clicks"] += transition["target"] != outside[transition["site"]]
