"""Who arrives when, and the stream of clicks that results."""

import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from navtropy.arrays import Floats, Ints
from navtropy.simulation.access.requests import Requests
from navtropy.simulation.clicks import NO_PAGE, Clicks
from navtropy.simulation.scenario import Scenario
from navtropy.simulation.shop import DEPARTMENTS
from navtropy.simulation.walk import walk
from navtropy.times import DAY, HOUR, SECOND, wall_clock

SWING = 9 / 11
"""The amplitude that makes the peak ten times the trough."""
SURGE = 5
REGULARS = 0.2
"""The share of users who make half of the visits."""
NIGHT = 6 * HOUR
NIGHT_OWLS = 0.6
"""The share of a night audience that comes for one department."""
CRAWL_PAUSE = SECOND
SESSIONS_PER_BATCH = 50_000
LIVE_TICK_SECONDS = 0.25

Batch = TypeVar("Batch", Clicks, Requests)


def traffic(scenario: Scenario) -> Iterator[Clicks]:
    """Clicks in time order, in batches of bounded size, none of them empty."""
    stride = min(DAY, DAY * SESSIONS_PER_BATCH // scenario.sessions_per_day)
    unfinished: list[Clicks] = []
    for number, start in enumerate(range(scenario.start, scenario.end, stride)):
        end = min(start + stride, scenario.end)
        rng = np.random.default_rng([scenario.seed, number])
        times = _arrivals(scenario, start, end, rng)
        rounds = walk(scenario, times, _visitors(scenario, times, rng), rng)
        ready, rest = Clicks.merged([*unfinished, *rounds, _crawl(scenario, start, end)]).split(end)
        unfinished = [rest]
        if len(ready):
            yield ready


def live(batches: Iterable[Batch], stop: threading.Event) -> Iterator[Batch]:
    """The same clicks or requests, each held until the wall clock reaches its time."""
    for waiting in batches:
        while len(waiting):
            due, waiting = waiting.split(wall_clock())
            if len(due):
                yield due
            if stop.wait(LIVE_TICK_SECONDS if len(waiting) else 0):
                return


def _arrivals(scenario: Scenario, start: int, end: int, rng: np.random.Generator) -> Ints:
    """A Poisson process, drawn at the highest rate and thinned to the rate of each moment."""
    surges = scenario.overlaps("surge", start, end)
    ceiling = (1 + SWING) * (SURGE if surges else 1)
    expected = ceiling * scenario.sessions_per_day * (end - start) / DAY
    times = np.sort(rng.integers(start, end, rng.poisson(expected)))
    rates = daily_cycle(times - scenario.peak) * np.where(scenario.during("surge", times), SURGE, 1)
    return times[rng.random(len(times)) * ceiling < rates]


def daily_cycle(since_peak: Ints) -> Floats:
    return np.asarray(1 + SWING * np.cos(2 * np.pi * (since_peak % DAY) / DAY))


def _visitors(scenario: Scenario, times: Ints, rng: np.random.Generator) -> Ints:
    pools = np.where(rng.random(len(times)) < 0.5, REGULARS, 1) * scenario.users
    users = (rng.random(len(times)) * pools).astype(np.int64)
    at_night = scenario.during("night-audience", times) & (times % DAY < NIGHT)
    owls = at_night & (rng.random(len(times)) < NIGHT_OWLS)
    return np.asarray(users - owls * (users % DEPARTMENTS))


def _crawl(scenario: Scenario, start: int, end: int) -> Clicks:
    """One more user, who fetches every page in turn for as long as the episode lasts."""
    ticks = np.arange(-(-start // CRAWL_PAUSE), -(-end // CRAWL_PAUSE))
    ticks = ticks[scenario.during("crawler", ticks * CRAWL_PAUSE)]
    user, referrer = np.full(len(ticks), scenario.users), np.full(len(ticks), NO_PAGE)
    return Clicks(ticks * CRAWL_PAUSE, user, ticks % scenario.pages, referrer)
