"""What raises an alert, and what does not."""

import numpy as np
import pytest

from navtropy.simulation.clicks import Clicks
from navtropy.simulation.scenario import INCIDENTS, MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY, HOUR, MINUTE, SECOND, from_datetime
from tests.support.alerting import SITE, Rig, pushed

NOON = MONDAY + DAY + 12 * HOUR


def shop(days, *episodes, **options):
    return Scenario(seed=1, duration=int(days * DAY), episodes=episodes, **options)


def play(scenario, keep=None, extra=None):
    """Without the clicks at times that `keep` refuses, and with `extra` clicks."""
    rig, clicks = Rig(), Clicks.merged([*traffic(scenario), *([extra] if extra else [])])
    clicks = clicks[np.flatnonzero(keep(clicks.times))] if keep else clicks
    pages = rig.number(scenario.shop.paths)[clicks.pages]
    rig.feed(clicks.times, clicks.users, pages, scenario.end)
    return rig


def minutes(moment, since):
    return (from_datetime(moment) - since) / MINUTE


@pytest.mark.parametrize("kind", INCIDENTS)
def test_an_incident_is_one_alert_with_a_start_and_an_end(kind):
    incident = Episode(kind, NOON, 2 * HOUR)
    [alert] = Rig().play(shop(2, incident)).alerts
    assert 0 < minutes(alert.started, incident.start) <= 15
    assert 0 < minutes(alert.ended, incident.end) <= 45
    assert alert.kind == ("transition" if incident.page else "entropy")
    assert alert.page == (incident.page or None)
    assert alert.severity == ("warning" if kind in ("swap", "wandering") else "critical")
    assert abs(minutes(alert.began, incident.start)) <= 5
    assert abs(minutes(alert.counted_until, incident.end)) <= (10 if incident.page else 30)
    assert alert.evidence
    assert not alert.accepted
    assert not alert.live


def test_evidence_is_in_plain_words_and_true_to_the_shop():
    [alert] = Rig().play(shop(1.7, Episode("broken-link", NOON, DAY))).alerts
    fall = alert.evidence[0]
    assert (fall.source, fall.target) == ("/cart", "/checkout")
    assert fall.before == pytest.approx(0.53, abs=0.04)  # 48% of views, and some come twice.
    assert fall.after == fall.count / fall.total < 0.08
    assert alert.summary.startswith(
        f"/cart → /checkout fell from {fall.before:.0%} to {fall.after:.0%} "
        f"({fall.count} of {fall.total:,}); /cart → "
    )
    assert (fall.since, fall.until) == (alert.began, alert.counted_until)
    assert alert.visitors_lost == pytest.approx(0.51 * fall.total, rel=0.15)
    assert any(item.target == "(outside)" and item.after > item.before for item in alert.evidence)


def test_surges_nights_and_crawlers_raise_nothing():
    rig = Rig().play(
        shop(
            4,
            Episode("night-audience", MONDAY, 4 * DAY),
            Episode("surge", NOON, 90 * MINUTE),
            Episode("crawler", NOON + 14 * HOUR, 3 * HOUR),
            Episode("surge", NOON + 39 * HOUR, HOUR),
        )
    )
    assert pushed(rig.alerts) == []


