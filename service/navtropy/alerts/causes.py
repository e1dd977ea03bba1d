"""Whether an alarm has the cause of an open incident. One cause is one alert."""

import numpy as np

from navtropy.alerts.diagnosis import diagnose
from navtropy.alerts.failures import in_tally
from navtropy.alerts.incident import Incident
from navtropy.alerts.levels import same_link, same_place, same_target
from navtropy.alerts.models import SEVERITIES
from navtropy.alerts.review import Review
from navtropy.arrays import Records
from navtropy.detect.series import DEAD
from navtropy.detect.signals import Reading
from navtropy.times import from_datetime


def explains_link(incident: Incident, alarm: Reading, review: Review) -> bool:
    """An incident takes in its own link at any level, and side effects that are no worse."""
    diagnosis = diagnose(alarm, review)
    severity = diagnosis.severity
    if incident.alert.kind == "entropy":
        return severity != "critical"
    if incident.failures and _failed_there(incident, alarm):
        return True
    held = incident.held(review.readings)
    for reading in held:
        # A drop that was taken for a side effect must not hide the link's later death.
        own = reading.signal == incident.lead or reading.signal.test == alarm.signal.test
        if own and reading.signal.falls == alarm.signal.falls and same_link(reading, alarm):
            return True
    lead = incident.lead and review.readings.of(incident.lead)
    if not lead:
        return False
    at_once = alarm.start <= from_datetime(incident.alert.started)
    if not lead.signal.falls and same_place(lead, alarm) and at_once:
        return True
    # A page that is gone is gone from everywhere, though a thin link shows no successor yet.
    explained = incident.alert.severity != "info" or incident.successor
    if explained and same_target(lead, alarm) and lead.signal.falls and alarm.signal.falls:
        return True
    if SEVERITIES.index(severity) > SEVERITIES.index(incident.alert.severity):
        return False
    if diagnosis.page and diagnosis.page == diagnose(lead, review, incident.successor).page:
        return True
    if severity == "critical" and alarm.signal.test == DEAD:
        return same_place(lead, alarm) and at_once
    pages = {key for r in held for key in (r.signal.place, r.family, r.signal.target)} - {0}
    touched = {alarm.signal.place, alarm.family, 0 if alarm.signal.onward else alarm.signal.target}
    return bool(pages & touched)


def explains_errors(incident: Incident, errors: Records, review: Review) -> bool:
    """Whether most of these failed requests are the incident's, or are why its link fell."""
    if incident.failures:
        return 2 * len(in_tally(errors, incident.failures.tally)) >= len(errors)
    lead = incident.lead and review.readings.of(incident.lead)
    if not (lead and lead.signal.falls and incident.alert.kind == "transition"):
        return False
    from_there = (errors["places"] == np.uint64(lead.signal.place)).any(axis=1).sum()
    to_there = (errors["path"] == np.uint64(lead.signal.target)).sum()
    enough = 4 * from_there >= lead.expected - lead.hits
    return bool(2 * max(from_there * enough, to_there) >= len(errors))


def _failed_there(incident: Incident, alarm: Reading) -> bool:
    assert incident.failures
    if alarm.signal.falls and alarm.signal.target in incident.failures.paths:
        return True
    return 2 * incident.failures.sources[alarm.signal.place] >= abs(alarm.expected - alarm.hits)
