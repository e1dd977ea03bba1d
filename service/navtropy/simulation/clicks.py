"""Simulated clicks in columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from navtropy.arrays import Ints

NO_PAGE = -1


@dataclass(frozen=True)
class Clicks:
    times: Ints
    users: Ints
    pages: Ints
    """Indexes into the shop's `paths`."""
    referrers: Ints
    """The page before, or `NO_PAGE` at the start of a session."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | Ints) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """All the parts, in time order."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        clicks = cls(*map(np.concatenate, columns))
        return clicks[np.argsort(clicks.times, kind="stable")]

    def split(self, time: int) -> tuple[Self, Self]:
        """Those before a time, and the rest."""
        cut = int(np.searchsorted(self.times, time))
        return self[:cut], self[cut:]
