"""The access log is judged by its text alone, and the truth that comes with it against that."""

import re
from collections import Counter, namedtuple
from dataclasses import replace
from datetime import datetime
from functools import cache

import numpy as np
import orjson
import pytest

from navtropy.errors import NavtropyError
from navtropy.simulation.access.events import EVENTS, FAULTS, KINDS
from navtropy.simulation.access.render import AccessRenderer
from navtropy.simulation.access.requests import Requests, Role
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.access.traffic import requests
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.times import DAY, HOUR, SECOND

SHOP = AccessScenario(start=MONDAY + 13 * HOUR, duration=3 * HOUR, sessions_per_day=25_000)
SPAN = (SHOP.start + HOUR, 2 * HOUR)
RENDERER = AccessRenderer(SHOP)
ORIGIN = "https://shop.example"
Line = namedtuple("Line", "address time method url status referrer agent")
COMBINED = re.compile(r'(\S+) - - \[(.*?)\] "(\w+) (\S+) HTTP/1.1" (\d+) \d+ "(.*?)" "(.*?)"\n')


@cache
def simulated(*kinds, **changes):
    scenario = replace(SHOP, episodes=tuple(Episode(kind, *SPAN) for kind in kinds), **changes)
    return Requests.merged(list(requests(scenario)))


def lines_of(batch):
    lines = list(map(Line._make, COMBINED.findall(RENDERER.combined(batch).decode())))
    assert len(lines) == len(batch)
    return lines


def during(*kinds, **changes):
    return lines_of(simulated(*kinds, **changes).split(SPAN[0] + 5 * SECOND)[1])


def page(url):
    path = re.sub(r"/\d+", "/{id}", url.removeprefix(ORIGIN).partition("?")[0])
    return "/products/*" if path.startswith("/products/") else path


def followed(lines, event):
    link = ("200", event.page, event.target)
    return [line for line in lines if (line.status, page(line.referrer), page(line.url)) == link]


@pytest.mark.parametrize("kind", KINDS)
def test_an_event_changes_the_log_and_nothing_before_it(kind):
    (usual, usual_later), (before, later) = (
        b.split(SPAN[0]) for b in (simulated(), simulated(kind))
    )
    assert np.array_equal(before.rows, usual.rows)
    assert not np.array_equal(later.rows, usual_later.rows)
    assert bool(len(later.losses)) == (kind in FAULTS) and not len(before.losses)


@pytest.mark.parametrize("kind", [kind for kind in FAULTS if not EVENTS[kind].segment])
def test_a_fault_stops_its_link_and_loses_those_who_would_have_taken_it(kind):
    event, lines = EVENTS[kind], during(kind)
    lost = len(simulated(kind).lost_times(kind))
    assert not followed(lines, event)
    assert lost == pytest.approx(len({line.address for line in followed(during(), event)}), abs=8)
    if event.path:
        failure = (event.path, str(event.status), event.page)
        failed = [line for line in lines if (line.url, line.status, page(line.referrer)) == failure]
        assert len({line.address for line in failed}) == pytest.approx(lost, abs=3)


def test_a_fault_in_one_segment_spares_the_others():
    event = EVENTS["dead-button"]
    through = followed(during("dead-button-iphone"), event)
    assert through and not any("iPhone" in line.agent for line in through)
    batch = simulated("dead-button-release").split(SPAN[0])[1]
    records = list(map(orjson.loads, RENDERER.json(batch).splitlines()))
    releases = Counter(record["release"] for record in records if record["request_uri"] == "/cart")
    assert releases["2.5.0"] / releases.total() == pytest.approx(0.2, abs=0.05)
    assert {r["release"] for r in records if r["request_uri"] == "/checkout"} == {"2.4.1"}


def test_a_referrer_is_a_page_that_the_visitor_has_seen_and_back_makes_no_request():
    batch, seen, returns = simulated(), {}, 0
    for line, role in zip(lines_of(batch), batch.roles, strict=True):
        pages = seen.setdefault(line.address, [])
        if role == Role.LINK:
            assert line.referrer in pages
            returns += line.referrer != pages[-1]
        if role <= Role.RELOAD:
            pages.append(ORIGIN + line.url)
    assert 0.1 < returns / (batch.roles == Role.LINK).sum() < 0.3


def test_scripts_and_assets_add_requests_and_change_no_others():
    full = simulated(assets=True, script_call=True)
    counts = Counter(full.roles.tolist())
    assert counts[Role.SCRIPT] == pytest.approx((full.roles <= Role.RELOAD).sum(), abs=10)
    assert counts[Role.ASSET] > 4 * counts[Role.LANDING]
    assert np.array_equal(
        full.rows[~np.isin(full.roles, (Role.SCRIPT, Role.ASSET))], simulated().rows
    )


@pytest.mark.parametrize("seconds", [10, 300])
def test_the_median_pause_is_as_asked(seconds):
    last, pauses = {}, []
    for line in lines_of(simulated(median_pause=seconds * SECOND)):
        time = datetime.strptime(line.time, "%d/%b/%Y:%H:%M:%S %z").timestamp()
        if line.address in last and line.referrer == last[line.address][1] and line.method == "GET":
            pauses.append(time - last[line.address][0])
        last[line.address] = time, ORIGIN + line.url
    assert np.median(pauses) == pytest.approx(seconds, rel=0.2)


def test_an_office_is_quiet_at_weekends():
    office = AccessScenario(sessions_per_day=3000, duration=7 * DAY, weekend=0.03)
    days = [(batch.roles == Role.LANDING).sum() for batch in requests(office)]
    assert days[:5] == pytest.approx([3000] * 5, rel=0.06)
    assert days[5:] == pytest.approx([90] * 2, rel=0.3)


def test_the_end_of_a_log_can_be_made_alone():
    scenario, since = AccessScenario(sessions_per_day=2000, duration=4 * DAY), MONDAY + 3 * DAY
    whole, end = (Requests.merged(list(requests(scenario, time))) for time in (None, since))
    assert (np.diff(whole.times) >= 0).all()
    assert np.array_equal(whole.split(since)[1].rows, end.rows)


def test_an_event_of_the_other_simulation_is_refused():
    with pytest.raises(NavtropyError, match="only with --requests"):
        Scenario(episodes=(Episode("post-500", *SPAN),))
    with pytest.raises(NavtropyError, match="only without --requests"):
        AccessScenario(episodes=(Episode("surge", *SPAN),))
