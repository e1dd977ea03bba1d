"""Who arrives when, from where, and on which page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from navtropy.arrays import Floats, Ints, Records
from navtropy.simulation.access.agents import agents_of
from navtropy.simulation.access.draws import weighted
from navtropy.simulation.access.events import KINDS
from navtropy.simulation.access.links import KIND
from navtropy.simulation.access.requests import rows_of
from navtropy.simulation.access.scenario import MAX_USERS, AccessScenario
from navtropy.simulation.access.urls import BLOG, NO_REFERRER, SEARCH_ENGINE, SOCIAL
from navtropy.simulation.scenario import MONDAY
from navtropy.simulation.traffic import REGULARS, SWING, daily_cycle
from navtropy.simulation.walk import WANDERERS
from navtropy.times import DAY

NEW_RELEASE_SHARE = 0.2
ARRIVAL = np.dtype(
    [
        ("time", "i8"),
        ("key", "u8"),  # The seed of the session's draws.
        ("user", "i8"),
        ("agent", "i8"),
        ("kind", "i8"),
        ("page", "i8"),  # 0 to draw one of that kind.
        ("tag", "i8"),
        ("referrer", "i8"),
        ("bounce", "f8"),
        ("wanders", "?"),
        ("new_release", "?"),
    ],
    align=True,
)


@dataclass(frozen=True)
class _Origin:
    percent: int
    """Of the usual traffic. A campaign's comes on top of it."""
    kind: str
    referrer: str = NO_REFERRER
    tag: str = ""
    bounce: float = 0
    """The share who leave at once, before the page's usual choices apply to the rest."""


_USUAL = (
    _Origin(27, "/"),
    _Origin(4, "sign-in"),
    _Origin(3, "product"),
    _Origin(1, "/cart"),
    _Origin(2, "/deals"),
    _Origin(18, "/", SEARCH_ENGINE),
    _Origin(15, "collection", SEARCH_ENGINE, bounce=0.1),
    _Origin(18, "product", SEARCH_ENGINE, bounce=0.2),
    _Origin(4, "product", SEARCH_ENGINE, "advert", 0.3),
    _Origin(3, "story", SOCIAL, bounce=0.3),
    _Origin(3, "product", BLOG, bounce=0.1),
    _Origin(2, "/deals", tag="newsletter", bounce=0.2),
)
_CAMPAIGNS = {
    "newsletter": _Origin(200, "/deals", tag="newsletter", bounce=0.6),
    "advert": _Origin(100, "/", SEARCH_ENGINE, "advert", 0.7),
    "viral": _Origin(400, "product", SOCIAL, bounce=0.9),
}
_VIRAL_PRODUCT = 42


def arrivals(scenario: AccessScenario, batch: int, start: int, end: int) -> Iterator[Records]:
    """The usual visitors, then those of each campaign. Each has a generator of its own."""
    rng = np.random.default_rng([scenario.seed, batch])
    times = _times(scenario, start, end, 1, rng)
    pools = np.where(rng.random(len(times)) < 0.5, REGULARS, 1) * scenario.users
    yield _visitors(scenario, times, rng.random(len(times)) * pools, _USUAL, rng)
    for kind, origin in _CAMPAIGNS.items():
        if scenario.overlaps(kind, start, end):
            rng = np.random.default_rng([scenario.seed, batch, 1 + KINDS.index(kind)])
            times = _times(scenario, start, end, origin.percent / 100, rng)
            visitors = _visitors(scenario, times, rng.random(len(times)) * MAX_USERS, [origin], rng)
            if kind == "viral":
                visitors["page"] = scenario.urls.products[_VIRAL_PRODUCT]
            yield visitors[scenario.during(kind, times)]


def _times(
    scenario: AccessScenario, start: int, end: int, scale: float, rng: np.random.Generator
) -> Ints:
    """A Poisson process, drawn at the highest rate and thinned to the rate of each moment."""
    ceiling = (1 + SWING) * max(1, scenario.weekend)
    expected = scale * ceiling * scenario.sessions_per_day * (end - start) / DAY
    times = np.sort(rng.integers(start, end, rng.poisson(expected)))
    weekly = np.where((times - MONDAY) // DAY % 7 >= 5, scenario.weekend, 1)
    return times[rng.random(len(times)) * ceiling < weekly * daily_cycle(times - scenario.peak)]


def _visitors(
    scenario: AccessScenario,
    times: Ints,
    users: Floats,
    origins: Sequence[_Origin],
    rng: np.random.Generator,
) -> Records:
    urls, count = scenario.urls, len(times)
    chosen = weighted([origin.percent for origin in origins], rng.random(count))
    released = scenario.during("release", times) | scenario.during("dead-button-release", times)
    return rows_of(
        ARRIVAL,
        times,
        key=rng.integers(2**64, size=count, dtype=np.uint64),
        user=users,
        agent=agents_of(users.astype(np.int64)),
        kind=np.array([KIND[origin.kind] for origin in origins])[chosen],
        tag=np.array([urls.tag(origin.tag) for origin in origins])[chosen],
        referrer=np.array([urls[origin.referrer] for origin in origins])[chosen],
        bounce=np.array([origin.bounce for origin in origins])[chosen],
        wanders=scenario.during("wandering", times) & (rng.random(count) < WANDERERS),
        new_release=released & (rng.random(count) < NEW_RELEASE_SHARE),
    )
