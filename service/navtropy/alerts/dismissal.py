"""Alarms that prove nothing, for reasons that the tests cannot see."""

import math

from navtropy.alerts.review import Review
from navtropy.clicks.batch import OTHER
from navtropy.detect.cusum import log_ratio
from navtropy.detect.series import DEAD
from navtropy.detect.signals import Reading


def dismiss(alarm: Reading, review: Review) -> bool:
    """If an alarm is to open no incident, put its run right and say so."""
    signal, detector, readings = alarm.signal, review.detector, review.readings
    plain = _plain_nats(alarm, review) if signal.falls else math.inf
    if signal.falls and detector.in_gap(alarm.site):
        readings.restart(signal)
        readings.restart_site(alarm.site)
    elif plain <= 0 or (signal.test != DEAD and _is_first_day(alarm.site, review)):
        readings.restart(signal)
    elif 2 * plain < review.threshold(alarm.site) or _is_alive(alarm, review):
        readings.postpone(signal)
    elif _is_pooled(alarm, review):
        readings.accept([signal])
    else:
        return False
    return True


def _is_alive(alarm: Reading, review: Review) -> bool:
    """A visitor may have followed the link just now, in a trial that is not due yet."""
    if alarm.signal.test != DEAD or alarm.signal.segment:
        return False
    hits = review.detector.pending_hits(alarm.signal.place, alarm.signal.target)
    nats = alarm.nats + hits * math.log(review.detector.parameters.dead)
    return hits > 0 and nats < review.threshold(alarm.site)


def _plain_nats(alarm: Reading, review: Review) -> float:
    """The evidence for a fall from the link's plain share, with no contexts.

    A crowd can raise what its context expects, and then the others only seem to fall short.
    """
    parameters = review.detector.parameters
    left = parameters.dead if alarm.signal.test == DEAD else parameters.drop
    usual = min(max(alarm.usual, parameters.least_share), parameters.margin)
    return float(log_ratio(alarm.hits, max(alarm.visitors, alarm.hits), usual, left * usual))


def _is_first_day(site: int, review: Review) -> bool:
    """After an upgrade, only a dead link is told from the daily cycle until that is known."""
    return bool(review.now < review.detector.tables.sites["born"][site] + review.detector.learning)


def _is_pooled(alarm: Reading, review: Review) -> bool:
    """`(other)` stands for whichever pages had no room, so its links change with them."""
    signal = alarm.signal
    if any(signal == reading.signal for reading in review.readings.wandering(alarm.site)):
        return False
    keys = [signal.place] if signal.onward else [signal.place, signal.target]
    return OTHER in review.names.places(keys).values()