@pytest.mark.parametrize("pause", [SECOND, 31 * MINUTE], ids=["one session", "many sessions"])
@pytest.mark.parametrize("route", ["reload", "back and forth", "hub", "random"])
def test_one_visitor_cannot_raise_an_alert(route, pause):
    scenario, steps = shop(3, sessions_per_day=1500, pages=30), np.arange(6000)
    cart = scenario.shop.paths.index("/cart")
    pages = {
        "reload": steps * 0 + cart,
        "back and forth": np.where(steps % 2, cart, 29),
        "hub": np.where(steps % 5, 12 + steps // 5 % 18, cart),
        "random": np.random.default_rng(0).integers(30, size=len(steps)),
    }[route]
    times = NOON + 13 * HOUR + steps * SECOND + steps // 100 * pause
    times = np.minimum(times, scenario.end - 1)
    assert play(scenario, extra=Clicks(times, steps * 0 + 10**7, pages, pages)).alerts == []


def test_nothing_is_raised_while_learning():
    rig = Rig().play(shop(0.75, Episode("broken-link", NOON - DAY, DAY)))
    learning = rig.alerting.view().summary(SITE).learning
    assert rig.alerts == []
    assert (learning.ready, learning.progress) == (False, pytest.approx(0.75, abs=0.01))


def test_a_long_incident_outlasts_the_night_and_is_not_learned():
    first = Episode("broken-link", NOON, 22 * HOUR)
    again = Episode("broken-link", first.end + 4 * HOUR, HOUR)
    one, two = Rig().play(shop(2.8, first, again, sessions_per_day=6000)).alerts
    assert 0 < minutes(one.ended, first.end) <= 60
    assert 0 < minutes(two.started, again.start) <= 30
    assert two.evidence[0].before == pytest.approx(0.53, abs=0.05)


@pytest.mark.parametrize(("kind", "hours"), [("swap", 24), ("wandering", 6)])
def test_a_lasting_change_is_accepted(kind, hours):
    [alert] = pushed(Rig(accept_hours=hours).play(shop(4, Episode(kind, NOON, 9 * DAY))).alerts)
    assert alert.accepted
    assert hours - 1 <= minutes(alert.ended, NOON) / 60 <= hours + 1


def test_a_change_that_comes_every_day_is_learned_for_its_hours():
    daily = [Episode("swap", NOON + day * DAY, 7 * HOUR) for day in range(5)]
    alerts = Rig().play(shop(6, *daily, sessions_per_day=8000)).alerts
    assert len(pushed(alerts)) == 3


def test_an_open_alert_does_not_hide_a_second_incident():
    second = Episode("broken-link", NOON + 3 * HOUR, HOUR)
    swap, broken = Rig().play(shop(1.9, Episode("swap", NOON, DAY), second)).alerts
    assert (swap.evidence[0].source, swap.ended) == ("/", None)
    assert broken.evidence[0].source == "/cart"
    assert minutes(broken.started, second.start) <= 20
    assert broken.ended


@pytest.mark.parametrize("length", [20 * MINUTE, 3 * HOUR])
def test_silence_is_its_own_alert_and_no_shift(length):
    scenario = shop(1.8, sessions_per_day=60_000)
    [alert] = play(scenario, lambda times: (times < NOON) | (times > NOON + length)).alerts
    assert alert.kind == "silence"
    assert 10 <= minutes(alert.started, NOON) <= 15
    assert 0 < minutes(alert.ended, NOON + length) <= 5


def test_a_site_that_closes_at_night_is_not_silent():
    assert play(shop(4), lambda times: times % DAY > 8 * HOUR).alerts == []


def test_a_site_that_is_gone_alerts_once_and_years_pass_at_once():
    rig = Rig().play(shop(1.5))
    rig.alerting.advance(NOON + 500 * 365 * DAY)
    [alert] = rig.alerts
    assert (alert.kind, alert.accepted) == ("silence", True)
    assert not any(len(hour.rows) for hour in rig.alerting.view().hours)


def test_sites_are_judged_apart():
    rig, broken = Rig(), shop(1.6, Episode("broken-link", NOON, DAY))
    streams = []
    for number, (site, scenario) in enumerate({"calm": shop(1.6), "broken": broken}.items()):
        clicks, pages = Clicks.merged(list(traffic(scenario))), rig.number(broken.shop.paths, site)
        streams.append(Clicks(clicks.times, clicks.users * 2 + number, *[pages[clicks.pages]] * 2))
    both = Clicks.merged(streams)
    rig.feed(both.times, both.users, both.pages)
    [alone] = Rig().play(broken).alerts
    assert [(a.site, a.page, a.started) for a in rig.alerts] == [("broken", "/cart", alone.started)]


def test_after_learning_afresh_a_dead_link_is_found_within_hours():
    scenario = shop(1.8, Episode("broken-link", NOON + 5 * HOUR, DAY))
    rig, clicks = Rig(), Clicks.merged(list(traffic(scenario)))
    numbers = rig.number(scenario.shop.paths)
    before, after = clicks.split(NOON)
    rig.feed(before.times, before.users, numbers[before.pages]).alerting.learn_afresh()
    assert not rig.alerting.view().summary(SITE).learning.ready
    [alert] = rig.feed(after.times, after.users, numbers[after.pages]).alerts
    assert (alert.page, alert.severity, alert.ended) == ("/cart", "critical", None)
    assert minutes(alert.started, NOON + 5 * HOUR) <= 10


def test_alerts_go_on_once_a_wrong_clock_has_gone_back():
    scenario = shop(1.7, Episode("broken-link", NOON + HOUR, DAY))
    rig, clicks = Rig(), Clicks.merged(list(traffic(scenario)))
    pages = rig.number(scenario.shop.paths)[clicks.pages]
    transitions, links = rig.count(clicks.times, clicks.users, pages)
    cut = transitions["time"].searchsorted(NOON)
    rig.alerting.add(transitions[:cut], links[:cut])
    rig.alerting.advance(NOON + DAY // 2)
    rig.alerting.rewind(NOON)
    rig.alerting.add(transitions[cut:], links[cut:])
    [alert] = [alert for alert in rig.alerts if not alert.ended]
    assert alert.page == "/cart"
    assert minutes(alert.started, NOON + HOUR) <= 10
