"""Click streams with known incidents: real sessions laid on a timeline, and the simulated shop."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from navtropy.simulation.clicks import Clicks
from navtropy.simulation.scenario import INCIDENTS, MONDAY, Episode, Scenario
from navtropy.simulation.traffic import NIGHT, SURGE, SWING, traffic
from navtropy.times import DAY, HOUR, MINUTE, SECOND
from tests.support.sequences import public_sessions

PEAK = 15 * HOUR
LOGIN = "/login"
LOOPS = 3


@dataclass
class Stream:
    paths: list[str]
    times: np.ndarray
    users: np.ndarray
    pages: np.ndarray
    culprits: tuple[str, ...] = ()
    """The pages at fault in its incident."""


def disturbances(duration, rng):
    """A night audience, and on every third day each a surge and a crawler at any hour."""
    episodes = [Episode("night-audience", MONDAY, duration)]
    for day in range(1, duration // DAY):
        if kind := {1: "surge", 2: "crawler"}.get(day % 3):
            start = MONDAY + day * DAY + int(rng.integers(DAY))
            episodes.append(Episode(kind, start, int(rng.integers(30, 180)) * MINUTE))
    return episodes


@dataclass(frozen=True)
class Shop:
    name: str
    sessions_per_day: int
    pages: int

    def stream(self, seed, duration, episodes=(), scale=1):
        scenario = Scenario(
            seed=seed,
            pages=self.pages,
            sessions_per_day=self.sessions_per_day * scale,
            users=self.sessions_per_day * scale * 5,
            duration=duration,
            episodes=tuple(episodes),
        )
        clicks = Clicks.merged(list(traffic(scenario)))
        culprits = tuple(episode.page for episode in episodes if episode.page)
        return Stream(scenario.shop.paths, clicks.times, clicks.users, clicks.pages, culprits)


@dataclass(frozen=True)
class Recorded:
    """Sessions drawn from a public data set, with pauses of about half a minute between clicks."""

    name: str
    sessions_per_day: int
    file: str
    in_order: bool = False
    """Whether sessions come in the file's own order, which drifts, and not at random."""

    def stream(self, seed, duration, episodes=(), scale=1):
        rng = np.random.default_rng([seed, 1])
        paths, recorded, offsets = _corpus(self.file)
        scenario = Scenario(duration=duration, episodes=tuple(episodes))
        starts = _arrivals(scenario, self.sessions_per_day * scale, rng)
        drawn = rng.integers(len(offsets) - 1, size=len(starts))
        if self.in_order:
            starts, drawn = np.sort(starts), np.arange(len(starts)) % (len(offsets) - 1)

        # Most of the night's visitors are people who come in by a quarter of the pages.
        owls = np.flatnonzero(recorded[offsets[:-1]] % 4 == 1)
        at_night = scenario.during("night-audience", starts) & (starts % DAY < NIGHT)
        at_night &= rng.random(len(starts)) < 0.6
        drawn[at_night] = rng.choice(owls, at_night.sum())

        lengths = np.minimum(np.diff(offsets)[drawn], 500)
        users, firsts = np.repeat(np.arange(len(starts)), lengths), np.cumsum(lengths) - lengths
        pages = recorded[offsets[drawn][users] + np.arange(len(users)) - firsts[users]]
        pauses = np.minimum(SECOND + 20 * SECOND * rng.lognormal(0, 1, len(users)), 20 * MINUTE)
        elapsed = np.cumsum(pauses.astype(np.int64))
        stream = Stream(
            [*paths, LOGIN], starts[users] + elapsed - elapsed[firsts][users], users, pages
        )

        for episode in episodes:
            if episode.kind in INCIDENTS:
                _strike(
                    stream, episode, scenario.during(episode.kind, stream.times), self.file, rng
                )
        for episode in episodes:
            if episode.kind == "crawler":
                times = np.arange(episode.start, episode.end, SECOND)
                crawler = np.full(len(times), len(starts))
                _append(stream, times, crawler, rng.integers(len(paths), size=len(times)))
        order = np.argsort(stream.times, kind="stable")
        _keep(stream, order[stream.times[order] < scenario.end])
        return stream


SITES = (
    Recorded("MSNBC", 40_000, "msnbc"),
    Recorded("FIFA", 6_000, "fifa98"),
    Shop("shop", 20_000, 50),
    Shop("small shop", 3_000, 30),
)


