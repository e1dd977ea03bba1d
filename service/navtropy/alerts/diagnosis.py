"""What a change on a page means: how severe it is, and why."""

from typing import NamedTuple

from navtropy.alerts.models import Severity
from navtropy.alerts.review import Review
from navtropy.detect.readings import Readings
from navtropy.detect.series import DROP, RISE
from navtropy.detect.signals import Reading
from navtropy.times import DAY, HOUR

_MOST = 0.5
"""One change explains another if it accounts for this much of it."""
_NEARLY_NONE, _DEAD = 0.25, 0.15
_ENOUGH = 10
"""Visitors who should have gone on, before it means anything that nearly none did."""
_TRAPPED = 3


class Diagnosis(NamedTuple):
    severity: Severity
    cause: str = ""
    """Words for the summary, in which `{}` stands for `page`."""
    page: int = 0


def diagnose(lead: Reading, review: Review, successor: int = 0) -> Diagnosis:
    """A `successor` that was found earlier stands, though it may since have been replaced too."""
    signal, readings, suspicion = lead.signal, review.readings, review.suspicion
    if not signal.falls:
        return _trap(signal.target, readings) or Diagnosis("info")

    lost, dead = lead.expected - lead.hits, lead.hits <= _DEAD * lead.expected
    if successor:
        return _replaced(lead, successor, readings)
    others = [r for r in readings.links(signal.place, RISE) if r.signal.target != signal.target]
    if _is_script(lead):
        return Diagnosis("info", "A fixed route, such as a script's, has changed")
    if slow := _slow_change(lead, review):
        return slow
    successors = [link for link in others if _could_replace(link, lead, readings)]
    if successors and not signal.onward and _followed(successors, review) >= _MOST * lost:
        heir = max(successors, key=lambda link: link.followed)
        return _replaced(lead, heir.signal.target, readings)

    rises = [link for link in others if link.nats >= suspicion and link.born < lead.start]
    for link in rises:
        # After a swap, the link that fell has the share that the other had.
        left = link.usual * lead.visitors
        swapped = left < _ENOUGH or lead.hits > _NEARLY_NONE * left
        if link.change >= -_MOST * lead.change and swapped and not signal.onward:
            return Diagnosis("warning", "Visitors go to {} instead", link.signal.target)
    onward = readings.links(signal.place, DROP)[:1]
    leaving = any(link.nats >= suspicion for link in onward)
    return Diagnosis("critical" if dead or leaving else "warning")


def _is_script(lead: Reading) -> bool:
    """Whether the link was a step of one long walk, which now goes another way."""
    if lead.followed_deep <= _MOST * lead.followed:
        return False
    stayed_away = lead.expected < _MOST * lead.usual * lead.visitors
    return stayed_away or (_went_elsewhere(lead) and lead.sure > _NEARLY_NONE * lead.expected)


def _went_elsewhere(lead: Reading) -> bool:
    """Had the link been dead, those who were sure to follow it would have been stranded."""
    return lead.stranded < _MOST * lead.sure * (1 - lead.hits / max(lead.expected, 1))


def _slow_change(lead: Reading, review: Review) -> Diagnosis | None:
    """What takes days to prove is mostly content that has aged, unless it is a main step."""
    days, parameters = (review.now - lead.start) / DAY, review.detector.parameters
    if days * min(parameters.least_evidence / max(lead.nats, 1), 1) < 1:
        return None
    if lead.hits > 1 + parameters.dead * lead.expected:
        return Diagnosis("info", "It has faded over days")
    main = lead.usual >= parameters.main_step and not _went_elsewhere(lead)
    if not main and lead.expected < parameters.minor_visitors * days:
        return Diagnosis("info", "Few visitors follow it")
    return None


def _could_replace(link: Reading, old: Reading, readings: Readings) -> bool:
    """Whether a new link leads to a renamed page, or to the next story or product of a kind."""
    if link.signal.onward or link.born < old.start - HOUR:
        return False
    page = readings.page(link.signal.target)
    new = page is None or page.born > old.start - DAY
    return link.target_family == old.target_family and bool(new or link.target_family)


def _followed(links: list[Reading], review: Review) -> int:
    """With the trials that are not due yet, since a busy link alarms on the first few that are."""
    pending = review.detector.pending_hits
    return sum(link.followed + pending(link.signal.place, link.signal.target) for link in links)


def _replaced(old: Reading, page: int, readings: Readings) -> Diagnosis:
    trap = _trap(page, readings) or _dead_end(page, old.signal.target, readings)
    return trap or Diagnosis("info", "Visitors go to the new page {} instead", page)


def _trap(place: int, readings: Readings) -> Diagnosis | None:
    page = readings.page(place)
    if page and page.visitors >= _TRAPPED and page.trials > 2 * page.visitors + 1:
        return Diagnosis("critical", "Visitors are sent to {} again and again", place)
    return None


def _dead_end(new: int, old: int, readings: Readings) -> Diagnosis | None:
    """A page that says "not found", but is served with a 200, is no rename."""
    page, before = readings.page(new), readings.links(old, DROP)[:1]
    if page and before and not page.family:
        usual = before[0].usual * page.visitors
        if usual >= _ENOUGH and page.went_on <= _NEARLY_NONE * usual:
            return Diagnosis("critical", "Visitors reach {} instead, and leave", new)
    return None
