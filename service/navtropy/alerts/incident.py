"""One incident on one site: the signals that it holds, and the alert that describes them."""

import xxhash
from pydantic import BaseModel

from navtropy.alerts.diagnosis import diagnose
from navtropy.alerts.evidence import (
    MAX_EVIDENCE,
    failure_text,
    headline,
    reading_evidence,
    wandering_text,
)
from navtropy.alerts.failures import Failures
from navtropy.alerts.levels import merit, same_link, same_place, same_target
from navtropy.alerts.models import SEVERITIES, Alert, Evidence, Severity
from navtropy.alerts.recovery import Recovery
from navtropy.alerts.review import Review
from navtropy.detect.readings import Readings
from navtropy.detect.signals import Reading, RunCounts, Signal
from navtropy.times import MINUTE, from_datetime, to_datetime

_SETTLED = 60.0
"""A lead with so many nats is not replaced: scores have a ceiling, at which all would be equal."""
_COMPARED_AT = (0, 15, 60)
"""The minutes after which wandering is traced to links. That is costly on a large site."""


def alert_id(*identity: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr(identity).encode())


class Incident(BaseModel):
    alert: Alert
    site: int
    lead: Signal | None = None
    """The signal that explains it best."""
    signals: list[Signal] = []
    failures: Failures | None = None
    tallies: list[int] = []
    recovery: Recovery | None = None
    successor: int = 0
    """The page that has replaced the lead's target, if one has."""
    listed: bool = True
    """A small rise is followed for a while in case it is a trap, but is no news by itself."""
    names: dict[int, str] = {}
    """Of its pages and families, since looking one up is slow on a large site."""

    def update(self, **fields: object) -> None:
        self.alert = self.alert.model_copy(update=fields)

    def interval(self, now: int) -> int:
        """How often it is reviewed. Most is found out in its first minutes."""
        if now - from_datetime(self.alert.started) < 30 * MINUTE:
            return MINUTE
        return 30 * MINUTE if self.alert.severity == "info" else 5 * MINUTE

    def hold(self, signal: Signal, readings: Readings) -> None:
        if signal not in self.signals:
            self.signals.append(signal)
            readings.hold(signal)

    def held(self, readings: Readings) -> list[Reading]:
        return list(filter(None, map(readings.of, self.signals)))

    def refresh(self, review: Review, *, joined: bool = False) -> None:
        """Take in what has happened. The alert changes only while the change still shows."""
        if self.failures:
            self.failures.count(review.detector.errors, review.paths, review.now)
        lead = self.lead and review.readings.of(self.lead)
        if progress := self._progress(lead, review):
            if self.recovery is None:
                falls = bool(lead and lead.signal.falls and not self.failures)
                self.recovery = Recovery(
                    falls=falls, changed=progress, reviewed=progress, last_sign=review.now
                )
            self.recovery.review(progress, review.now)
            if joined or self.recovery.last_sign == review.now:
                self._describe(lead, review)

    def _progress(self, lead: Reading | None, review: Review) -> RunCounts | None:
        if self.failures:
            return review.readings.failures(self.failures.tally)
        if lead is None:
            return None
        if lead.signal.falls:
            return RunCounts(lead.hits, lead.expected, lead.expected)
        return RunCounts(lead.hits, lead.usual * lead.visitors, lead.visitors)

    def _describe(self, lead: Reading | None, review: Review) -> None:
        self.update(counted_until=to_datetime(review.now))
        if self.failures:
            self._describe_failures(self.failures, review)
        elif lead and self.alert.kind == "entropy":
            self._describe_wandering(lead, review)
        elif lead:
            self._describe_links(self._best_lead(lead, review), review)

    def _best_lead(self, lead: Reading, review: Review) -> Reading:
        """A fall says more than a rise, and more trials show better whom a fall affects."""
        if lead.nats >= _SETTLED if lead.signal.falls else not any(s.falls for s in self.signals):
            return lead
        near = [
            *review.readings.suspects(lead.signal.place, lead.family),
            *self.held(review.readings),
        ]
        falls = [r for r in near if r.signal.falls and (r.quiet or r.signal in self.signals)]
        if lead.signal.falls:
            falls = [r for r in falls if same_link(r, lead)]
        else:
            falls = [r for r in falls if not r.quiet and same_place(r, lead)]
        best = max(falls, key=merit, default=lead)
        if best.signal != self.lead:
            self.hold(best.signal, review.readings)
            self.lead, self.recovery = best.signal, None
        return best

    def _describe_links(self, lead: Reading, review: Review) -> None:
        severity, cause, page = diagnose(lead, review, self.successor)
        if severity == "info":
            self.successor = page
        large = lead.change >= review.detector.parameters.least_rise and lead.nats >= _SETTLED / 2
        self.listed |= lead.signal.falls or severity != "info" or large
        if not self.listed:
            return
        evidence, lost = self._evidence(lead, review)
        summary = headline(evidence)
        if cause:
            summary += ". " + cause.format(page and self._named([page], review)[page])
        self._raise_to(severity, review.now)
        self.update(began=to_datetime(lead.start), summary=summary, evidence=evidence)
        self.update(visitors_lost=lost if self.alert.severity != "info" else 0)
        self._place(lead.signal.place, lead.signal.segment, review)

    def _describe_failures(self, failures: Failures, review: Review) -> None:
        source, errors = failures.source, failures.listed()
        near = [
            *self.held(review.readings),
            *(review.readings.suspects(source, 0) if source else ()),
        ]
        falls = [r for r in near if r.signal.falls and (r.quiet or r.signal in self.signals)]
        # Some link of a page is always a little low by chance.
        falls = [r for r in falls if r.signal.target in failures.paths or not r.quiet] or [
            r for r in falls if r.hits == 0 and 3 * r.expected >= failures.total
        ]
        lead = max(falls, key=merit, default=None)
        evidence, lost = self._evidence(lead, review) if lead else ((), 0)
        page = source or (lead and lead.signal.place)
        cause = failure_text(errors[0], self._named([source], review)[source] if source else None)
        self._raise_to("critical", review.now)
        self.listed = True
        self.update(summary=". ".join(filter(None, [cause, headline(evidence[:1])])))
        self.update(evidence=evidence, errors=errors, visitors_lost=max(lost, failures.total))
        self.lead = lead.signal if lead else None
        if page:
            self._place(page, lead.signal.segment if lead and not lead.quiet else 0, review)

    def _describe_wandering(self, lead: Reading, review: Review) -> None:
        self._raise_to("warning", review.now)
        if (review.now - from_datetime(self.alert.started)) // MINUTE in _COMPARED_AT:
            self.update(evidence=review.changes(self.site, lead.start, review.now))
        streaks = lead.signal.place != review.detector.tables.sites["key"][self.site]
        self.update(summary=wandering_text(lead, streaks=streaks))

    def _evidence(self, lead: Reading, review: Review) -> tuple[tuple[Evidence, ...], int]:
        """The lead's link and the others that changed with it, and the visitors lost on them."""
        signal, held = lead.signal, self.held(review.readings)
        beside = review.readings.suspects(signal.place, 0)
        others = [r for r in beside if r.signal.place == signal.place and r.quiet] + held
        shown = [lead]
        for reading in sorted(others, key=merit, reverse=True):
            # Among countless new links, some always rise by chance.
            least = (2 if reading.usual else 5) * review.suspicion
            clear = reading.nats >= least and reading.signal.segment == signal.segment
            if clear and len(shown) < MAX_EVIDENCE and not any(_repeats(reading, r) for r in shown):
                shown.append(reading)
        falls = [r for r in shown if r.signal.falls and r.signal.onward == signal.onward]
        lost = sum(max(r.expected - r.hits, 0) for r in falls if r is lead or not r.quiet)
        # Those who leave say less than the link that they did not follow.
        shown.sort(key=lambda reading: (not reading.signal.falls) + 2 * reading.signal.onward)
        names = self._named([key for r in shown for key in r.signal[0:3:2]], review)
        return tuple(reading_evidence(r, names, review.now) for r in shown), round(lost)

    def _place(self, place: int, segment: int, review: Review) -> None:
        name = review.names.segment(segment) if segment else None
        summary = f"{name} only: {self.alert.summary}" if name else self.alert.summary
        self.update(page=self._named([place], review)[place], segment=name, summary=summary)

    def _raise_to(self, severity: Severity, now: int) -> None:
        """An alert that was only `info` fires anew when it becomes worth pushing."""
        if SEVERITIES.index(severity) > SEVERITIES.index(self.alert.severity):
            if self.alert.severity == "info":
                self.update(started=to_datetime(now))
            self.update(severity=severity)

    def _named(self, keys: list[int], review: Review) -> dict[int, str]:
        if missing := set(keys) - self.names.keys():
            self.names |= review.names.places(missing)
        return self.names


def _repeats(one: Reading, other: Reading) -> bool:
    both_onward = one.signal.onward and other.signal.onward
    return same_place(one, other) and (both_onward or same_target(one, other))
