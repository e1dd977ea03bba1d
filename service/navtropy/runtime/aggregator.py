"""The third stage: from transitions to each site's tables and alerts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from navtropy.alerts.annotations import Annotations
from navtropy.alerts.releases import Releases
from navtropy.analysis.snapshot import LinkSnapshot, Snapshot
from navtropy.analysis.totals import Totals
from navtropy.arrays import Ids, Ints, Records
from navtropy.clicks.renaming import Renamer
from navtropy.config.settings import Settings
from navtropy.counts import corrections
from navtropy.counts.failures import FailureBatch, FailureTally
from navtropy.counts.families import Families
from navtropy.counts.histories import HistoryTable
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable, Renumbering
from navtropy.counts.retention import Retention
from navtropy.counts.segment_names import SegmentNames
from navtropy.counts.steps import StepLog
from navtropy.counts.traits import PageTraits
from navtropy.counts.transitions import CORRECTION
from navtropy.counts.viewers import PageViewers
from navtropy.gate.sides import RecentSteps
from navtropy.markov.tables import Counts
from navtropy.runtime.messages import InputReport, UserReport
from navtropy.runtime.naming import rename_table
from navtropy.runtime.results import Status
from navtropy.sessions.packing import PackedUsers
from navtropy.state.part import Part, Parts, prefixed, under
from navtropy.times import NEVER

if TYPE_CHECKING:
    from navtropy.alerts.alerting import Alerting
    from navtropy.alerts.view import AlertView


class Aggregator:
    def __init__(self, pages: PageTable, settings: Settings, *, quick: bool = False) -> None:
        """Transitions must be numbered by `pages`. `quick` keeps link counts only."""
        self.pages = pages
        self.links = LinkTable(pages)
        self.histories = HistoryTable(settings.model.order, settings.counts.max_histories)
        self.failures = FailureTally(pages)
        self.viewers, self.families = PageViewers(pages), Families(pages)
        self.segments = SegmentNames()
        fields = list(settings.input.segment_fields())
        self.steps = StepLog(settings.counts.max_steps, fields)
        self.annotations = Annotations(settings.model.goals, self._site_links)
        self._releases = Releases(fields, self.segments)
        self.alerting: Alerting | None = None
        self.clock = NEVER
        self._first_click: int | None = None
        self._retention = Retention(pages, self.links, settings.counts.max_links)
        if not quick:
            from navtropy.alerts import alerting

            tables = pages, self.links, self.families, self.viewers, self.segments.name
            self.alerting = alerting.Alerting(settings.alerts, *tables)

    def add(self, batches: Iterable[Records | FailureBatch]) -> None:
        for batch in batches:
            if isinstance(batch, FailureBatch):
                self._add_failures(batch)
                continue
            for transitions in corrections.runs(batch):
                if transitions[0]["flags"] & CORRECTION:
                    self.links.correct(transitions)
                else:
                    self._add_transitions(transitions)

    def _add_transitions(self, transitions: Records) -> None:
        if self._first_click is None:
            self._first_click = int(transitions[0]["time"])
        links = self.links.add(transitions)
        if self.alerting:
            self.histories.add(transitions)
            self.families.add(self.viewers.add(transitions))
            self.segments.add(transitions)
            self.steps.add(transitions)
            self.annotations.mark(self._releases.add(transitions, self.pages.site_names))
            self.alerting.add(transitions, links)

    def _add_failures(self, failures: FailureBatch) -> None:
        if self.alerting:
            self.failures.add(failures)
            self.alerting.add_failures(*failures)

    def advance(self, clock: int) -> None:
        """Say that every transition before this time has been added."""
        self.clock = clock
        if self.alerting and clock > NEVER:
            self.alerting.advance(clock)

    def rewind(self, clock: int) -> None:
        """Go on from an earlier clock, because wrong times had moved it."""
        self.clock = clock
        self._first_click = self._first_click and min(self._first_click, clock)
        self.failures.rewind(clock)
        self.families.rewind(clock)
        self.steps.rewind(clock)
        if self.alerting:
            self.alerting.rewind(clock)

    def make_room(self) -> tuple[Ids, Ids] | None:
        """Returns the new numbers of the pages and sites, if some had to go."""
        if numbers := self._retention.make_room(self.clock):
            self.renumber(*numbers)
        return numbers

    def erase(self, user: int) -> tuple[Ids, Ids] | None:
        """Fold the pages that nobody else has seen into `(other)`. Returns as `make_room` does."""
        if numbers := self.pages.without(self.viewers.seen_only_by(user)):
            self.renumber(*numbers)
        return numbers

    def rename(self, renamer: Renamer) -> tuple[Ids, Ids]:
        """Follow a change of the page rules. Returns the new numbers of the pages and sites."""
        numbers = rename_table(self.pages, renamer)
        self.renumber(*numbers)
        self.families.regroup(self.viewers.sightings(self.clock))
        if self.alerting:
            self.alerting.learn_afresh()
        return numbers

    def recall_viewers(self, users: PackedUsers) -> None:
        """Work out viewers and families for a state that was saved without them."""
        self.viewers.recall(
            users.keys,
            users.links(np.arange(len(self.pages), dtype=np.int32)),
            self.links.by_page["views"],
        )
        self.families.regroup(self.viewers.sightings(self.clock))

    def renumber(self, pages: Ids, sites: Ids) -> None:
        renumbering = Renumbering(pages, sites, self.links.renumber(pages))
        self.histories.renumber(pages)
        self.viewers.renumber(pages)
        self.families.renumber(pages)
        self.steps.renumber(pages)
        if self.alerting:
            self.alerting.renumber(renumbering)

    def alert_view(self) -> "AlertView":
        assert self.alerting
        view = self.alerting.view()
        return replace(view, alerts=self.annotations.annotated(view.alerts))

    def status(self, reading: InputReport, users: UserReport) -> Status:
        totals = Totals.of(self.pages, self.links, users.tally)
        later = Counter(users.dropped)
        later.update(self.links.taken_back)
        counted = int(totals.by_site["clicks"].sum()) + later.total()
        return Status(
            totals=totals,
            alert_view=self.alert_view() if self.alerting else None,
            annotations=self.annotations.view(),
            steps=RecentSteps.of(self.steps, self.pages, self.families, self.segments, self.clock),
            dropped=dict(sorted((Counter(reading.dropped) + later).items())),
            first_click=self._first_click,
            clock=None if self.clock == NEVER else self.clock,
            tables={
                "sites": len(self.pages.site_names),
                "pages": self.pages.page_limit - self.pages.room,
                "links": len(self.links),
                "histories": len(self.histories),
                "users": users.totals["users"],
                "open_sessions": users.totals["open"],
            },
            users_evicted=users.totals["evicted"],
            sessions_cut_short=users.totals["cut_short"],
            learned=users.learned,
            taken_back=self.links.taken_back.total(),
            restored={
                name.removeprefix("restored "): count
                for name, count in users.totals.items()
                if name.startswith("restored ")
            },
            failures=self.failures.view(),
            # Clicks on their way between the stages count as held.
            held=max(reading.released + reading.held - counted, 0),
            late=reading.late,
            sources=reading.sources,
        )

    def link_snapshot(self) -> LinkSnapshot:
        return LinkSnapshot(self.pages, self.links)

    def _site_links(self, site: str) -> tuple[list[str], Counts] | None:
        snapshot = self.link_snapshot()
        return (snapshot.pages(site), snapshot.links(site)) if site in snapshot.sites else None

    def snapshot(self, sample: PackedUsers, users_by_site: Ints) -> Snapshot:
        traits = PageTraits(self.viewers.public(), self.families.by_page, self.families.names)
        return Snapshot(self.pages, self.links, self.histories, sample, users_by_site, traits)

    def save(self) -> Parts:
        parts = {
            "times": Part(meta={"first_click": self._first_click, "clock": self.clock}),
            "links": self.links.save(),
            "histories": self.histories.save(),
            **prefixed("failures", self.failures.save()),
            **prefixed("viewers", self.viewers.save()),
            **prefixed("families", self.families.save()),
            "segments": self.segments.save(),
            **prefixed("steps", self.steps.save()),
            "annotations": self.annotations.save(),
            "releases": self._releases.save(),
        }
        return parts | (prefixed("alerting", self.alerting.save()) if self.alerting else {})

    def restore(self, parts: Parts) -> None:
        """Call once the pages are restored."""
        times = parts["times"].meta
        self._first_click, self.clock = times["first_click"], times["clock"]
        self.links.restore(parts["links"])
        self.histories.restore(parts["histories"])
        self.failures.restore(under("failures", parts))
        self.steps.restore(under("steps", parts))
        self.annotations.restore(parts["annotations"])
        self._releases.restore(parts["releases"])
        if "viewers/0" in parts:
            self.viewers.restore(under("viewers", parts))
            self.families.restore(under("families", parts))
            self.segments.restore(parts["segments"])
        if self.alerting:
            self.alerting.restore(under("alerting", parts))
