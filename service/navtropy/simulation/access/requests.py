"""Simulated requests, with what each one really was."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Self

import numpy as np

from navtropy.arrays import Ints, Records, joined
from navtropy.simulation.access.events import KINDS


class Role(IntEnum):
    LANDING = 0
    LINK = 1
    """A page reached by a link or a form on the page that the Referer names."""
    RELOAD = 2
    POST = 3
    REDIRECT = 4
    ERROR = 5
    SCRIPT = 6
    ASSET = 7
    ROBOT = 8


REQUEST = np.dtype(
    [
        ("time", "i8"),
        ("user", "i4"),
        ("number", "i4"),  # The session's own, for the URLs that hold one.
        ("url", "i4"),  # URLs and referrers are numbered by `UrlTable`.
        ("referrer", "i4"),
        ("status", "i2"),
        ("agent", "u1"),
        ("role", "u1"),
        ("post", "?"),
        ("new_release", "?"),
    ],
    align=True,
)
LOSS = np.dtype([("time", "i8"), ("kind", "i8")])
"""The first time that a session meets a fault, which is an index into `KINDS`."""


def rows_of(dtype: np.dtype[Any], time: Ints, **columns: Any) -> Records:
    """Fields that are not given are zero."""
    rows = np.zeros(len(time), dtype)
    for name, column in {"time": time, **columns}.items():
        rows[name] = column
    return rows


@dataclass(frozen=True)
class Requests:
    rows: Records = field(default_factory=lambda: np.zeros(0, REQUEST))
    losses: Records = field(default_factory=lambda: np.zeros(0, LOSS))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def times(self) -> Ints:
        return self.rows["time"]

    @property
    def users(self) -> Ints:
        return self.rows["user"]

    @property
    def roles(self) -> Records:
        return self.rows["role"]

    def lost_times(self, kind: str) -> Ints:
        """When each visitor who was lost to this fault first met it."""
        return np.asarray(self.losses["time"][self.losses["kind"] == KINDS.index(kind)])

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """All the parts, in time order."""
        tables = joined([part.rows for part in parts]), joined([part.losses for part in parts])
        return cls(*(table.take(np.argsort(table["time"], kind="stable")) for table in tables))

    def split(self, time: int) -> tuple[Self, Self]:
        """Those before a time, and the rest."""
        row, loss = (int(np.searchsorted(t["time"], time)) for t in (self.rows, self.losses))
        make = type(self)
        return make(self.rows[:row], self.losses[:loss]), make(self.rows[row:], self.losses[loss:])
