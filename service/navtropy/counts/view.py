"""Copies of the counts that analysis can read at leisure while ingestion goes on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from navtropy.arrays import Ints, Keys
from navtropy.counts.traits import PageTraits
from navtropy.markov.tables import Counts, Histories, UserLinks


@dataclass(frozen=True)
class SiteCounts:
    """One site's tables at one moment, with its pages numbered from 0, which is `(outside)`.

    While sessions are open a page can have more arrivals than departures, or no departure at all.
    """

    name: str
    pages: list[str]
    links: Counts
    histories: Histories
    users: UserLinks
    """All users of a file; in the service, a bounded sample chosen by hash."""
    user_keys: Keys
    """The hash of each user in `users`."""
    user_total: int
    """How many users the sample stands for."""
    inferred: Counts | None = None
    """The part of `links` that was not seen, such as returns by the Back button."""
    traits: PageTraits | None = None

    @cached_property
    def families(self) -> dict[str, str]:
        """The family of each page that has one."""
        if not self.traits:
            return {}
        names, numbers = self.traits.family_names, self.traits.families.tolist()
        return {page: names[n] for page, n in zip(self.pages, numbers, strict=True) if n >= 0}

    @cached_property
    def views(self) -> Ints:
        """Clicks on each page, and exits for `(outside)`."""
        seen = self.links if self.inferred is None else self.links - self.inferred
        return np.asarray(seen.sum(axis=0))

    @cached_property
    def states(self) -> dict[str, int]:
        return {page: state for state, page in enumerate(self.pages)}


@dataclass(frozen=True)
class UserCounts:
    """One user's tables, numbered like the pages of a `SiteCounts`."""

    key: int
    clicks: int
    entropy: float | None
    links: UserLinks
    trail: list[int]
    """The last pages of the user's latest session, oldest first."""
    session_open: bool
