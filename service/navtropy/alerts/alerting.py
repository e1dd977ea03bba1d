"""Alerting for all sites: transitions and failed requests in, alerts out."""

from collections.abc import Callable, Sequence

import numpy as np

from navtropy.alerts.comparison import changes_since
from navtropy.alerts.incident import Incident
from navtropy.alerts.incidents import Incidents
from navtropy.alerts.inputs import Inputs
from navtropy.alerts.models import Evidence
from navtropy.alerts.names import Names
from navtropy.alerts.review import Review
from navtropy.alerts.timeline import Timeline
from navtropy.alerts.view import AlertView
from navtropy.arrays import Ids, Keys, Records
from navtropy.clicks.batch import OUTSIDE
from navtropy.config.alerts import AlertSettings
from navtropy.counts.families import Families
from navtropy.counts.layout import Layout
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable, Renumbering
from navtropy.counts.transitions import TRANSITION, UNTIMED
from navtropy.counts.viewers import PageViewers
from navtropy.detect.coverage import Coverage
from navtropy.detect.deciding import TICK
from navtropy.detect.detector import Detector
from navtropy.detect.parameters import DEFAULTS, Parameters
from navtropy.detect.readings import Readings
from navtropy.detect.retention import forget_pages
from navtropy.state.part import Parts
from navtropy.times import HOUR, MINUTE, NEVER, from_datetime, to_datetime


