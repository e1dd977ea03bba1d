"""What to simulate: the size of the shop, its traffic, and what befalls it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from navtropy.arrays import Ints, Mask
from navtropy.errors import NavtropyError
from navtropy.simulation.access.events import KINDS as REQUEST_KINDS
from navtropy.simulation.shop import MAX_PAGES, MIN_PAGES, Shop
from navtropy.times import DAY, HOUR, from_datetime

INCIDENTS = {"broken-link": "/cart", "swap": "/", "login-loop": "/login", "wandering": None}
"""Each kind of incident, with the page at fault."""
DISTURBANCES = ("surge", "night-audience", "crawler")
"""Changes in traffic that are nobody's fault, and should raise no alert."""

MONDAY = from_datetime(datetime(2026, 1, 5, tzinfo=UTC))
MAX_USERS = 16_000_000
MAX_SESSIONS_PER_DAY = 1_000_000_000


@dataclass(frozen=True)
class Episode:
    """An incident or a disturbance, in event time."""

    kind: str
    start: int
    duration: int

    def __post_init__(self) -> None:
        kinds = dict.fromkeys([*INCIDENTS, *DISTURBANCES, *REQUEST_KINDS])
        if self.kind not in kinds:
            raise NavtropyError(f"cannot simulate {self.kind!r}: choose from {', '.join(kinds)}")

    @property
    def end(self) -> int:
        return self.start + self.duration

    @property
    def page(self) -> str | None:
        """The page at fault, where there is one."""
        return INCIDENTS.get(self.kind)


@dataclass(frozen=True)
class Schedule:
    """What a simulation of clicks and one of requests have in common."""

    seed: int = 0
    sessions_per_day: int = 20_000
    users: int = 50_000
    start: int = MONDAY
    duration: int = DAY
    site: str = "shop.example"
    episodes: tuple[Episode, ...] = ()
    peak: int = 15 * HOUR
    """The busiest time of day, in UTC."""

    @property
    def end(self) -> int:
        return self.start + self.duration

    def during(self, kind: str, times: Ints) -> Mask:
        """Which of these times fall in an episode of this kind."""
        inside = np.zeros(len(times), bool)
        for episode in self.episodes:
            if episode.kind == kind:
                inside |= (episode.start <= times) & (times < episode.end)
        return inside

    def overlaps(self, kind: str, start: int, end: int) -> bool:
        return any(e.kind == kind and e.start < end and start < e.end for e in self.episodes)

    def require(self, kinds: Collection[str], most_users: int) -> None:
        require_between("users", self.users, 1, most_users)
        require_between("sessions a day", self.sessions_per_day, 1, MAX_SESSIONS_PER_DAY)
        for episode in self.episodes:
            if episode.kind not in kinds:
                way = "with" if episode.kind in REQUEST_KINDS else "without"
                raise NavtropyError(f"{episode.kind!r} is simulated only {way} --requests")


@dataclass(frozen=True)
class Scenario(Schedule):
    """Equal scenarios give equal clicks. A session has about six."""

    pages: int = 50

    def __post_init__(self) -> None:
        require_between("pages", self.pages, MIN_PAGES, MAX_PAGES)
        self.require([*INCIDENTS, *DISTURBANCES], MAX_USERS)

    @cached_property
    def shop(self) -> Shop:
        return Shop(self.pages)


def require_between(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise NavtropyError(f"the shop can have {least:,} to {most:,} {what}, not {value:,}")
