"""A marker for each new value of the `release` segment."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from navtropy.alerts.markers import new_marker
from navtropy.alerts.models import Marker
from navtropy.arrays import Records
from navtropy.clicks import segments
from navtropy.counts.segment_names import UNNAMED, SegmentNames
from navtropy.state.part import Part
from navtropy.times import MINUTE, to_datetime

ALREADY_OUT = 5 * MINUTE
"""The releases that a site shows in its first minutes were deployed before we looked."""
MAX_RELEASES = 4096

_Release = tuple[str, int]
"""A site's name and a segment's id."""


class Releases:
    """Each table drops what has been out of use for longest."""

    def __init__(self, fields: Sequence[str], names: SegmentNames) -> None:
        self._field = fields.index("release") if "release" in fields else None
        self._names = names
        self._first_times: dict[str, int] = {}
        self._unnamed: dict[_Release, int] = {}
        """When each was first seen. A value has no name until several users have had it."""
        self._known: dict[_Release, None] = {}

    def add(self, transitions: Records, site_names: Sequence[str]) -> list[Marker]:
        """The new markers. Call it after `SegmentNames.add`."""
        if self._field is None:
            return []
        parts = segments.field_parts(transitions["segment"], self._field)
        rows = np.flatnonzero((parts != 0) & (transitions["step"] == 0))
        keys = transitions["site"][rows].astype(np.int64) << 32 | parts[rows].astype(np.int64)
        markers = []
        for row in rows[np.sort(np.unique(keys, return_index=True)[1])].tolist():
            site, time = site_names[transitions["site"][row]], int(transitions["time"][row])
            release = site, segments.field_id(int(parts[row]))
            if time < self._first_times.setdefault(site, time) + ALREADY_OUT:
                self._known[release] = None
            elif release in self._known:
                self._known[release] = self._known.pop(release)
            else:
                self._unnamed.setdefault(release, time)
                if (name := self._names.name(release[1])) != UNNAMED:
                    markers.append(new_marker(name, to_datetime(self._unnamed.pop(release)), site))
                    self._known[release] = None
        for table in (self._first_times, self._unnamed, self._known):
            for key in list(islice(table, max(len(table) - MAX_RELEASES, 0))):
                del table[key]  # type: ignore[arg-type]
        return markers

    def save(self) -> Part:
        unnamed = [(*release, time) for release, time in self._unnamed.items()]
        first_times = self._first_times.copy()
        return Part(meta={"first": first_times, "unnamed": unnamed, "known": list(self._known)})

    def restore(self, part: Part) -> None:
        self._first_times = dict(part.meta["first"])
        self._unnamed = {(site, segment): time for site, segment, time in part.meta["unnamed"]}
        self._known = dict.fromkeys(map(tuple, part.meta["known"]))