class Alerting:
    """One thread drives it; others read its views.

    All is decided in event time, so batches, delays and restarts make no difference to an alert.
    """

    def __init__(
        self,
        settings: AlertSettings,
        pages: PageTable,
        links: LinkTable,
        families: Families,
        viewers: PageViewers,
        segment_name: Callable[[int], str],
        parameters: Parameters = DEFAULTS,
    ) -> None:
        self._settings, self._pages, self._links = settings, pages, links
        self._families, self._viewers, self._segment_name = families, viewers, segment_name
        self._timeline = Timeline(settings, Layout.of(pages, links))
        self._detector = Detector(settings.learn_hours * HOUR, parameters)
        self._inputs = Inputs(pages, families)
        self._incidents = Incidents(settings.accept_hours * HOUR)
        self._page_keys = pages.keys
        self._coverage: Coverage | None = None

    @property
    def revision(self) -> int:
        """Changes whenever an alert starts, goes live, changes severity or ends."""
        return self._incidents.revision

    def add(self, transitions: Records, link_ids: Ids) -> None:
        self._run(transitions, link_ids, NEVER)

    def add_failures(self, failures: Records, paths: Sequence[str]) -> None:
        """`FAILURE` records in time order, before any transition that is later than they are."""
        self._inputs.add_failures(failures, paths)

    def advance(self, clock: int) -> None:
        """Say that every transition and failure before this time has been added."""
        if clock // TICK * TICK > self._detector.time:
            self._run(np.zeros(0, TRANSITION), np.zeros(0, np.int32), clock)

    def accept(self, alert_id: str) -> bool:
        """End an open alert, and learn its change as normal. False if none has this id."""
        for incident in self._incidents.open:
            if incident.alert.id == alert_id:
                self._incidents.end(incident, self._review(), accepted=True)
                return True
        return False

    def go_live(self, since: int) -> None:
        """Make the open alerts live, and those that ended at or after an event time."""
        self._incidents.go_live(since)

    def rewind(self, clock: int) -> None:
        """Go on from an earlier clock, because wrong times had moved it."""
        for incident in self._incidents.open.copy():
            if from_datetime(incident.alert.started) > clock:
                self._incidents.end(incident, self._review())
        self._timeline.rewind(clock // MINUTE)
        self._detector.rewind(clock // TICK * TICK)
        self._inputs.errors_between(clock, -NEVER)
        self._coverage = None

    def learn_afresh(self) -> None:
        """Call when pages have new names, which changes the shares of links for no real reason."""
        self._detector, self._coverage = self._detector.afresh(), None
        self._incidents.open = [
            Incident(alert=i.alert, site=i.site) for i in self._incidents.open if i.listed
        ]

    def renumber(self, renumbering: Renumbering) -> None:
        """Call once the pages, links and families have their new numbers."""
        old, new = self._timeline.layout, Layout.of(self._pages, self._links)
        names = old.site_names[: len(old.graph.outside)]
        sites = np.array([self._pages.sites.get(name, -1) for name in names], np.int32)
        self._incidents.renumber(sites, self._review())
        self._timeline = self._timeline.renumbered(new, sites, renumbering.links)
        self._detector.renumber(sites, self._site_keys())
        self._inputs.renumber(renumbering.sites, renumbering.pages)
        gone = self._page_keys[~np.isin(self._page_keys, self._pages.keys)]
        forget_pages(self._detector.tables.series, gone)
        self._page_keys, self._coverage = self._pages.keys, None

    def view(self) -> AlertView:
        timeline = self._timeline
        sites = len(timeline.layout.graph.outside)
        self._coverage = self._coverage or Coverage.of(self._detector)
        alerts = (
            *(ended.alert for ended in self._incidents.ended),
            *(incident.alert for incident in self._incidents.open if incident.listed),
        )
        return AlertView(
            layout=timeline.layout,
            names=self._names(),
            minute=timeline.minute,
            learn_minutes=self._settings.learn_hours * 60,
            hours=timeline.hours(),
            sites=timeline.sites[:sites].copy(),
            ready=self._detector.tables.sites["ready"].copy(),
            entropies=timeline.recent.entropies()[:sites],
            main_links=self._coverage,
            alerts=alerts,
        )

    def save(self) -> Parts:
        own = {"detector": self._detector.save(), "inputs": self._inputs.save()}
        return self._timeline.save() | self._incidents.save() | own

    def restore(self, parts: Parts) -> None:
        """Into a new one, once the pages, links and families are restored."""
        self._timeline = Timeline(self._settings, Layout.of(self._pages, self._links))
        self._timeline.restore(parts)
        self._detector.restore(parts["detector"])
        self._inputs.restore(parts["inputs"])
        self._incidents.restore(parts)
        self._page_keys, self._coverage = self._pages.keys, None

    def _run(self, transitions: Records, links: Ids, clock: int) -> None:
        timeline, detector = self._timeline, self._detector
        timeline.fit(Layout.of(self._pages, self._links))
        detector.fit(self._site_keys())
        self._page_keys = self._pages.keys
        times = transitions["time"].compress(transitions["flags"] & UNTIMED == 0)
        clock = max(clock, int(times[-1])) if len(times) else clock
        surprisals, at, paused = np.empty(len(links)), 0, True
        while paused:
            if timeline.empty:
                # With nothing on record there is nothing to do until the next transition.
                later = times[times.searchsorted(timeline.minute * MINUTE if at else NEVER) :]
                if not len(later):
                    return
                timeline.minute = int(later[0]) // MINUTE
                detector.time = timeline.minute * MINUTE
            count, paused = timeline.scan(
                transitions[at:], links[at:], clock // MINUTE, surprisals[at:]
            )
            reached = timeline.minute * MINUTE if paused else clock
            counted = slice(at, at := at + count)
            clicks = self._inputs.clicks(transitions[counted], surprisals[counted])
            detector.add(clicks, self._inputs.errors_between(detector.time, reached))
            self._decide(reached // TICK * TICK)
            if paused:
                self._note_silences()
            if paused and reached % HOUR == 0:
                self._turn_hour()

    def _decide(self, until: int) -> None:
        detector, incidents = self._detector, self._incidents
        while detector.time < until:
            pause = incidents.next_review(detector.time)
            if detector.decide(min(pause or until, until), until) or detector.time == pause:
                incidents.review(self._review())

    def _note_silences(self) -> None:
        sites, incidents = self._timeline.sites, self._incidents
        for incident in incidents.open.copy():
            if incident.alert.kind == "silence" and not sites["silent"][incident.site]:
                incidents.end(incident, self._review(), accepted=False)
        for site in np.flatnonzero(sites["fell_silent"]).tolist():
            sites["fell_silent"][site], sites["disturbed"][site] = False, True
            began = (int(sites["last_click"][site]) + 1) * MINUTE
            summary = (
                f"No clicks since {to_datetime(began):%Y-%m-%d %H:%M} UTC; "
                f"{sites['overdue'][site]:,.0f} or more sessions usually start in that time"
            )
            incidents.open_silence(site, began, summary, self._review())

    def _turn_hour(self) -> None:
        for incident in self._incidents.open:
            if incident.alert.kind in ("entropy", "silence"):
                self._timeline.sites["disturbed"][incident.site] = True
        self._timeline.turn_hour()
        self._detector.turn_hour()
        self._inputs.keep_paths_of(self._detector.errors, self._detector.undecided_errors)
        self._coverage = None

    def _review(self) -> Review:
        readings = Readings(self._detector.tables, self._detector.parameters.suspicion)
        return Review(self._detector, readings, self._names(), self._inputs.paths, self._changes)

    def _changes(self, site: int, start: int, end: int) -> tuple[Evidence, ...]:
        """A page that only one visitor has seen may be personal, and is left out."""
        layout, public = self._timeline.layout, self._viewers.public()

        def is_public(page: str) -> bool:
            return page == OUTSIDE or public[self._pages.find(layout.site_names[site], page)]

        found = changes_since(self._timeline.hours(), layout, site, start, end)
        return tuple(link for link in found if is_public(link.source) and is_public(link.target))

    def _names(self) -> Names:
        pages, families = self._pages, (self._inputs.family_keys(), self._families.names)
        return Names([(pages.keys, pages.names), families], pages.site_names, self._segment_name)

    def _site_keys(self) -> Keys:
        return self._pages.keys[self._pages.outside[: len(self._pages.site_names)]]
