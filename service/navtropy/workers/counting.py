"""The second stage: one shard of the users. Their clicks come in, and transitions go out."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from navtropy.arrays import Ints, Records, grown, joined
from navtropy.clicks.batch import OTHER
from navtropy.clicks.ordering import in_time_order
from navtropy.counts.pages import PageTable
from navtropy.counts.transitions import TRANSITION
from navtropy.sessions.profile import Profile
from navtropy.sessions.shard import CLICK, Shard
from navtropy.state.part import Part, Parts, prefixed, under
from navtropy.times import DAY, HOUR, NEVER
from navtropy.workers import parcels
from navtropy.workers.blocks import SavedPages
from navtropy.workers.census import take_census
from navtropy.workers.group import Group
from navtropy.workers.ledger import Record
from navtropy.workers.merge import Merge

_CENSUS_BYTES_PER_SECOND = 100_000
_WORTH_FREEING = 0.05


def erasure(site: str, user: int, after: int) -> Part:
    """A parcel that erases a user once the clicks up to a time are counted."""
    return Part({"rows": np.array([(after, user, 0)], CLICK)}, {"until": after, "erase": site})


class Counting:
    def __init__(self, group: Group, number: int, saved: Parts) -> None:
        limits = group.settings.counts
        self._group, self._number = group, number
        self._pages = PageTable(limits.max_pages, limits.max_sites)
        self._saved_pages = SavedPages(self._pages, under("pages", saved))
        self._shard = Shard(self._pages, limits, limited=True)
        self.merge = Merge(group.size, saved.get("merge"))
        self.late = 0
        self.erasures = Counter[str]()
        """By site."""
        if saved:
            self._shard.restore(saved)
            self.late = saved["own"].meta["late"]
            self.erasures.update(saved["own"].meta["erasures"])
        self._viewed: Ints = np.full(len(self._pages), self.clock)
        self._folded_at = self.clock
        self._transitions = [np.zeros(0, TRANSITION)]
        self._census_due, self._changed = 0.0, True
        self.unsent = 0

    @property
    def clock(self) -> int:
        return self._shard.users.clock

    def profile(self, user: int) -> Profile | None:
        return Profile.of(user, self._shard.users, self._pages)

    def add(self, records: list[Any]) -> None:
        for record in records:
            self.merge.add(record)
        batches, erased = [np.zeros(0, CLICK)], []
        for parcel, rows in self.merge.release():
            if "erase" in parcel.meta:
                erased.append((parcel.meta["erase"], int(rows[0]["user"])))
            else:
                parcels.renumber(rows, parcel, self._pages)
                batches.append(rows)
        clicks = in_time_order(joined(batches))
        self.late += int(np.searchsorted(clicks["time"], self.clock))
        self._keep(self._shard.count(clicks, self.merge.clock))
        self._viewed = grown(self._viewed, len(self._pages))
        self._viewed[clicks["page"]] = self.clock
        for site, user in erased:
            self._keep(self._shard.erase(user))
            self.erasures[site if site in self._pages.sites else OTHER] += 1
            self._census_due, self._changed = 0, True

    def send(self) -> Iterator[Record]:
        to, sender = self._group.partition("transitions"), str(self._number)
        rows, self._transitions = joined(self._transitions), [np.zeros(0, TRANSITION)]
        self.unsent = 0
        yield from parcels.records(to, sender, parcels.parcel(rows, self._pages, self.clock))
        if self._changed and time.monotonic() >= self._census_due:
            census = take_census(self._shard, self._pages, self._group)
            census.meta |= {"shard": self._number, "erasures": dict(self.erasures)}
            records = list(parcels.records(to, sender, census))
            size = sum(len(record.value or b"") for record in records)
            self._census_due = time.monotonic() + size / _CENSUS_BYTES_PER_SECOND
            self._changed = False
            yield from records
        if self.clock > self._folded_at + HOUR:
            self._fold()

    def save(self) -> Parts:
        """Call it right after `send`."""
        own = Part(meta={"late": self.late, "erasures": dict(self.erasures)})
        return self._shard.save() | {
            "own": own,
            **prefixed("pages", self._saved_pages.save()),
            "merge": self.merge.save(),
        }

    def _keep(self, batches: Iterator[Records]) -> None:
        for transitions in batches:
            self._transitions.append(transitions)
            self.unsent += len(transitions)
            self._changed = True

    def _fold(self) -> None:
        """At a limit, pages that the shard has not seen for a day make room for new ones."""
        pages, self._folded_at = self._pages, self.clock
        if pages.room > 0 and len(pages.site_names) < pages.site_limit:
            return
        warm = np.flatnonzero(self._viewed[: len(pages)] >= self.clock - DAY)
        if len(warm) + 2 * len(pages.site_names) <= (1 - _WORTH_FREEING) * len(pages):
            numbers, sites = pages.keep(warm)
            self._shard.renumber(numbers, sites)
            viewed, self._viewed = self._viewed[warm], np.full(len(pages), NEVER)
            self._viewed[numbers[warm]] = viewed
