"""The time tables against batch sums, and through batches, restarts and renumbering."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from navtropy.alerts.watch import Watch
from navtropy.counts import buckets
from navtropy.counts.pages import Renumbering
from navtropy.counts.transitions import UNTIMED
from navtropy.markov.chain.shifts import g_score
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.state.part import Part
from navtropy.times import DAY, HOUR, MINUTE
from tests.support.watching import SITE, Rig

NOON = MONDAY + 2 * DAY + 12 * HOUR
SHOP = Scenario(
    sessions_per_day=8000,
    duration=3 * DAY,
    episodes=(Episode("wandering", NOON - DAY, HOUR), Episode("login-loop", NOON, 2 * HOUR)),
)


def stream(rig, scenario):
    clicks = Clicks.merged(list(traffic(scenario)))
    pages = rig.number(scenario.shop.paths)[clicks.pages]
    batches = [(a.copy(), b) for a, b in rig.count(clicks.times, clicks.users, pages)]
    return tuple(map(np.concatenate, zip(*batches, strict=True)))


@pytest.fixture(scope="module")
def watched():
    rig = Rig()
    transitions, links = stream(rig, SHOP)
    rig.watch.add(transitions, links)
    return rig, transitions, links


def everything(watch):
    view = watch.view()
    counts = view.links(SITE, 0, view.clock)
    return view.summary(SITE), view.series(SITE, 0, view.clock), counts.links.toarray().tolist()


def named(period):
    links = period.links.todok()
    return {(period.pages[i], period.pages[j]): count for (i, j), count in links.items()}


def test_g_score_is_that_of_the_contingency_table():
    table = [[12, 378], [410, 590]]
    expected = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert g_score(12.0, 390.0, 0.41, 1000.0) == pytest.approx(expected)


def test_recent_entropy_is_equation_12_over_the_latest_transitions(watched):
    rig, transitions, _ = watched
    latest = transitions[-rig.settings.recent_transitions :]
    links, pages = (
        Counter(latest[["source", "target"]].tolist()),
        Counter(latest["source"].tolist()),
    )
    bits = sum(count * np.log2(pages[page] / count) for (page, _), count in links.items())
    summary = rig.watch.view().summary(SITE)
    assert summary.recent_entropy == pytest.approx(bits / len(latest), abs=1e-8)
    assert summary.recent_entropy_band[0] < summary.recent_entropy < summary.recent_entropy_band[1]
    assert 1 < summary.recent_surprisal < 5


def test_the_first_minutes_have_a_chart_but_no_figures():
    view = Rig().play(Scenario(duration=10 * MINUTE)).watch.view()
    summary, points = view.summary(SITE), view.series(SITE, 0, view.clock)
    assert summary.recent_entropy is summary.recent_entropy_band is summary.recent_surprisal is None
    assert len(points) >= 8
    assert points[-1].recent_entropy is None
    assert points[-1].provisional_entropy > 0


@pytest.mark.parametrize(
    ("start", "end"),
    [(NOON + 7 * MINUTE, NOON + 131 * MINUTE), (MONDAY + HOUR, MONDAY + 5 * HOUR), (0, NOON)],
)
def test_a_period_holds_exactly_its_transitions(watched, start, end):
    rig, transitions, _ = watched
    inside = transitions[(transitions["time"] >= start) & (transitions["time"] < end)]
    names, view = rig.pages.names, rig.watch.view()
    expected = Counter((names[a], names[b]) for a, b in inside[["source", "target"]].tolist())
    assert named(view.links(SITE, start, end)) == expected
    if start == 0:
        points = view.series(SITE, start, end, limit=20)
        assert len(points) <= 20
        clicks = sum(count for (_, target), count in expected.items() if target != "(outside)")
        assert sum(point.clicks for point in points) == clicks


def test_untimed_transitions_change_nothing(watched):
    rig, transitions, links = watched
    before, forced = everything(rig.watch), transitions[-100:].copy()
    forced["flags"] |= UNTIMED
    forced["time"] += DAY
    rig.watch.add(forced, links[-100:])
    assert everything(rig.watch) == before


@pytest.mark.parametrize("seed", range(3))
def test_batches_and_restarts_change_nothing(watched, seed):
    rig, transitions, links = watched
    rng, watch = np.random.default_rng(seed), Watch(rig.settings, rig.pages, rig.links)
    incident = transitions["time"].searchsorted(NOON)
    cuts = np.unique(
        [*rng.integers(len(links), size=30), *(incident + rng.integers(9000, size=30))]
    )
    for start, end in zip([0, *cuts], [*cuts, len(links)], strict=True):
        watch.advance(int(transitions["time"][start]))
        watch.add(transitions[start:end], links[start:end])
        if rng.random() < 0.3:
            saved = {name: Part.from_bytes(part.to_bytes()) for name, part in watch.save().items()}
            watch = Watch(rig.settings, rig.pages, rig.links)
            watch.restore(saved)
    assert len(rig.alerts) == 2
    assert everything(watch) == everything(rig.watch)


def test_views_and_saved_parts_do_not_change(watched):
    rig, transitions, links = watched
    watch, cut = Watch(rig.settings, rig.pages, rig.links), len(links) - 3000
    watch.add(transitions[:cut], links[:cut])
    view, parts = watch.view(), watch.save()
    seen = named(view.links(SITE, 0, SHOP.end)), view.series(SITE, 0, SHOP.end)
    copies = {name: array.copy() for name, array in parts["live"].arrays.items()}
    watch.add(transitions[cut:], links[cut:])
    assert (named(view.links(SITE, 0, SHOP.end)), view.series(SITE, 0, SHOP.end)) == seen
    assert all(np.array_equal(parts["live"].arrays[name], copies[name]) for name in copies)
    assert sum(part is parts.get(name) for name, part in watch.save().items()) > 20


def test_retention_is_bounded(monkeypatch):
    monkeypatch.setattr(buckets, "FINE_ROWS", 200)
    monkeypatch.setattr(buckets, "COARSE_ROWS", 50)
    rig = Rig().play(Scenario(sessions_per_day=1500, duration=30 * DAY))
    fortnight = rig.watch.view().links(SITE, MONDAY + 16 * DAY, MONDAY + 30 * DAY).links
    assert fortnight[[0]].sum() == pytest.approx(14 * 1500, rel=0.05)
    hours = rig.watch.view().hours[:-1]
    assert 15 * 24 <= len(hours) <= 16 * 24
    assert max(len(hour.rows) for hour in hours) <= 200
    assert max(len(hour.rows) for hour in hours[:-26]) == 50
    assert len(rig.watch.save()) < 60
    assert rig.alerts == []


def test_an_alert_survives_renumbering():
    rig = Rig()
    rig.number(["/"], "folded away")
    transitions, links = stream(rig, SHOP)
    cut = transitions["time"].searchsorted(NOON + HOUR)
    rig.watch.add(transitions[:cut], links[:cut])
    before = named(rig.watch.view().links(SITE, 0, NOON))

    pages, sites = rig.pages.keep(rig.number(SHOP.shop.paths)[:45][::-1])
    renumbering = Renumbering(pages, sites, rig.links.renumber(pages))
    rig.watch.renumber(renumbering)
    rest = transitions[cut:]
    rest["site"] = sites[rest["site"]]
    for name in ("source", "target", "before"):
        rest[name] = pages[rest[name]]
    rig.watch.add(rest, renumbering.links[links[cut:]])

    after = named(rig.watch.view().links(SITE, 0, NOON))
    assert sum(after.values()) == sum(before.values())
    assert after["/cart", "/checkout"] == before["/cart", "/checkout"]
    _, loop = rig.alerts
    assert loop.evidence[0].source == "/login"
    assert loop.ended
