"""What is promised of each link, against what happens when it breaks."""

import numpy as np
import pytest

from navtropy.config.counts import CountSettings
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY, HOUR, MINUTE, from_datetime
from tests.support.alerting import SITE, Rig, pushed

BREAK = MONDAY + 3 * DAY + 12 * HOUR


def broken_shop(days, sessions_per_day, **options):
    episodes = (Episode("broken-link", BREAK, 30 * DAY),)
    scenario = Scenario(
        seed=2, duration=days * DAY, sessions_per_day=sessions_per_day, episodes=episodes
    )
    return Rig(**options).play(scenario)


def checkout(rig):
    links = rig.alerting.view().coverage(SITE)
    return next(link for link in links if (link.source, link.target) == ("/cart", "/checkout"))


@pytest.mark.parametrize("sessions", [100, 3000])
def test_a_break_is_noticed_about_as_soon_as_coverage_says(sessions):
    """At 100 sessions a day that takes a day and a night, and the link is not learned as dead."""
    promise, rig = checkout(broken_shop(3, sessions)), broken_shop(6, sessions, accept_hours=168)
    alert = pushed(rig.alerts)[0]
    assert promise.state == "normal"
    assert promise.low < promise.share < promise.high
    assert promise.visitors_per_day == pytest.approx(0.14 * sessions, rel=0.3)
    assert (from_datetime(alert.started) - BREAK) / MINUTE < 2 * promise.minutes_to_notice
    assert (checkout(rig).state, checkout(rig).alert) == ("changed", alert.id)


def test_no_limit_on_users_blinds_the_tests():
    counts = CountSettings(max_user_bytes=64, max_users=1000)
    [limited], [free] = (pushed(broken_shop(4, 3000, counts=c).alerts) for c in (counts, None))
    assert (limited.id, limited.summary) == (free.id, free.summary)


def test_pages_and_sites_that_are_seen_once_get_no_series():
    rig, once = Rig(), np.arange(5000)
    pages = np.concatenate([rig.number([f"/{n}" for n in once[:10]], f"s{s}") for s in range(500)])
    rig.feed(MONDAY + once * MINUTE, once, pages)
    assert len(rig.alerting.save()["detector"].arrays["series"]) == 0


def test_a_script_that_changes_its_route_pages_nobody_but_one_that_is_stopped_does():
    scenario = Scenario(seed=3, duration=5 * DAY, sessions_per_day=500, pages=60)
    people, route = Clicks.merged(list(traffic(scenario))), np.arange(20, 60)

    def alerts(later_route):
        walks = []
        for hour in range(5 * 24):
            pages = route if hour < 72 else later_route
            times = MONDAY + hour * HOUR + np.arange(len(pages)) * MINUTE // 5
            walks.append(Clicks(times, pages * 0 + 10**7 + hour, pages, pages))
        clicks, rig = Clicks.merged([people, *walks]), Rig()
        rig.feed(clicks.times, clicks.users, rig.number(scenario.shop.paths)[clicks.pages])
        return pushed(rig.alerts)

    assert alerts(np.delete(route, [25, 30, 31])) == []
    assert [alert.page for alert in alerts(route[:26])] == [scenario.shop.paths[45]]
