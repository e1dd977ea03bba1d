"""The last stage: all shards' transitions, folded into the same tables as in a single process."""

from typing import Any

import numpy as np

from navtropy.analysis.snapshot import LinkSnapshot, Snapshot
from navtropy.analysis.totals import Totals
from navtropy.arrays import joined
from navtropy.clicks.ordering import in_time_order
from navtropy.counts.pages import PageTable
from navtropy.pipeline.results import CheckpointStatus, Status
from navtropy.pipeline.sites import Sites
from navtropy.sessions.summary import USERS
from navtropy.state.part import Part, Parts, prefixed, under
from navtropy.times import NEVER
from navtropy.workers import parcels
from navtropy.workers.census import joint_sample, joint_tally
from navtropy.workers.group import Group
from navtropy.workers.inputs import Inputs
from navtropy.workers.merge import Merge


class Sums:
    def __init__(self, group: Group, saved: Parts) -> None:
        limits = group.settings.counts
        self._pages = PageTable(limits.max_pages, limits.max_sites)
        self._sites = Sites(self._pages, group.settings)
        self.merge = Merge(group.size, saved.get("merge"))
        self._censuses = under("census", saved)
        self._first_click: int | None = None
        if saved:
            self._pages.restore(saved["pages"])
            self._sites.restore(saved)
            self._first_click = saved["own"].meta["first_click"]
        assert self._sites.watch
        self.watch = self._sites.watch

    @property
    def erasures(self) -> dict[int, int]:
        return {int(n): sum(each.meta["erasures"].values()) for n, each in self._censuses.items()}

    def add(self, records: list[Any]) -> set[str]:
        """Returns the sites that have had a user erased."""
        erased: set[str] = set()
        for record in records:
            if census := self.merge.add(record):
                earlier = self._censuses.get(shard := str(census.meta["shard"]))
                known = earlier.meta["erasures"].items() if earlier else ()
                erased |= {site for site, _ in census.meta["erasures"].items() - known}
                self._censuses[shard] = census
        pages, sites, clock = self._pages, self._sites, self.merge.clock
        if due := self.merge.release():
            for parcel, rows in due:
                parcels.renumber(rows, parcel, pages)
            transitions = in_time_order(joined([rows for _, rows in due]))
            transitions["site"] = pages.site_of.take(transitions["source"])
            if self._first_click is None:
                self._first_click = int(transitions[0]["time"])
            sites.add([transitions])
        sites.advance(clock)
        if sites.wants_room(clock):
            sites.make_room(clock, in_use=np.zeros(0, np.int32))
        return erased

    def status(self, inputs: Inputs, checkpoint: CheckpointStatus) -> Status:
        def total(name: str) -> int:
            return sum(census.meta[name] for census in self._censuses.values())

        pages, sites, clock = self._pages, self._sites, self.merge.clock
        totals = Totals.of(pages, sites.links, joint_tally(self._censuses.values(), pages))
        return Status(
            totals=totals,
            watch=self.watch.view(),
            dropped=inputs.dropped,
            first_click=self._first_click,
            clock=None if clock == NEVER else clock,
            tables=sites.sizes() | {"users": total("users"), "open_sessions": total("open")},
            users_evicted=total("evicted"),
            sessions_cut_short=total("cut_short"),
            held=max(inputs.clicks - int(totals.by_site["clicks"].sum()), 0),
            late=inputs.late,
            sources=[inputs.status()],
            checkpoint=checkpoint,
        )

    def links(self) -> LinkSnapshot:
        return LinkSnapshot(self._pages, self._sites.links)

    def snapshot(self) -> Snapshot:
        pages, sites, censuses = self._pages, self._sites, self._censuses.values()
        sample = joint_sample(censuses, pages, sites.links)
        totals = joint_tally(censuses, pages)[:, USERS].astype(np.int64)
        return Snapshot(pages, sites.links, sites.histories, sample, totals)

    def save(self) -> Parts:
        own = Part(meta={"first_click": self._first_click})
        parts = {"own": own, "pages": self._pages.save(), "merge": self.merge.save()}
        return parts | self._sites.save() | prefixed("census", self._censuses)
