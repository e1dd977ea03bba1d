"""The sites' incidents: which alarms open one, and how each ends."""

from typing import Any

import numpy as np
from pydantic import BaseModel, TypeAdapter

from navtropy.alerts.causes import explains_errors, explains_link
from navtropy.alerts.diagnosis import diagnose
from navtropy.alerts.dismissal import dismiss
from navtropy.alerts.failures import Failures, in_tally, narrowest_tally
from navtropy.alerts.incident import Incident, alert_id
from navtropy.alerts.levels import merit
from navtropy.alerts.models import Alert, Kind
from navtropy.alerts.review import Review
from navtropy.arrays import Ids
from navtropy.detect.signals import Reading, Signal
from navtropy.state.part import Part, Parts
from navtropy.times import DAY, HOUR, MINUTE, from_datetime, to_datetime

MAX_ENDED = 5000
NEWS = 30 * MINUTE
"""A harmless rise is learned after so long."""
ROUTINE = 2
"""After so many alerts for a link at one time of day, the next is learned as usual for then."""


class Ended(BaseModel):
    alert: Alert
    lead: Signal | None = None


_OPEN, _ENDED = TypeAdapter(list[Incident]), TypeAdapter(list[Ended])


class Incidents:
    def __init__(self, accept_after: int) -> None:
        self._accept_after = accept_after
        self.open: list[Incident] = []
        self.ended: list[Ended] = []
        self.revision = 0
        """Grows whenever an alert starts, goes live, changes severity or ends."""
        self._saved_ended: Part | None = None

    def next_review(self, now: int) -> int | None:
        intervals = (incident.interval(now) for incident in self.open)
        return min(((now // interval + 1) * interval for interval in intervals), default=None)

    def review(self, review: Review) -> None:
        """Call at each alarm, and at each `next_review`."""
        for incident in list(self.open):
            if review.now % incident.interval(review.now) == 0:
                self._follow_up(incident, review)
        for site, tally, start in review.readings.take_error_alarms():
            self._on_errors(site, tally, start, review)
        alarms = review.readings.take_alarms()
        for alarm in sorted(alarms, key=lambda r: (r.signal.falls, merit(r)), reverse=True):
            self._on_link(alarm, review)

    def open_silence(self, site: int, began: int, summary: str, review: Review) -> None:
        incident = self._opened("silence", site, began, 0, review)
        incident.update(severity="critical", summary=summary)

    def end(self, incident: Incident, review: Review, *, accepted: bool = False) -> None:
        """Unless it is `accepted`, nothing that the incident saw is learned."""
        readings = review.readings
        lead = incident.lead and readings.of(incident.lead)
        signals = list(incident.signals)
        if lead:
            # Thin links to the same page, and the same link in thin segments, alarm much later.
            signals += readings.alike(lead, from_datetime(incident.alert.began))
            if not accepted and self._is_routine(incident):
                for reading in incident.held(readings):
                    readings.accept_at(reading, review.now)
        (readings.accept if accepted else readings.release)(signals)
        readings.release_tallies(incident.tallies, learn=accepted)
        incident.update(ended=to_datetime(review.now), accepted=accepted)
        self.open.remove(incident)
        if incident.listed:
            ended = Ended(alert=incident.alert, lead=incident.lead)
            self.ended, self._saved_ended = [*self.ended[1 - MAX_ENDED :], ended], None
        self.revision += 1

    def go_live(self, since: int) -> None:
        for incident in self.open:
            if not incident.alert.live:
                incident.update(live=True)
                self.revision += 1
        # One late delivery can hold a whole incident.
        for ended in reversed(self.ended):
            if from_datetime(ended.alert.ended or ended.alert.started) < since:
                break
            if not ended.alert.live:
                ended.alert = ended.alert.model_copy(update={"live": True})
                self.revision, self._saved_ended = self.revision + 1, None

    def renumber(self, sites: Ids, review: Review) -> None:
        """Call before the detector is renumbered. A site that is gone is -1."""
        for incident in list(self.open):
            if sites[incident.site] < 0:
                self.end(incident, review)
            incident.site = int(sites[incident.site])

    def save(self) -> Parts:
        self._saved_ended = self._saved_ended or _to_part(_ENDED, self.ended)
        return {"open": _to_part(_OPEN, self.open), "ended": self._saved_ended}

    def restore(self, parts: Parts) -> None:
        self.open = _OPEN.validate_json(parts["open"].arrays["json"].tobytes())
        self.ended = _ENDED.validate_json(parts["ended"].arrays["json"].tobytes())
        self._saved_ended = None

    def _follow_up(self, incident: Incident, review: Review) -> None:
        self._refresh(incident, review)
        age, lead = review.now - from_datetime(incident.alert.started), incident.lead
        harmless, recovery = incident.alert.severity == "info", incident.recovery
        proven = recovery and recovery.is_proven(review.now, review.detector.parameters.recovery)
        if proven or _has_reversed(incident, review):
            self.end(incident, review)
        elif age >= (NEWS if harmless and lead and not lead.falls else self._accept_after):
            self.end(incident, review, accepted=True)
        elif harmless:
            for reading in incident.held(review.readings):
                old = review.now - reading.start >= 2 * NEWS
                if old and not reading.signal.falls and reading.signal != lead:
                    review.readings.accept([reading.signal])
                    incident.signals.remove(reading.signal)

    def _refresh(self, incident: Incident, review: Review, *, joined: bool = False) -> None:
        severity = incident.alert.severity
        incident.refresh(review, joined=joined)
        self.revision += incident.alert.severity != severity

    def _on_errors(self, site: int, tally: int, start: int, review: Review) -> None:
        errors = in_tally(review.detector.errors, tally)
        errors = errors[errors["time"] >= start]
        incidents = self._on_site(site)
        incident = next((i for i in incidents if explains_errors(i, errors, review)), None)
        if not (incident and incident.failures):
            # A wide tally may hold the failures of several incidents.
            for failures in filter(None, (other.failures for other in incidents)):
                errors = errors[(errors["tallies"] != np.uint64(failures.tally)).all(axis=1)]
            if len(errors) < review.suspicion:
                review.readings.release_tallies([tally], learn=False)
                return
            lead, start = narrowest_tally(errors), int(errors["time"][0])
            incident = incident or self._opened("transition", site, start, lead, review)
            incident.failures, incident.recovery = Failures(tally=lead, counted_until=start), None
            review.readings.hold_tally(lead)
            incident.tallies.append(lead)
        incident.tallies.append(tally)
        self._refresh(incident, review, joined=True)

    def _on_link(self, alarm: Reading, review: Review) -> None:
        signal, site, readings = alarm.signal, alarm.site, review.readings
        if any(signal in incident.signals for incident in self.open):
            return
        if dismiss(alarm, review):
            return
        wandering = readings.wandering(site)
        wanders = signal in (reading.signal for reading in wandering)
        incidents = [i for i in self._on_site(site) if i.alert.kind == "entropy" or not wanders]
        incident = next((i for i in incidents if explains_link(i, alarm, review)), None)
        if incident is None:
            # Wandering takes visitors from every link, and the busiest may show it first.
            lead = max(wandering, key=lambda reading: reading.nats, default=alarm)
            mild = diagnose(alarm, review).severity == "warning"
            wanders |= mild and lead != alarm and 2 * lead.nats >= review.threshold(site)
            lead = lead if wanders else alarm
            kind: Kind = "entropy" if wanders else "transition"
            incident = self._opened(kind, site, lead.start, lead.signal, review)
            incident.lead, incident.listed = lead.signal, wanders
            incident.hold(lead.signal, readings)
        elif wanders and signal.place == review.detector.tables.sites["key"][site]:
            # Streaks stop with the wandering, and could not show its end. Other moves go on.
            incident.lead, incident.recovery = signal, None
            # Streaks are so few that their run may start at a stray one, hours too early.
            began = min(to_datetime(alarm.start), incident.alert.started)
            incident.update(began=max(began, incident.alert.began))
        incident.hold(signal, readings)
        self._refresh(incident, review, joined=True)

    def _opened(self, kind: Kind, site: int, began: int, key: object, review: Review) -> Incident:
        name = review.names.sites[site]
        alert = Alert(
            id=alert_id(name, kind, review.now, key),
            site=name,
            kind=kind,
            severity="info",
            began=to_datetime(began),
            started=to_datetime(review.now),
            summary="",
        )
        self.open.append(Incident(alert=alert, site=site))
        self.revision += 1
        return self.open[-1]

    def _on_site(self, site: int) -> list[Incident]:
        return [i for i in self.open if i.site == site and i.alert.kind != "silence"]

    def _is_routine(self, incident: Incident) -> bool:
        began, lead = from_datetime(incident.alert.began), incident.lead
        earlier = [e for e in self.ended if e.lead and lead and e.lead[:3] == lead[:3]]
        ages = [began - from_datetime(ended.alert.began) for ended in earlier]
        days = {round(age / DAY) for age in ages if (age + 2 * HOUR) % DAY <= 4 * HOUR}
        return len(days & set(range(1, 16))) >= ROUTINE


def _has_reversed(incident: Incident, review: Review) -> bool:
    """An alert that was open at an upgrade holds no signal, and is judged by the time buckets."""
    if incident.signals or incident.failures or not incident.alert.evidence:
        return False
    first = incident.alert.evidence[0]
    return any(
        (link.source, link.target) == (first.source, first.target)
        and abs(link.after - first.before) < abs(link.after - first.after)
        for link in review.changes(incident.site, review.now - NEWS, review.now)
    )


def _to_part(adapter: TypeAdapter[Any], items: list[Any]) -> Part:
    return Part({"json": np.frombuffer(adapter.dump_json(items), np.uint8)})
