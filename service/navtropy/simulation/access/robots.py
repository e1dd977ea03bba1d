"""The clients that are not people. Only the search engine says so in its agent."""

from collections.abc import Callable, Iterator

import numpy as np

from navtropy.arrays import Ints, Records
from navtropy.simulation.access.agents import DESKTOP_CHROME, GOOGLEBOT, agents_of
from navtropy.simulation.access.events import KINDS
from navtropy.simulation.access.requests import REQUEST, Role, rows_of
from navtropy.simulation.access.scenario import MAX_USERS, AccessScenario
from navtropy.simulation.access.urls import NO_REFERRER, PROBES, UrlTable
from navtropy.times import DAY, HOUR, SECOND

_CRAWLER, _SCANNERS, _SCRAPERS, _WALKERS = (MAX_USERS + n for n in (0, 1000, 100_000, 200_000))
_SCRAPER_ADDRESSES = 5000
_WALKER_BEAT = 4 * SECOND

Robot = Callable[[UrlTable, Ints, np.random.Generator], Records]


def robots(scenario: AccessScenario, batch: int, start: int, end: int) -> Iterator[Records]:
    """A search engine and a few probes are always there. The others come with their episodes."""
    usual = scenario.sessions_per_day * (end - start) / DAY
    rng = np.random.default_rng([scenario.seed, batch, 1 + len(KINDS)])
    robot: Robot
    for robot, share in ((_crawler, 0.05), (_probes, 0.005)):
        yield robot(scenario.urls, rng.integers(start, end, rng.poisson(share * usual)), rng)
    episodic: dict[str, tuple[Robot, float]] = {
        "scraper": (_scraper, 4),
        "walker": (_walker, 0.2),
        "scanner": (_scanner, 4),
    }
    for kind, (robot, share) in episodic.items():
        if scenario.overlaps(kind, start, end):
            rng = np.random.default_rng([scenario.seed, batch, 1 + KINDS.index(kind)])
            times = rng.integers(start, end, rng.poisson(share * usual))
            yield robot(scenario.urls, times[scenario.during(kind, times)], rng)


def _requests(times: Ints, **columns: object) -> Records:
    usual = {"role": Role.ROBOT, "status": 200, "agent": DESKTOP_CHROME}
    return rows_of(REQUEST, times, **(usual | columns))


def _crawler(urls: UrlTable, times: Ints, rng: np.random.Generator) -> Records:
    pages = rng.integers(urls.collections.start, urls.products.stop, len(times))
    return _requests(times, user=_CRAWLER, agent=GOOGLEBOT, url=pages)


def _probes(urls: UrlTable, times: Ints, rng: np.random.Generator) -> Records:
    """Requests for what is not there, from another address each hour."""
    paths = rng.choice([urls[path] for path in PROBES], len(times))
    return _requests(times, user=_SCANNERS + times // HOUR % 10_000, url=paths, status=404)


def _scanner(urls: UrlTable, times: Ints, rng: np.random.Generator) -> Records:
    """Probes from a dozen addresses, and bad input that makes real pages answer 500."""
    rows = _probes(urls, times, rng)
    rows["user"] += rng.integers(12, size=len(rows))
    rows["referrer"] = np.where(rows["user"] % 3 == 0, urls["/"], urls[NO_REFERRER])
    attacks = np.flatnonzero(rng.random(len(rows)) < 0.15)
    posts = rng.random(len(attacks)) < 0.5
    rows["url"][attacks] = np.where(posts, urls["/login"], urls.searches.start)
    rows["status"][attacks], rows["post"][attacks] = 500, posts
    return rows


def _scraper(urls: UrlTable, times: Ints, rng: np.random.Generator) -> Records:
    """Products at random, spread so thinly over addresses that none of them is busy."""
    users = _SCRAPERS + rng.integers(_SCRAPER_ADDRESSES, size=len(times))
    pages = rng.integers(urls.products.start, urls.products.stop, len(times))
    return _requests(times, user=users, agent=agents_of(users), url=pages)


def _walker(urls: UrlTable, times: Ints, rng: np.random.Generator) -> Records:
    """A script that takes the same walk at an even beat, from a new address each time."""
    walk = [urls["/"], urls.collections[3], urls.products[3], urls["/cart"], urls["/help"]]
    walk += [urls["/help/warranty"], urls["/"], urls["/deals"], urls["/login"]]
    return _requests(
        np.add.outer(times, _WALKER_BEAT * np.arange(len(walk))).ravel(),
        user=np.repeat(_WALKERS + rng.integers(900_000, size=len(times)), len(walk)),
        url=np.tile(walk, len(times)),
        referrer=np.tile([urls[NO_REFERRER], *walk[:-1]], len(times)),
    )
