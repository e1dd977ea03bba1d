"""Markers, such as deploys, and which of them an alert names."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from operator import attrgetter

import orjson
import xxhash

from navtropy.alerts.models import Alert, Marker

MAX_MARKERS = 5000
MAX_TEXT = 500
LOOK_BACK = timedelta(hours=6)
LOOK_AHEAD = timedelta(minutes=15)
"""A script may set its marker at the end of a deploy, when the harm has already begun."""
MAX_NAMED = 3

_time = attrgetter("time")


def new_marker(text: str, time: datetime, site: str | None) -> Marker:
    """The id follows from the rest, so a marker that is sent twice is kept once."""
    time = time.astimezone(UTC)
    id = xxhash.xxh3_64_hexdigest(orjson.dumps([text, time, site]))
    return Marker(id=id, text=text, time=time, site=site)


def plausible(time: datetime) -> datetime:
    """A date without dashes would otherwise pass for a count of seconds."""
    if not 1980 <= time.year <= 2200:
        raise ValueError("should be a time such as 2026-03-01T09:00Z")
    return time


class Markers:
    def __init__(self, markers: Iterable[Marker] = ()) -> None:
        self.all = sorted({marker.id: marker for marker in markers}.values(), key=_time)

    def add(self, marker: Marker) -> None:
        if marker not in self._between(marker.time, marker.time):
            insort(self.all, marker, key=_time)
            del self.all[:-MAX_MARKERS]

    def remove(self, id: str) -> None:
        self.all = [marker for marker in self.all if marker.id != id]

    def near(self, alert: Alert) -> tuple[Marker, ...]:
        """The nearest to `began` first. One set after it fired may be the fix, and comes last."""
        if alert.site is None:
            return ()
        found = self._between(alert.began - LOOK_BACK, max(alert.started, alert.began + LOOK_AHEAD))
        found = [marker for marker in found if marker.site in (None, alert.site)]
        found.sort(key=lambda marker: (marker.time > alert.started, abs(marker.time - alert.began)))
        return tuple(found[:MAX_NAMED])

    def _between(self, start: datetime, end: datetime) -> list[Marker]:
        first = bisect_left(self.all, start, key=_time)
        return self.all[first : bisect_right(self.all, end, key=_time)]
