"""What to simulate in an access log."""

from dataclasses import dataclass
from functools import cached_property

from navtropy.errors import NavtropyError
from navtropy.simulation.access.events import KINDS
from navtropy.simulation.access.urls import MAX_PRODUCTS, MIN_PRODUCTS, UrlTable
from navtropy.simulation.scenario import Schedule, require_between
from navtropy.times import MINUTE, SECOND

MAX_USERS = 3_000_000
"""Robots are numbered from here."""


@dataclass(frozen=True)
class AccessScenario(Schedule):
    """Equal scenarios give equal logs, and an episode changes nothing before it starts."""

    sessions_per_day: int = 25_000
    users: int = 500_000
    products: int = 5000
    median_pause: int = 16 * SECOND
    assets: bool = False
    """Whether styles, scripts and images are in the log, or come from a CDN."""
    script_call: bool = False
    """Whether a script on every page makes a request that looks like a page's."""
    weekend: float = 1.0
    """The traffic of a Saturday or Sunday, as a multiple of a weekday's."""

    def __post_init__(self) -> None:
        self.require(KINDS, MAX_USERS)
        require_between("products", self.products, MIN_PRODUCTS, MAX_PRODUCTS)
        if not SECOND <= self.median_pause <= 10 * MINUTE:
            raise NavtropyError("the median pause can be from 1s to 10m")
        if not 0 <= self.weekend <= 10:
            raise NavtropyError(f"a weekend has 0 to 10 times the traffic, not {self.weekend}")

    @cached_property
    def urls(self) -> UrlTable:
        return UrlTable(self.products)
