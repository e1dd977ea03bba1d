"""The sites' incidents: which alarms open one, and when each is accepted or forgotten."""

from collections import defaultdict

import numpy as np
from pydantic import TypeAdapter

from navtropy.alerts.baseline import LAG, Skipped
from navtropy.alerts.detector_state import DetectorState
from navtropy.alerts.evidence import SIGNIFICANT, Change
from navtropy.alerts.incident import EVIDENCE_MINUTES, FAINT, Incident, changes_since
from navtropy.alerts.runs import ALARM
from navtropy.alerts.site_drift import DRIFT_ALARM, POINT_MINUTES
from navtropy.alerts.watched_pages import FIRST_RISE
from navtropy.arrays import Ids, Records
from navtropy.config.alerts import AlertSettings
from navtropy.counts.buckets import KEPT_DAYS
from navtropy.state.part import Part, Parts
from navtropy.times import MINUTE, to_datetime

REVIEW_MINUTES = POINT_MINUTES
MAX_ENDED = 5000
ROUTINE = 3
"""After so many alerts for one change, their lengths add up towards accepting it."""
SEPARATE_MINUTES = 30
"""A change that begins so long after an open alert fired may be an incident of its own."""
SEPARATE_FACTOR = 4
"""How far its share must have moved. Any side effect that large would have shown from the start."""

_INCIDENTS = TypeAdapter(list[Incident])


