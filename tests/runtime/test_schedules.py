"""The same clicks give the same counts and alerts, however and whenever they are delivered."""

import random
from bisect import bisect_right
from contextlib import closing
from dataclasses import dataclass
from functools import cache

import orjson
import pytest

from navtropy.clicks.batch import OUTSIDE
from navtropy.config.settings import Settings
from navtropy.outputs import exports
from navtropy.runtime.file_run import FileRun
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY, HOUR, MINUTE, SECOND, from_datetime
from tests.support import deliveries

LIVE = MONDAY + DAY + 11 * HOUR
BROKEN, END = LIVE + 65 * MINUTE, LIVE + 2 * HOUR
SHOP = Scenario(duration=END - MONDAY, episodes=(Episode("broken-link", BROKEN, 30 * MINUTE),))
STEP = 20 * SECOND


@cache
def log():
    clicks = Clicks.merged(list(traffic(SHOP)))
    return clicks.times.tolist(), Renderer(SHOP).json(clicks).splitlines(keepends=True)


@dataclass
class Shipper:
    """One of the servers behind a round-robin balancer."""

    times: list
    lines: list
    period: int
    phase: int
    lag: int
    stall: range
    sent: int = 0

    def due(self, now):
        if now in self.stall:
            return []
        shipped = now - (now - self.phase) % self.period
        start, self.sent = self.sent, bisect_right(self.times, shipped - self.lag)
        return self.lines[start : self.sent]


def shippers(rng, count):
    times, lines = log()
    stalled, start = rng.randrange(2 * count), LIVE + rng.randrange(20, 60) * MINUTE
    stall = range(start, start + rng.choice([5, 20, 60]) * MINUTE)
    return [
        Shipper(
            times[number::count],
            lines[number::count],
            period=rng.choice([STEP, STEP, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR]),
            phase=rng.randrange(180) * STEP,
            lag=rng.choice([0, 0, 1, 10]) * MINUTE,
            stall=stall if number == stalled else range(0),
        )
        for number in range(count)
    ]


def wrong_clock(rng, now):
    start = (now + rng.choice([DAY, 365 * DAY])) // SECOND
    clicks = ({"site": SHOP.site, "user": "x", "page": "/", "ts": start + n} for n in range(100))
    return [orjson.dumps(click) + b"\n" for click in clicks]


def play(navtropy, clock, rng, servers):
    """Returns the lines added to the log's, and the late clicks of each stream's first delivery."""
    unheard, early_late = set(range(len(servers))), 0
    strays, stray_at = [], LIVE + rng.randrange(150) * STEP
    restarts = {LIVE + rng.randrange(360) * STEP for _ in range(2)}
    while any(server.sent < len(server.lines) for server in servers):
        learning = bool(unheard)
        for number, server in enumerate(servers):
            if lines := server.due(clock.now):
                navtropy.send(number, lines)
                unheard -= {number} if clock.now > LIVE else set()
        if clock.now == stray_at:
            navtropy.send(rng.randrange(len(servers)), strays := wrong_clock(rng, clock.now))
        navtropy.step()
        if learning and not unheard:
            navtropy.step()
            early_late = navtropy.status().late
        if clock.now in restarts:
            navtropy.restart()
        clock.now += STEP
    while navtropy.status().held and clock.now < END + 4 * HOUR:
        clock.now += STEP
        navtropy.step()
    return strays, early_late


def followed(edges):
    """The last sessions are still open in the service."""
    return {link: count for link, count in edges.items() if link[1] != OUTSIDE}


def shifts(alerts):
    kept = (a for a in alerts if a.kind in ("transition", "entropy") and a.severity != "info")
    return sorted((alert.id, alert.started, alert.page) for alert in kept)


@pytest.mark.parametrize(
    ("way", "seed"),
    [("files", 0), ("files", 1), ("files", 2), ("http", 3), ("kafka", 4), ("workers", 5)],
)
def test_any_schedule_gives_what_analyze_gives(way, seed, tmp_path, monkeypatch, request):
    rng, clock = random.Random(seed), deliveries.WallClock(monkeypatch, LIVE)
    count = 1 if way == "http" else rng.choice([2, 2, 3])
    navtropy = {
        "files": lambda: deliveries.Files(tmp_path, count),
        "http": lambda: deliveries.Http(tmp_path),
        "kafka": lambda: deliveries.Topic(tmp_path, count, request.getfixturevalue("broker")),
        "workers": lambda: deliveries.Group(count),
    }[way]()
    with closing(navtropy):
        strays, early_late = play(navtropy, clock, rng, servers := shippers(rng, count))
        status, edges = navtropy.status(), navtropy.edges(SHOP.site)

    (tmp_path / "all").write_bytes(b"".join(log()[1] + strays))
    whole = FileRun([tmp_path / "all"], Settings())
    _, *rows = exports.edges(whole.links(), [SHOP.site])
    assert (status.clicks, status.late) == (whole.status().clicks, early_late)
    assert early_late or followed(edges) == followed({(row[1], row[2]): row[3] for row in rows})
    expected, pushed = shifts(whole.status().alert_view.alerts), navtropy.pushed.values()
    assert shifts(status.alert_view.alerts) == shifts(pushed) == expected != []

    # All else that is pushed is true: a stream has stalled, or the log has ended.
    stalls = [server.stall.start for server in servers if server.stall]
    for alert in (alert for alert in pushed if alert.kind not in ("transition", "entropy")):
        assert alert.source
        assert from_datetime(alert.started) > min([*stalls, END])
