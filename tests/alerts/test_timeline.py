"""The time tables against batch sums, and through batches, restarts and renumbering."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from navtropy.counts import buckets
from navtropy.counts.pages import Renumbering
from navtropy.counts.transitions import UNTIMED
from navtropy.markov.chain.shifts import g_score
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY, HOUR, MINUTE
from tests.support.alerting import SITE, Rig, saved

NOON = MONDAY + 2 * DAY + 12 * HOUR
SHOP = Scenario(
    sessions_per_day=8000,
    duration=3 * DAY,
    episodes=(Episode("wandering", NOON - DAY, HOUR), Episode("login-loop", NOON, 2 * HOUR)),
)


def stream(rig, scenario):
    clicks = Clicks.merged(list(traffic(scenario)))
    pages = rig.number(scenario.shop.paths)[clicks.pages]
    return rig.count(clicks.times, clicks.users, pages)


@pytest.fixture(scope="module")
def replayed():
    rig = Rig()
    transitions, links = stream(rig, SHOP)
    rig.alerting.add(transitions, links)
    return rig, transitions, links


def everything(alerting):
    view = alerting.view()
    counts = view.links(SITE, 0, view.clock)
    return view.summary(SITE), view.series(SITE, 0, view.clock), counts.links.toarray().tolist()


def named(period):
    links = period.links.todok()
    return {(period.pages[i], period.pages[j]): count for (i, j), count in links.items()}


def test_g_score_is_that_of_the_contingency_table():
    table = [[12, 378], [410, 590]]
    expected = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert g_score(12.0, 390.0, 0.41, 1000.0) == pytest.approx(expected)


def test_recent_entropy_is_equation_12_over_the_latest_transitions(replayed):
    rig, transitions, _ = replayed
    latest = transitions[-rig.settings.recent_transitions :]
    links, pages = (
        Counter(latest[["source", "target"]].tolist()),
        Counter(latest["source"].tolist()),
    )
    bits = sum(count * np.log2(pages[page] / count) for (page, _), count in links.items())
    summary = rig.alerting.view().summary(SITE)
    assert summary.recent_entropy == pytest.approx(bits / len(latest), abs=1e-8)
    assert summary.recent_entropy_band[0] < summary.recent_entropy < summary.recent_entropy_band[1]
    assert 1 < summary.recent_surprisal < 5


def test_the_first_minutes_have_a_chart_but_no_figures():
    view = Rig().play(Scenario(duration=10 * MINUTE)).alerting.view()
    summary, points = view.summary(SITE), view.series(SITE, 0, view.clock)
    assert summary.recent_entropy is summary.recent_entropy_band is summary.recent_surprisal is None
    assert len(points) >= 8
    assert points[-1].recent_entropy is None
    assert points[-1].provisional_entropy > 0


@pytest.mark.parametrize(
    ("start", "end"),
    [(NOON + 7 * MINUTE, NOON + 131 * MINUTE), (MONDAY + HOUR, MONDAY + 5 * HOUR), (0, NOON)],
)
def test_a_period_holds_exactly_its_transitions(replayed, start, end):
    rig, transitions, _ = replayed
    inside = transitions[(transitions["time"] >= start) & (transitions["time"] < end)]
    names, view = rig.pages.names, rig.alerting.view()
    expected = Counter((names[a], names[b]) for a, b in inside[["source", "target"]].tolist())
    assert named(view.links(SITE, start, end)) == expected
    if start == 0:
        points = view.series(SITE, start, end, limit=20)
        assert len(points) <= 20
        clicks = sum(count for (_, target), count in expected.items() if target != "(outside)")
        assert sum(point.clicks for point in points) == clicks


def test_untimed_transitions_change_nothing(replayed):
    rig, transitions, links = replayed
    before, forced = everything(rig.alerting), transitions[-100:].copy()
    forced["flags"] |= UNTIMED
    forced["time"] += DAY
    rig.alerting.add(forced, links[-100:])
    assert everything(rig.alerting) == before


@pytest.mark.parametrize("seed", range(3))
def test_batches_and_restarts_change_nothing(replayed, seed):
    rig, transitions, links = replayed
    rng, alerting = np.random.default_rng(seed), rig.another()
    incident = transitions["time"].searchsorted(NOON)
    cuts = np.unique(
        [*rng.integers(len(links), size=30), *(incident + rng.integers(9000, size=30))]
    )
    for start, end in zip([0, *cuts], [*cuts, len(links)], strict=True):
        alerting.advance(int(transitions["time"][start]))
        alerting.add(transitions[start:end], links[start:end])
        if rng.random() < 0.3:
            alerting = rig.another(saved(alerting))
    assert len(rig.alerts) == 2
    assert everything(alerting) == everything(rig.alerting)


def test_views_and_saved_parts_do_not_change(replayed):
    rig, transitions, links = replayed
    alerting, cut = rig.another(), len(links) - 3000
    alerting.add(transitions[:cut], links[:cut])
    view, parts = alerting.view(), alerting.save()
    seen = named(view.links(SITE, 0, SHOP.end)), view.series(SITE, 0, SHOP.end)
    copies = {name: array.copy() for name, array in parts["live"].arrays.items()}
    alerting.add(transitions[cut:], links[cut:])
    assert (named(view.links(SITE, 0, SHOP.end)), view.series(SITE, 0, SHOP.end)) == seen
    assert all(np.array_equal(parts["live"].arrays[name], copies[name]) for name in copies)
    assert sum(part is parts.get(name) for name, part in alerting.save().items()) > 20


def test_retention_is_bounded(monkeypatch):
    monkeypatch.setattr(buckets, "FINE_ROWS", 200)
    monkeypatch.setattr(buckets, "COARSE_ROWS", 50)
    rig = Rig().play(Scenario(sessions_per_day=1500, duration=30 * DAY))
    fortnight = rig.alerting.view().links(SITE, MONDAY + 16 * DAY, MONDAY + 30 * DAY).links
    assert fortnight[[0]].sum() == pytest.approx(14 * 1500, rel=0.05)
    hours = rig.alerting.view().hours[:-1]
    assert 15 * 24 <= len(hours) <= 16 * 24
    assert max(len(hour.rows) for hour in hours) <= 200
    assert max(len(hour.rows) for hour in hours[:-26]) == 50
    assert len(rig.alerting.save()) < 60
    assert rig.alerts == []


def test_an_alert_survives_renumbering():
    rig = Rig()
    rig.number(["/"], "folded away")
    transitions, links = stream(rig, SHOP)
    cut = transitions["time"].searchsorted(NOON + HOUR)
    rig.alerting.add(transitions[:cut], links[:cut])
    before = named(rig.alerting.view().links(SITE, 0, NOON))

    pages, sites = rig.pages.keep(rig.number(SHOP.shop.paths)[:45][::-1])
    renumbering = Renumbering(pages, sites, rig.links.renumber(pages))
    rig.families.renumber(pages)
    rig.alerting.renumber(renumbering)
    rest = transitions[cut:]
    rest["site"] = sites[rest["site"]]
    for name in ("source", "target", "before"):
        rest[name] = pages[rest[name]]
    rig.alerting.add(rest, renumbering.links[links[cut:]])

    after = named(rig.alerting.view().links(SITE, 0, NOON))
    assert sum(after.values()) == sum(before.values())
    assert after["/cart", "/checkout"] == before["/cart", "/checkout"]
    _, loop = rig.alerts
    assert loop.evidence[0].source == "/login"
    assert loop.ended
