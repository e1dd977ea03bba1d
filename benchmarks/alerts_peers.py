"""Detectors that follow one number, for comparison. Each returns the times of its alerts."""

import numpy as np
from river import drift

from navtropy.markov.chain.entropy import entropy
from navtropy.times import DAY, HOUR, MINUTE, from_datetime
from tests.support.alerting import SITE

STEP = 5 * MINUTE
WINDOW = 15 * MINUTE


class Signals:
    """Read from the time buckets a day at a time, while they still have each minute."""

    def __init__(self):
        self.windowed, self.recent = [], []

    def read(self, view, start, end):
        for time in range(start + STEP, end + 1, STEP):
            if (value := entropy(view.links(SITE, time - WINDOW, time).links)) is not None:
                self.windowed.append((time, value))
        for point in view.series(SITE, start, end):
            if point.recent_entropy is not None:
                self.recent.append((from_datetime(point.time), point.recent_entropy))


def three_sigma(signals):
    """The entropy of the last 15 minutes, against its mean and deviation over the past day."""
    times, values = np.array(signals.windowed).T
    day = DAY // STEP
    odd = [
        abs(values[at] - values[at - day : at].mean()) > 3 * values[at - day : at].std()
        for at in range(day, len(values))
    ]
    return _distinct(times[day:][odd])


def adwin(signals):
    return _river(drift.ADWIN(clock=1), signals)


def page_hinkley(signals):
    return _river(drift.PageHinkley(), signals)


def _river(detector, signals):
    """Recent entropy, which the traffic rate does not move, scaled by its first day."""
    times, values = np.array(signals.recent).T
    first_day = times < signals.windowed[0][0] + DAY
    scaled = (values - values[first_day].mean()) / values[first_day].std()
    found = []
    for time, value, learning in zip(times, scaled, first_day, strict=True):
        detector.update(value)
        if detector.drift_detected and not learning:
            found.append(time)
    return _distinct(np.array(found))


def _distinct(times):
    """Alarms less than an hour apart are one alert."""
    return times[np.diff(times, prepend=0) > HOUR].astype(np.int64).tolist()


PEERS = {"3-sigma band": three_sigma, "ADWIN": adwin, "Page-Hinkley": page_hinkley}
