"""Who is paged, and how messages get through."""

import contextlib
import logging
from datetime import UTC, datetime

import pytest

from navtropy.alerts import delivery
from navtropy.alerts.delivery import Notifier
from navtropy.alerts.models import Alert
from navtropy.alerts.source_monitor import SourceHealth
from navtropy.alerts.watch import Watch
from navtropy.config.alerts import AlertSettings
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.state.part import Part
from navtropy.times import DAY, HOUR, MINUTE
from tests.support.processes import wait_for
from tests.support.receivers import webhook
from tests.support.watching import Rig

THEN = datetime(2026, 1, 6, tzinfo=UTC)
OPEN = Alert(
    id="a", site="shop", kind="transition", began=THEN, started=THEN, summary="fell", live=True
)
ENDED = OPEN.model_copy(update={"ended": THEN})
OTHER = OPEN.model_copy(update={"id": "b"})

BEHIND = SourceHealth(reachable=True, caught_up=False, delivered=True)
FLOWING = SourceHealth(reachable=True, caught_up=True, delivered=True)
IDLE = SourceHealth(reachable=True, caught_up=True, delivered=False)
DOWN = SourceHealth(reachable=False, caught_up=False, delivered=False)


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_RETRY_SECONDS", 0.01)
    with webhook() as server:
        yield server


@contextlib.contextmanager
def started(saved=None, **settings):
    notifier = Notifier(AlertSettings(**settings))
    if saved:
        notifier.restore(Part.from_bytes(saved.to_bytes()))
    notifier.start()
    try:
        yield notifier
    finally:
        notifier.stop()


def told(hook, notifier):
    wait_for(lambda: not any(receiver.waiting for receiver in notifier.receivers))
    return [(message["alert"]["id"], message["status"]) for message in hook.taken]


def test_each_start_and_end_is_sent_once_in_order_despite_failures(hook, caplog):
    caplog.set_level(logging.DEBUG)
    hook.answers = [503, 307, 429]
    with started(webhooks=[f"{hook.url}/s3cret"]) as notifier:
        history = OTHER.model_copy(update={"live": False})
        for alert in (OPEN, OPEN, ENDED, ENDED):
            notifier.offer([alert, history])
        assert told(hook, notifier) == [("a", "firing"), ("a", "resolved")]
        assert notifier.receivers[0].failures == 3
    assert set(hook.paths) == {"/s3cret"}
    assert "s3cret" not in caplog.text + str(notifier.save().meta) + repr(notifier.receivers)


def test_a_refused_message_does_not_block_the_next(hook):
    hook.answers = [400]
    with started(webhooks=[hook.url]) as notifier:
        notifier.offer([OPEN, OTHER])
        assert told(hook, notifier) == [("b", "firing")]


def test_a_restart_neither_repeats_nor_loses(hook):
    with started(webhooks=[hook.url]) as notifier:
        notifier.offer([OPEN])
        told(hook, notifier)
    notifier.offer([OPEN, OTHER])
    with started(notifier.save(), webhooks=[hook.url]) as notifier:
        notifier.offer([ENDED, OTHER])
        assert told(hook, notifier) == [("a", "firing"), ("b", "firing"), ("a", "resolved")]


def test_alertmanager_is_reminded_with_the_latest_evidence(hook, monkeypatch):
    monkeypatch.setattr(delivery, "RENEW_SECONDS", 0.02)
    with started(alertmanagers=[hook.url], dashboard_url="https://nav.example") as notifier:
        notifier.offer([OPEN])
        notifier.offer([OPEN.model_copy(update={"summary": "fell further"})])
        wait_for(lambda: len(hook.taken) > 1)
    [first], [later], *_ = hook.taken
    assert set(hook.paths) == {"/api/v2/alerts"}
    assert later["annotations"]["summary"] == "fell further"
    assert (later["labels"], later["startsAt"]) == (first["labels"], first["startsAt"])
    assert later["generatorURL"] == "https://nav.example/#/alerts?site=shop&id=a"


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
