"""Families of pages that share a template, such as `/products/*`, learned from their names.

Evidence comes from the transitions in order, so neither batches nor restarts change the result.
"""

from collections import Counter

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Records, grown
from navtropy.clicks.batch import page_key
from navtropy.counts.pages import PageTable, other_page
from navtropy.counts.pattern_evidence import PatternEvidence
from navtropy.counts.patterns import WILDCARD, PathPattern, patterns
from navtropy.state.part import Part, Parts

NO_FAMILY = -1
MAX_FAMILIES, MAX_FAMILIES_A_SITE = 20_000, 100

_MEMBERSHIP = np.dtype(
    [
        ("since", "i8"),
        ("family", "i4"),  # Plus one, so that a page that is new to the table has none.
        ("seen", "i4"),
    ]
)


class Families:
    """A family keeps its number and its pages for good. `names` only grows."""

    def __init__(self, pages: PageTable) -> None:
        self._pages = pages
        self.names: list[str] = []
        self.sites: list[str] = []
        self.formed: list[int] = []
        self._numbers: dict[int, int] = {}
        self._per_site = Counter[str]()
        self._plain_since: dict[int, int] = {}
        """The families that also take pages named by one plain word, and from when."""
        self._members = np.zeros(0, _MEMBERSHIP)
        self._evidence = PatternEvidence()
        self._parts: Parts | None = None

    def __len__(self) -> int:
        return len(self.names)

    @property
    def keys(self) -> Keys:
        """The `page_key` of each family's site and name."""
        return np.fromiter(self._numbers, np.uint64)

    @property
    def by_page(self) -> Ids:
        """Each page's family, or `NO_FAMILY`."""
        return np.asarray(self._table["family"] - 1)

    def of(self, pages: Ids, times: Ints) -> Ids:
        """The family that each page had at each time."""
        members = self._table.take(pages)
        return np.asarray(members["family"] * (times >= members["since"]) - 1)

    def add(self, sightings: Records) -> None:
        """Learn from the transitions that gave a page its first or its second user."""
        table = self._table
        families, seen = table["family"], table["seen"]
        columns = (sightings[name].tolist() for name in ("target", "user", "time"))
        for page, user, time in zip(*columns, strict=True):
            if not families[page]:
                seen[page], self._parts = True, None
                if not self._join(page):
                    self._learn(page, user, time)

    def renumber(self, pages: Ids) -> None:
        old = grown(self._members, len(pages))[: len(pages)]
        self._members, self._parts = np.zeros(len(self._pages), _MEMBERSHIP), None
        self._members[pages] = old
        self._members[other_page(self._pages.outside[: len(self._pages.site_names)])] = 0

    def regroup(self, sightings: Records) -> None:
        """Pages have new names, so each finds its family afresh."""
        self._members, self._parts = np.zeros(0, _MEMBERSHIP), None
        self.add(sightings)

    def rewind(self, clock: int) -> None:
        """The clock has gone back, so what was learned after this time counts from now."""
        self.formed = [min(time, clock) for time in self.formed]
        self._plain_since = {family: min(time, clock) for family, time in self._plain_since.items()}
        self._members["since"], self._parts = np.minimum(self._members["since"], clock), None

    def save(self) -> Parts:
        if self._parts is None:
            families = list(zip(self.sites, self.names, self.formed, strict=True))
            meta = {"families": families, "plain_since": list(self._plain_since.items())}
            members = Part({"members": self._table.copy()}, meta)
            self._parts = {"members": members, "evidence": self._evidence.save()}
        return self._parts

    def restore(self, parts: Parts) -> None:
        part = parts["members"]
        for site, name, formed in part.meta["families"]:
            self._create(site, name, formed)
        self._plain_since = dict(part.meta["plain_since"])
        self._members = part.arrays["members"].copy()
        self._evidence.restore(parts["evidence"])

    @property
    def _table(self) -> Records:
        self._members = grown(self._members, len(self._pages))
        return self._members[: len(self._pages)]

    def _join(self, page: int) -> bool:
        site, name = self._pages.name(page)
        for pattern in patterns(name) if site in self._per_site else ():
            family = self._numbers.get(page_key(site, pattern.text))
            if family is not None and (not pattern.plain or family in self._plain_since):
                since = self._plain_since[family] if pattern.plain else self.formed[family]
                self._members[page] = since, family + 1, True
                return True
        return False

    def _learn(self, page: int, user: int, time: int) -> None:
        site, name = self._pages.name(page)
        if len(self) >= MAX_FAMILIES or self._per_site[site] >= MAX_FAMILIES_A_SITE:
            return
        for pattern in patterns(name):
            if self._evidence.add(page_key(site, pattern.text), pattern, user):
                # Earlier transitions of this same instant may have been handed on already.
                self._form(site, pattern, time + 1)
                return

    def _form(self, site: str, pattern: PathPattern, time: int) -> None:
        if (key := page_key(site, pattern.text)) not in self._numbers:
            self._create(site, pattern.text, time)
        if pattern.plain:
            self._plain_since[self._numbers[key]] = time
        table, names = self._table, self._pages.names
        on_site = self._pages.site_of[: len(table)] == self._pages.sites[site]
        head, tail = pattern.text.partition(WILDCARD)[0], pattern.text.rpartition(WILDCARD)[2]
        for page in np.flatnonzero(on_site & (table["seen"] > 0) & (table["family"] == 0)).tolist():
            if names[page].startswith(head) and names[page].endswith(tail):
                self._join(page)

    def _create(self, site: str, name: str, time: int) -> None:
        self._numbers[page_key(site, name)] = len(self)
        self._per_site[site] += 1
        self.sites.append(site)
        self.formed.append(time)
        self.names.append(name)
