"""The names of segments, such as `release 42`, by their ids."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from navtropy.arrays import Records
from navtropy.clicks import segments
from navtropy.state.part import Part

UNNAMED = "a rare segment"
USERS = 3
"""A value is shown and saved once so many users have had it, in case its field names a person."""
_MOST_NAMES, _MOST_HEARD = 4096, 1 << 16


class SegmentNames:
    """Each table drops what has been out of use for longest."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}
        self._heard: dict[int, str] = {}
        self._users: dict[int, set[int]] = {}

    def name(self, segment: int) -> str:
        return segments.fixed_name(segment) or self._names.get(segment, UNNAMED)

    def of_fields(self) -> dict[int, str]:
        """A copy, for any thread, of the names that `segments.fixed_name` does not know."""
        return self._names.copy()

    def learn(self, names: Mapping[int, str]) -> None:
        """Take the names that came with some clicks, before their transitions are added."""
        for segment, name in names.items():
            self._heard.pop(segment, None)
            self._heard[segment] = name
            if segment in self._names:
                self._names[segment] = self._names.pop(segment)
        _trim(self._heard, _MOST_HEARD)

    def add(self, transitions: Records) -> None:
        if self._heard.keys() <= self._names.keys():
            return
        entries = np.flatnonzero(transitions["step"] == 0)
        ids = segments.split(transitions["segment"][entries])[:, -segments.FIELDS :]
        rows, fields = np.nonzero(~np.isin(ids, [0, *self._names]))
        users = transitions["user"][entries[rows]]
        for segment, user in zip(ids[rows, fields].tolist(), users.tolist(), strict=True):
            if segment in self._heard and segment not in self._names:
                self._users.setdefault(segment, set()).add(user)
                if len(self._users[segment]) == USERS:
                    self._names[segment] = self._heard[segment]
                    del self._users[segment]
        _trim(self._names, _MOST_NAMES)
        _trim(self._users, _MOST_HEARD)

    def save(self) -> Part:
        return Part(meta={"names": list(self._names.items())})

    def restore(self, part: Part) -> None:
        self._names = dict(part.meta["names"])


def _trim(table: dict[int, Any], most: int) -> None:
    for key in list(islice(table, max(len(table) - most, 0))):
        del table[key]
