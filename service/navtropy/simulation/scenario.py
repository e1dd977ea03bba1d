"""What to simulate: the size of the shop, its traffic, and what befalls it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from navtropy.arrays import Ints, Mask
from navtropy.errors import NavtropyError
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
        kinds = [*INCIDENTS, *DISTURBANCES]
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
class Scenario:
    """Equal scenarios give equal clicks. A session has about six."""

    seed: int = 0
    pages: int = 50
    sessions_per_day: int = 20_000
    users: int = 50_000
    start: int = MONDAY
    duration: int = DAY
    site: str = "shop.example"
    episodes: tuple[Episode, ...] = ()
    peak: int = 15 * HOUR
    """The busiest time of day, in UTC."""

    def __post_init__(self) -> None:
        for what, value, least, most in (
            ("pages", self.pages, MIN_PAGES, MAX_PAGES),
            ("users", self.users, 1, MAX_USERS),
            ("sessions a day", self.sessions_per_day, 1, MAX_SESSIONS_PER_DAY),
        ):
            if not least <= value <= most:
                raise NavtropyError(
                    f"the shop can have {least:,} to {most:,} {what}, not {value:,}"
                )

    @property
    def end(self) -> int:
        return self.start + self.duration

    @cached_property
    def shop(self) -> Shop:
        return Shop(self.pages)

    def during(self, kind: str, times: Ints) -> Mask:
        """Which of these times fall in an episode of this kind."""
        inside = np.zeros(len(times), bool)
        for episode in self.episodes:
            if episode.kind == kind:
                inside |= (episode.start <= times) & (times < episode.end)
        return inside
