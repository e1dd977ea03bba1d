"""The watch over all sites: transitions in, alerts out."""

from collections.abc import Mapping

import numpy as np

from navtropy.alerts.detector_state import DetectorState
from navtropy.alerts.incidents import REVIEW_MINUTES, Incidents
from navtropy.alerts.liveness import Liveness
from navtropy.alerts.source_monitor import SourceAlerts, SourceHealth, SourceMonitor
from navtropy.alerts.view import WatchView
from navtropy.arrays import Ids, Records
from navtropy.config.alerts import AlertSettings
from navtropy.counts.layout import Layout
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable, Renumbering
from navtropy.counts.transitions import TRANSITION, UNTIMED
from navtropy.state.part import Part, Parts
from navtropy.times import MINUTE

_NEVER = -(2**62)


class Watch:
    """One thread drives it; others read its views.

    All is decided as minutes of event time end, so the sizes of batches make no difference.
    """

    def __init__(self, settings: AlertSettings, pages: PageTable, links: LinkTable) -> None:
        self._settings, self._pages, self._links = settings, pages, links
        self._tables = DetectorState(settings, Layout.of(pages, links))
        self._incidents = Incidents(settings)
        self._source_monitor = SourceMonitor(settings)
        self._liveness = Liveness()

    @property
    def revision(self) -> int:
        """Changes whenever an alert starts, goes live or ends."""
        return self._incidents.revision + self._source_monitor.revision

    def add(self, transitions: Records, link_ids: Ids) -> None:
        self._tables.fit(Layout.of(self._pages, self._links))
        self._run(transitions, link_ids, _NEVER)

    def advance(self, clock: int) -> None:
        """Say that every transition before this time has been added."""
        if clock // MINUTE > self._tables.minute:
            self._run(np.zeros(0, TRANSITION), np.zeros(0, np.int32), clock // MINUTE)

    def sources(self, now: int, health: Mapping[str, SourceHealth]) -> None:
        """Report on every source, every second or so. `now` is the wall clock."""
        explained = any(incident.alert.kind == "silence" for incident in self._incidents.open)
        self._source_monitor.check(now, health, explained)
        if self._liveness.check(now - self._tables.minute * MINUTE, health):
            self._incidents.go_live()

    def renumber(self, renumbering: Renumbering) -> None:
        """Call once the pages and links have their new numbers."""
        old, new = self._tables.layout, Layout.of(self._pages, self._links)
        names = old.site_names[: len(old.graph.outside)]
        sites = np.array([self._pages.sites.get(name, -1) for name in names], np.int32)
        self._incidents.renumber(sites, renumbering.pages, self._tables)
        self._tables = self._tables.renumbered(new, sites, renumbering.links)

    def view(self) -> WatchView:
        tables, sources = self._tables, self._source_monitor.alerts
        sites = len(tables.layout.graph.outside)
        alerts = (
            *(incident.alert for incident in self._incidents.ended),
            *sources.ended,
            *(incident.alert for incident in self._incidents.open),
            *sources.open.values(),
        )
        return WatchView(
            layout=tables.layout,
            minute=tables.minute,
            learn_minutes=self._settings.learn_hours * 60,
            hours=tables.hours(),
            sites=tables.sites[:sites].copy(),
            entropies=tables.recent.entropies()[:sites],
            sources=self._source_monitor.names,
            alerts=alerts,
        )

    def save(self) -> Parts:
        sources = Part(meta=self._source_monitor.alerts.model_dump(mode="json"))
        return self._tables.save() | self._incidents.save() | {"sources": sources}

    def restore(self, parts: Parts) -> None:
        """Call once the pages and links are restored."""
        self._tables = DetectorState(self._settings, Layout.of(self._pages, self._links))
        self._tables.restore(parts)
        self._incidents.restore(parts)
        self._source_monitor.alerts = SourceAlerts.model_validate(parts["sources"].meta)

    def _run(self, transitions: Records, links: Ids, until: int) -> None:
        tables, book = self._tables, self._incidents
        at, paused = 0, True
        while paused:
            if tables.empty:
                # With nothing on record there is nothing to do until the next transition.
                timed = np.flatnonzero(transitions["flags"][at:] & UNTIMED == 0)
                if not len(timed):
                    return
                tables.minute = int(transitions["time"][at + timed[0]]) // MINUTE
            step = REVIEW_MINUTES if book.open else 60
            pause = (tables.minute // step + 1) * step
            at, paused = tables.scan(transitions, links, at, until, pause)
            if paused:
                book.review(tables)
                if tables.minute % 60 == 0:
                    book.accept_lasting(tables)
                    tables.turn_hour(book.skipped(tables.minute))
