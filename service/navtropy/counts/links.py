"""Each site's transition counts, and its entropy as of the latest click."""

from collections import Counter

import numpy as np

from navtropy.arrays import Floats, Ids, Ints, Keys, Records, grown
from navtropy.clicks.drops import Drop
from navtropy.counts.corrections import CHANGE, bypass
from navtropy.counts.pages import PageTable
from navtropy.counts.running import step
from navtropy.counts.transitions import INFERRED, REMOVED, WHOLE_PAGE
from navtropy.native.index import Index
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import allocating_kernel, kernel
from navtropy.state.part import Part

SITE_TOTALS = np.dtype(
    [
        ("clicks", "i8"),
        ("sessions", "i8"),
        ("transitions", "i8"),
        ("inferred", "i8"),
        ("cost", "f8"),
        ("rounding", "f8"),  # What `cost` has lost to rounding, for Kahan's summation.
    ]
)
PAGE_TOTALS = np.dtype([("views", "i8"), ("departures", "i8"), ("last_viewed", "i8")])


def link_keys(sources: Ids, targets: Ids) -> Keys:
    return ((sources.astype(np.int64) << 32) | targets).astype(np.uint64)


class LinkTable:
    """Links are numbered in order of first use. `sources` and `targets` are safe to hold on to.

    A page's `views` include inferred returns to it. A link that was taken back has a count of 0.
    """

    def __init__(self, pages: PageTable) -> None:
        self._pages = pages
        self._index = Index()
        self._counts: Ints = np.zeros(0, np.int64)
        self._inferred: Ints = np.zeros(0, np.int64)
        self.taken_back = Counter[str]()
        """Clicks that corrections have removed, by the reason for which they are drops."""
        self.lost: dict[str, tuple[int, int]] = {}
        """The same by site, with the sessions that went too."""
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
    def inferred(self) -> Ints:
        """How many of each link's count were not seen."""
        return self._inferred[: len(self)]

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
        links, outside = self._number(_keys_of(transitions)), self._pages.outside
        _count(
            transitions, links, self._counts, self._inferred, self.by_page, self.by_site, outside
        )
        return links

    def correct(self, corrections: Records) -> None:
        """Apply one of the runs that `corrections.runs` yields."""
        first, before = corrections[0], self.by_site.copy()
        if first["flags"] & WHOLE_PAGE:
            page, outside = int(first["target"]), int(self._pages.outside[first["site"]])
            changes = bypass(page, outside, self._steps_of(page))
        else:
            changes = np.zeros(len(corrections), CHANGE)
            changes["source"], changes["target"] = corrections["source"], corrections["target"]
            changes["inferred"] = corrections["flags"] & INFERRED != 0
            changes["count"] = np.where(corrections["flags"] & REMOVED, -1, 1)
        self._change(changes)
        clicks, sessions = (before[name] - self.by_site[name] for name in ("clicks", "sessions"))
        for site in np.flatnonzero(clicks).tolist():
            name = self._pages.site_names[site]
            self.taken_back[Drop(first["step"]).reason] += int(clicks[site])
            earlier = self.lost.get(name, (0, 0))
            self.lost[name] = earlier[0] + int(clicks[site]), earlier[1] + int(sessions[site])

    def renumber(self, pages: Ids) -> Ids:
        """Follow a change of page numbers, and return the new number of each old link."""
        viewed = np.zeros(len(self._pages), np.int64)
        known = min(len(pages), len(self._by_page))
        np.maximum.at(viewed, pages[:known], self._by_page["last_viewed"][:known])
        self.lost = {site: lost for site, lost in self.lost.items() if site in self._pages.sites}
        keys = link_keys(pages[self.sources], pages[self.targets])
        return self._load(keys, self.counts, self.inferred, viewed)

    def save(self) -> Part:
        viewed = self.by_page["last_viewed"].copy()
        arrays = {"keys": self._index.keys, "counts": self.counts.copy(), "viewed": viewed}
        meta = {"taken_back": dict(self.taken_back), "lost": self.lost.copy()}
        return Part(arrays | {"inferred": self.inferred.copy()}, meta)

    def restore(self, part: Part) -> None:
        self._load(*(part.arrays[name] for name in ("keys", "counts", "inferred", "viewed")))
        self.taken_back = Counter(part.meta["taken_back"])
        self.lost = {site: tuple(lost) for site, lost in part.meta["lost"].items()}

    def _number(self, keys: Keys) -> Ids:
        links = self._index.add(keys)
        self._counts = grown(self._counts, len(self))
        self._inferred = grown(self._inferred, len(self))
        return links

    def _steps_of(self, page: int) -> Records:
        """A page's links as `CHANGE` records, in an order that does not depend on numbering."""
        links = np.flatnonzero((self.sources == page) | (self.targets == page))
        keys = self._pages.keys
        links = links[np.lexsort((keys[self.sources[links]], keys[self.targets[links]]))]
        steps = np.zeros((2, len(links)), CHANGE)
        steps["source"], steps["target"] = self.sources[links], self.targets[links]
        steps["inferred"][1] = True
        steps["count"] = self.counts[links] - self.inferred[links], self.inferred[links]
        return steps[steps["count"] > 0]

    def _change(self, changes: Records) -> None:
        """All of them, or none if what they remove has since been folded into `(other)`."""
        links = self._number(link_keys(changes["source"], changes["target"]))
        links, places = np.unique(links, return_inverse=True)
        counts, inferred = np.zeros((2, len(links)), np.int64)
        np.add.at(counts, places, changes["count"])
        np.add.at(inferred, places, changes["count"] * changes["inferred"])
        left = self.inferred[links] + inferred
        if (left < 0).any() or (self.counts[links] + counts < left).any():
            return
        sources, targets = self.sources[links], self.targets[links]
        pages, site_of, departed = self.by_page, self._pages.site_of, np.unique(sources)
        of_pages, of_links = _terms(pages["departures"][departed]), _terms(self.counts[links])
        self._add_counts(links, sources, targets, counts, inferred)
        cost = self.by_site["cost"]
        np.add.at(cost, site_of[departed], _terms(pages["departures"][departed]) - of_pages)
        np.add.at(cost, site_of[sources], of_links - _terms(self.counts[links]))

    def _add_counts(
        self, links: Ids, sources: Ids, targets: Ids, counts: Ints, inferred: Ints
    ) -> None:
        """To the links, and to every total but the cost."""
        site_of, sites = self._pages.site_of[sources], self.by_site
        outside = self._pages.outside[site_of]
        for totals, places, more in (
            (self._counts, links, counts),
            (self._inferred, links, inferred),
            (self.by_page["views"], targets, counts),
            (self.by_page["departures"], sources, counts),
            (sites["transitions"], site_of, counts),
            (sites["inferred"], site_of, inferred),
            (sites["sessions"], site_of, counts * (sources == outside)),
            (sites["clicks"], site_of, (counts - inferred) * (targets != outside)),
        ):
            np.add.at(totals, places, more)

    def _load(self, keys: Keys, counts: Ints, inferred: Ints, last_viewed: Ints) -> Ids:
        """Replace the counts, and derive every total from them."""
        self._index = Index()
        links = self._index.add(keys)
        self._counts, self._inferred = np.zeros(len(self), np.int64), np.zeros(len(self), np.int64)
        self._by_page = np.zeros(len(self._pages), PAGE_TOTALS)
        self._by_page["last_viewed"] = last_viewed
        self._by_site = np.zeros(len(self._pages.site_names), SITE_TOTALS)
        self._add_counts(links, self.sources[links], self.targets[links], counts, inferred)

        departures = self._by_page["departures"][self.sources]
        bits = self._counts * np.log2(np.maximum(departures, 1) / np.maximum(self._counts, 1))
        site_of = self._pages.site_of[self.sources]
        self._by_site["cost"] = np.bincount(site_of, bits, len(self._by_site))
        return links


def _terms(counts: Ints) -> Floats:
    return np.asarray(counts * np.log2(np.maximum(counts, 1)), np.float64)


@allocating_kernel
def _keys_of(transitions: Records) -> Keys:
    keys = np.empty(len(transitions), np.uint64)
    for at, transition in enumerate(transitions):
        keys[at] = (np.int64(transition["source"]) << 32) | transition["target"]
    return keys


@kernel
def _count(
    transitions: Records, links: Ids, counts: Ints, inferred: Ints,
    pages: Records, sites: Records, outside: Ids,
) -> None:  # fmt: skip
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
        if transition["flags"] & INFERRED:
            inferred[links[at]] += 1
            site["inferred"] += 1
        else:
            site["clicks"] += transition["target"] != outside[transition["site"]]