class Incidents:
    def __init__(self, settings: AlertSettings) -> None:
        self._accept_minutes = settings.accept_hours * 60
        self.open: list[Incident] = []
        self.ended: list[Incident] = []
        self.revision = 0
        """Grows whenever an alert starts, goes live or ends."""
        self._saved_ended: Part | None = None

    def review(self, tables: DetectorState) -> None:
        """Call at the start of a minute."""
        sites, regular = tables.sites, tables.minute % REVIEW_MINUTES == 0
        for incident in list(self.open) if regular else ():
            if incident.is_over(tables):
                self.end(incident, tables)
            elif incident.alert.kind != "silence" and not incident.signless:
                self._refresh(incident, tables)
        for site in np.flatnonzero(sites["alarm"] & (regular | ~sites["shifted"])).tolist():
            sites["alarm"][site] = False
            self._consider(site, tables)
        for site in np.flatnonzero(sites["fell_silent"]).tolist():
            sites["fell_silent"][site] = False
            self._open_silence(site, tables)

    def end(self, incident: Incident, tables: DetectorState) -> None:
        incident.end(tables.minute)
        self.open.remove(incident)
        self.ended = [*self.ended[1 - MAX_ENDED :], incident]
        self._saved_ended = None
        self.revision += 1
        site = tables.sites[incident.site]
        site["shifted"] = bool(self._shifts(incident.site))
        site["trusted_from"] = max(site["trusted_from"], tables.minute)

    def go_live(self) -> None:
        for incident in self.open:
            if not incident.alert.live:
                incident.update(live=True)
                self.revision += 1

    def renumber(self, sites: Ids, pages: Ids, tables: DetectorState) -> None:
        """Call before the tables are renumbered. A site that is gone is -1."""
        for incident in [incident for incident in self.open if sites[incident.site] < 0]:
            self.end(incident, tables)
        for incident in (*self.open, *self.ended):
            if incident.site >= 0:
                incident.renumber(sites, pages)
        self._saved_ended = None

    def accept_lasting(self, tables: DetectorState) -> None:
        """Call each hour. A change that keeps coming back, such as every night, adds up."""
        now = tables.minute
        remembered = self._remembered(now)
        for incident in list(self.open):
            earlier = [other for other in remembered if _same_change(other, incident)]
            routine = len(earlier) >= ROUTINE and incident.alert.kind != "silence"
            alike = [*earlier, incident] if routine else [incident]
            if sum((i.ended or now) - i.began for i in alike) < self._accept_minutes:
                continue
            self.end(incident, tables)
            for each in alike:
                each.update(accepted=True)
                last = min((each.ended or now) // 60, now // 60 - LAG - 1)
                tables.accept(each.site, range(each.began // 60, last + 1))

    def skipped(self, now: int) -> Skipped:
        """The hours of each incident that has not been accepted."""
        hours = defaultdict(set)
        for incident in (*self._remembered(now), *self.open):
            for number in range(incident.began // 60, ((incident.ended or now) - 1) // 60 + 1):
                hours[number].add(incident.site)
        return {number: frozenset(sites) for number, sites in hours.items()}

    def save(self) -> Parts:
        self._saved_ended = self._saved_ended or _to_part(self.ended)
        return {"open": _to_part(self.open), "ended": self._saved_ended}

    def restore(self, parts: Parts) -> None:
        self.open, self.ended = (
            _INCIDENTS.validate_json(parts[name].arrays["json"].tobytes())
            for name in ("open", "ended")
        )
        self._saved_ended = None

    def _remembered(self, now: int) -> list[Incident]:
        oldest = now - KEPT_DAYS * 24 * 60
        return [i for i in self.ended if i.began > oldest and i.site >= 0 and not i.alert.accepted]

    def _shifts(self, site: int) -> list[Incident]:
        return [i for i in self.open if i.site == site and i.alert.kind != "silence"]

    def _pages_of_others(self, incident: Incident) -> set[int]:
        others = [i for i in self._shifts(incident.site) if i.lead and i.started < incident.started]
        return {page for other in others for page in other.pages} - set(incident.pages[:1])

    def _refresh(self, incident: Incident, tables: DetectorState) -> None:
        age = tables.minute - incident.started
        # Gathering evidence is dear on a large site, and each review adds less to it.
        if age <= EVIDENCE_MINUTES and (age <= 20 or -age % 20 < REVIEW_MINUTES):
            least = SIGNIFICANT if incident.lead else FAINT
            found = changes_since(incident.began, incident.site, tables, least, incident.pages[:1])
            incident.explain(found, tables, self._pages_of_others(incident))

    def _consider(self, site: int, tables: DetectorState) -> None:
        state, shifts = tables.sites[site], self._shifts(site)
        posts, runs, _ = tables.posts
        alarmed = np.flatnonzero(posts["score"] >= ALARM)
        alarmed = alarmed[tables.layout.graph.site_of[posts["page"][alarmed]] == site]
        alarmed = alarmed[np.argsort(-posts["score"][alarmed], kind="stable")]
        pages, runs = posts["page"][alarmed], runs[alarmed]
        scores = np.where(runs["start"] >= state["trusted_from"], runs["score"], 0)
        drifts = np.where(state["drift_start"] >= state["trusted_from"], state["drift_score"], 0)
        if shifts:
            scores, drifts = scores * _separate(pages, runs, shifts), drifts * 0
        local, way = np.flatnonzero(scores.any(axis=1))[:1].tolist(), int(drifts.argmax())
        if local:
            began = int(runs["start"][local[0], scores[local[0]].argmax()])
        elif drifts[way] >= DRIFT_ALARM:
            began = int(state["drift_start"][way])
        else:
            return

        found = changes_since(began, site, tables, FAINT, pages[local].tolist())
        if drifts[way] >= DRIFT_ALARM / 2 and _is_diffuse(found, bool(local)):
            drift = float(state["drift_excess"][way] / state["drift_scored"][way])
            incident = Incident.opened("entropy", site, began, tables, way=way, drift=drift)
        else:
            page = int(pages[local[0]]) if local else found[0].source
            found = [change for change in found if change.score >= SIGNIFICANT]
            incident = Incident.opened("transition", site, began, tables, pages=[page])
        incident.explain(found, tables, self._pages_of_others(incident))
        if incident.alert.summary:
            state["shifted"] = True
            self._add(incident)

    def _open_silence(self, site: int, tables: DetectorState) -> None:
        state = tables.sites[site]
        began = int(state["last_click"]) + 1
        summary = (
            f"No clicks since {to_datetime(began * MINUTE):%Y-%m-%d %H:%M} UTC; "
            f"{state['overdue']:,.0f} or more sessions usually start in that time"
        )
        self._add(Incident.opened("silence", site, began, tables, summary=summary))

    def _add(self, incident: Incident) -> None:
        self.open.append(incident)
        self.revision += 1


def _is_diffuse(found: list[Change], page_alarmed: bool) -> bool:
    """Whether no page or two stand out from the rest."""
    by_page: dict[int, float] = {}
    for change in found:
        by_page[change.source] = max(by_page.get(change.source, 0), change.score)
    first, _, third, *_ = [*sorted(by_page.values(), reverse=True), 0, 0, 0]
    return first < (2 * third if page_alarmed else max(ALARM, 3 * third))


def _separate(pages: Records, runs: Records, shifts: list[Incident]) -> Records:
    """Which runs the open incidents of their site do not explain."""
    fell = runs["hits"] * SEPARATE_FACTOR <= runs["expected"]
    rose = runs["hits"] >= np.maximum(runs["expected"] * SEPARATE_FACTOR, runs["trials"] / 4)
    fell[:, FIRST_RISE:] = rose[:, :FIRST_RISE] = False
    claimed = [page for shift in shifts if shift.lead for page in shift.pages]
    late = runs["start"] >= max(shift.started for shift in shifts) + SEPARATE_MINUTES
    strong = runs["score"] >= 2 * ALARM
    return np.asarray((fell | rose) & strong & late & ~np.isin(pages, claimed)[:, None])


def _same_change(one: Incident, other: Incident) -> bool:
    def change(incident: Incident) -> tuple[object, ...]:
        where = incident.lead.source if incident.lead else incident.way
        return incident.site, incident.alert.kind, where

    return change(one) == change(other)


def _to_part(incidents: list[Incident]) -> Part:
    return Part({"json": np.frombuffer(_INCIDENTS.dump_json(incidents), np.uint8)})
