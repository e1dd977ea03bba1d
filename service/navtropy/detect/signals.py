"""The state of the tests, as plain values."""

from dataclasses import dataclass
from typing import NamedTuple

from navtropy.detect.series import ONWARD, RISE


class Signal(NamedTuple):
    """One test of one link in one series."""

    place: int
    segment: int
    target: int
    test: int

    @property
    def falls(self) -> bool:
        return self.test != RISE

    @property
    def onward(self) -> bool:
        return self.target == int(ONWARD)


@dataclass(frozen=True)
class Reading:
    """A signal's run, with what is known of its link."""

    signal: Signal
    site: int
    nats: float
    start: int
    visitors: int
    hits: int
    expected: float
    sure: float
    stranded: float
    quiet: bool
    """No alert holds it, and it has not alarmed."""
    usual: float
    """The share of the page's visitors who usually follow the link."""
    family: int
    target_family: int
    families: int
    """How many of the link's two ends are families."""
    born: int
    followed: int
    """Since the link was `born`."""
    followed_deep: int

    @property
    def change(self) -> float:
        """By how much the link's share of visitors has risen."""
        return (self.hits - self.expected) / max(self.visitors, 1)


@dataclass(frozen=True)
class PageFacts:
    """Counts are since the page's series was `born`."""

    born: int
    family: int
    visitors: int
    trials: int
    went_on: int


class RunCounts(NamedTuple):
    """A run's counts so far."""

    hits: float
    usual: float
    """The hits that would have been usual."""
    exposure: float
    """What hits are a rate of."""