@cache
def _corpus(file):
    sessions = public_sessions(file)
    names, pages = np.unique(np.concatenate(sessions), return_inverse=True)
    return [f"/p{name}" for name in names], pages, np.cumsum([0, *map(len, sessions)])


@cache
def _link_sessions(file):
    """For each pair of different pages, how many sessions go from one to the other."""
    paths, pages, offsets = _corpus(file)
    size, sessions = len(paths), np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    moves = (sessions[1:] == sessions[:-1]) & (pages[1:] != pages[:-1])
    taken = np.unique(((sessions[1:] * size + pages[:-1]) * size + pages[1:])[moves])
    return np.bincount(taken % size**2, minlength=size**2).astype(np.int32).reshape(size, size)


def _arrivals(scenario, per_day, rng):
    ceiling = (1 + SWING) * SURGE
    count = rng.poisson(ceiling * per_day * scenario.duration / DAY)
    times = rng.integers(scenario.start, scenario.end, count)
    rates = 1 + SWING * np.cos(2 * np.pi * ((times - PEAK) % DAY) / DAY)
    rates *= np.where(scenario.during("surge", times), SURGE, 1)
    return times[rng.random(count) * ceiling < rates]


def _strike(stream, episode, during, file, rng):
    """Change a stream that is still in order of session, at one of the five busiest links."""
    users, pages, counts = stream.users, stream.pages, _link_sessions(file)
    busiest = np.argpartition(counts, -5, axis=None)[-5:]
    source, target = divmod(int(rng.choice(np.sort(busiest))), len(counts))
    follows = np.append(False, (users[1:] == users[:-1]) & (pages[:-1] == source)) & during
    stream.culprits = (stream.paths[source],)
    if episode.kind == "broken-link":
        _cut(stream, follows & (pages == target))
    elif episode.kind == "swap":
        # Swapping two links that are equally popular would change nothing on the page.
        other = np.where(counts[source] <= counts[source, target] / 2, counts[source], 0).argmax()
        one, two = follows & (pages == target), follows & (pages == other)
        pages[one], pages[two] = other, target
    elif episode.kind == "login-loop":
        # Half of the page's visitors are sent to log in and back, until they give up.
        trapped = follows & (rng.random(users[-1] + 1) < 0.5)[users]
        _, firsts = np.unique(users[trapped], return_index=True)
        times, victims = stream.times[trapped][firsts], users[trapped][firsts]
        _cut(stream, trapped)
        for step in range(2 * LOOPS):
            page = source if step % 2 else stream.paths.index(LOGIN)
            _append(stream, times + step * 10 * SECOND, victims, np.full(len(times), page))
        stream.culprits += (LOGIN,)
    else:
        lost = during & (rng.random(users[-1] + 1) < 0.25)[users]
        lost &= np.append(False, users[1:] == users[:-1])
        pages[lost] = rng.integers(len(counts), size=lost.sum())
        stream.culprits = ()


def add_random_tails(stream, start, rng):
    _, from_end = np.unique(stream.users[::-1], return_index=True)
    lasts = len(stream.users) - 1 - from_end
    lasts = lasts[(stream.times[lasts] >= start) & (rng.random(len(lasts)) < 0.25)]
    times, users, end = stream.times[lasts], stream.users[lasts], stream.times[-1]
    for step in range(1, 6):
        pages = rng.integers(len(stream.paths), size=len(lasts))
        _append(stream, times + step * 20 * SECOND, users, pages)
    order = np.argsort(stream.times, kind="stable")
    _keep(stream, order[stream.times[order] <= end])


def _cut(stream, ends):
    """End each session before the first of its clicks that is marked."""
    last = np.full(stream.users[-1] + 1, len(ends))
    np.minimum.at(last, stream.users[ends], np.flatnonzero(ends))
    _keep(stream, np.arange(len(ends)) < last[stream.users])


def _keep(stream, rows):
    stream.times, stream.users, stream.pages = (
        column[rows] for column in (stream.times, stream.users, stream.pages)
    )


def _append(stream, times, users, pages):
    stream.times = np.append(stream.times, times)
    stream.users = np.append(stream.users, users)
    stream.pages = np.append(stream.pages, pages)


def busy_start(seed, rng):
    """Between 11:00 and 18:00, after one day of history or two."""
    return MONDAY + (1 + seed % 2) * DAY + 11 * HOUR + int(rng.integers(7 * HOUR))
