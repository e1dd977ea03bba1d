"""Which alerts are current enough to page, and alerts on sources."""

import pytest

from navtropy.alerts.source_monitor import SourceHealth
from navtropy.alerts.watch import Watch
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.state.part import Part
from navtropy.times import DAY, HOUR, MINUTE
from tests.support.watching import Rig

BEHIND = SourceHealth(reachable=True, caught_up=False, delivered=True)
FLOWING = SourceHealth(reachable=True, caught_up=True, delivered=True)
IDLE = SourceHealth(reachable=True, caught_up=True, delivered=False)
DOWN = SourceHealth(reachable=False, caught_up=False, delivered=False)


@pytest.mark.parametrize(
    ("age", "reports", "live"),
    [
        (DAY, [BEHIND, FLOWING, IDLE, IDLE], False),
        (DAY, [BEHIND, IDLE, FLOWING], True),
        (DAY, [IDLE, BEHIND], False),
        (DAY, [IDLE, BEHIND, IDLE], True),
        (20 * MINUTE, [BEHIND], False),
        (20 * MINUTE, [BEHIND, IDLE], True),
        (MINUTE, [BEHIND], True),
    ],
)
def test_only_an_incident_that_is_going_on_now_is_live(age, reports, live):
    noon = MONDAY + DAY + 12 * HOUR
    episodes = Episode("swap", noon - 3 * HOUR, HOUR), Episode("broken-link", noon, DAY)
    scenario = Scenario(duration=37 * HOUR, episodes=episodes)
    rig = Rig().play(scenario)
    for health in reports:
        rig.watch.sources(scenario.end + age, {"log": health})
    assert [alert.live for alert in rig.alerts] == [False, live]


@pytest.mark.parametrize(
    ("trouble", "limit", "cure"), [(DOWN, 5 * MINUTE, IDLE), (IDLE, 6 * HOUR, FLOWING)]
)
def test_a_source_in_trouble_has_one_alert_through_a_restart(trouble, limit, cure):
    rig = Rig()
    for time in (0, limit - 1):
        rig.watch.sources(MONDAY + time, {"kafka": trouble, "log": FLOWING})
    assert rig.alerts == []
    rig.watch.sources(MONDAY + limit, {"kafka": trouble, "log": FLOWING})
    [alert] = rig.alerts
    assert (alert.source, alert.kind, alert.live) == ("kafka", "silence", True)

    saved, rig.watch = rig.watch.save(), Watch(rig.settings, rig.pages, rig.links)
    rig.watch.restore({name: Part.from_bytes(part.to_bytes()) for name, part in saved.items()})
    rig.watch.sources(MONDAY + DAY, {"kafka": trouble})
    assert rig.alerts == [alert]
    rig.watch.sources(MONDAY + DAY + 1, {"kafka": cure})
    assert [(each.id, bool(each.ended)) for each in rig.alerts] == [(alert.id, True)]
