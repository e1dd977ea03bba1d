"""Whenever navtropy cannot alert, it says so through the receivers."""

import resource
from contextlib import closing

import orjson
import pytest

from navtropy.alerts.delivery.receiver import Failure
from navtropy.config.settings import Settings
from navtropy.runtime.file_run import FileRun
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY, HOUR, MINUTE, SECOND, to_datetime
from tests.support import deliveries
from tests.support.processes import wait_for
from tests.support.receivers import webhook
from tests.support.serving import Served

STEP = 20 * SECOND
NOON = MONDAY + DAY + 12 * HOUR
SHOP = Scenario(duration=40 * HOUR, episodes=(Episode("broken-link", NOON, HOUR),))


@pytest.fixture(scope="module")
def lines():
    clicks, render = Clicks.merged(list(traffic(SHOP))), Renderer(SHOP).json
    return lambda start, end: render(clicks.split(end)[0].split(start)[1]).splitlines(keepends=True)


@pytest.fixture
def clock(monkeypatch):
    return deliveries.WallClock(monkeypatch, NOON - HOUR)


def pass_time(navtropy, clock, duration, each_step=lambda start, end: []):
    for _ in range(duration // STEP):
        clock.now += STEP
        if sent := each_step(clock.now - STEP, clock.now):
            navtropy.send(0, sent)
        navtropy.step()


def firing(navtropy):
    return [alert for alert in navtropy.pushed.values() if not alert.ended]


def event(user, time):
    return (
        orjson.dumps({"site": SHOP.site, "user": user, "page": "/", "ts": time // SECOND}) + b"\n"
    )


def test_a_missing_log_is_shown_at_once_and_pushed_until_it_appears(tmp_path, clock):
    with closing(deliveries.OneProcess(tmp_path, str(tmp_path / "acess.log"))) as navtropy:
        assert "acess.log does not exist" in navtropy.status().problems[0]
        pass_time(navtropy, clock, 6 * MINUTE)
        navtropy.restart()
        pass_time(navtropy, clock, MINUTE)
        [alert] = navtropy.pushed.values()
        assert (alert.ended, alert.severity) == (None, "critical")
        (tmp_path / "acess.log").write_bytes(event("ann", clock.now))
        navtropy.sent += 1
        pass_time(navtropy, clock, MINUTE)
        assert firing(navtropy) == navtropy.status().problems == []


def test_a_log_whose_format_has_changed_is_pushed(tmp_path, clock, lines):
    with closing(deliveries.Files(tmp_path, 1)) as navtropy:
        pass_time(navtropy, clock, MINUTE, lines)
        pass_time(navtropy, clock, 6 * MINUTE, lambda *_: [b"another format\n"] * 30)
        navtropy.restart()
        navtropy.step()
        [alert] = firing(navtropy)
        assert alert.kind == "health"
        assert "malformed" in alert.summary
        pass_time(navtropy, clock, MINUTE, lines)
        assert not firing(navtropy)


def test_a_real_silence_is_pushed_after_ten_minutes(tmp_path, clock, lines):
    with closing(deliveries.Files(tmp_path, 1)) as navtropy:
        navtropy.send(0, lines(clock.now - 2 * HOUR, clock.now))
        pass_time(navtropy, clock, 5 * MINUTE, lines)
        pass_time(navtropy, clock, 10 * MINUTE)
        assert not navtropy.pushed
        pass_time(navtropy, clock, MINUTE)
        [alert] = firing(navtropy)
        assert (alert.kind, alert.source) == ("silence", str(tmp_path / "server-0.log"))


def test_a_receiver_that_fails_is_reported_to_the_others(tmp_path, clock):
    alerts = {"webhooks": ["http://127.0.0.1:9/a", "http://127.0.0.1:9/b"]}
    with closing(deliveries.Files(tmp_path, 1, alerts=alerts)) as navtropy:
        navtropy.task.publisher.notifier.receivers[1].failure = Failure(
            to_datetime(clock.now), "503"
        )
        pass_time(navtropy, clock, 3 * MINUTE)
        [alert] = firing(navtropy)
        assert "have not reached webhook-2: 503" in alert.summary


def test_a_site_too_thin_to_test_is_a_warning(tmp_path, clock):
    with closing(deliveries.Files(tmp_path, 1)) as navtropy:
        navtropy.send(0, [event(n, clock.now - (48 - n) * HOUR) for n in range(49)])
        pass_time(navtropy, clock, 62 * MINUTE)
        [alert] = firing(navtropy)
        assert (alert.site, alert.severity) == (SHOP.site, "warning")


@pytest.mark.parametrize("way", ["files", "workers"])
@pytest.mark.parametrize("ahead", [DAY, 365 * DAY])
def test_a_clock_that_was_moved_ahead_comes_back_and_alerts(way, ahead, tmp_path, clock, lines):
    """So many users that they are believed, which leaves the state as format 1 could be left."""
    clock.now = MONDAY
    navtropy = deliveries.Files(tmp_path, 1) if way == "files" else deliveries.Group(2)
    with closing(navtropy):
        navtropy.send(0, [event(f"early {n}", MONDAY + ahead + 2 * DAY + n) for n in range(2000)])
        pass_time(navtropy, clock, 2 * MINUTE)
        assert navtropy.status().clock > MONDAY + ahead
        navtropy.restart()
        for start in (MONDAY, MONDAY + 10 * MINUTE):
            clock.now = MONDAY + 10 * MINUTE if start == MONDAY else NOON
            navtropy.send(0, lines(start, clock.now))
            pass_time(navtropy, clock, 2 * MINUTE)
        navtropy.send(0, lines(NOON, clock.now))
        pass_time(navtropy, clock, 15 * MINUTE, lines)
        assert abs(navtropy.status().clock - clock.now) < 3 * MINUTE
        assert [alert.page for alert in firing(navtropy)] == ["/cart"]


def test_one_click_a_day_past_the_end_of_a_file_is_no_silence(tmp_path, lines):
    (tmp_path / "log").write_bytes(b"".join([*lines(MONDAY, NOON), event("x", NOON + DAY)]))
    status = FileRun([tmp_path / "log"], Settings()).status()
    assert status.alert_view.alerts == ()
    assert status.clock < NOON


def test_alerts_go_out_while_nothing_can_be_saved_and_bad_posts_are_refused(tmp_path, lines):
    (log := tmp_path / "log").write_bytes(b"".join(history := lines(MONDAY, NOON)))
    with webhook() as hook:
        config = f'[server]\nhold_seconds = 0.3\n[alerts]\nwebhooks = ["{hook.url}"]'
        with Served(tmp_path, log, "http", config=config) as served:
            wait_for(lambda: served.total("navtropy_clicks_total") == len(history))

            def post(body, key="key"):
                headers = {"Idempotency-Key": key}
                return served.client.post("/api/v1/events", content=body, headers=headers)

            assert "line_too_long" in post(b"x" * (2 << 20)).json()["detail"]
            assert not post(event("ann", NOON)).json()["duplicate"]
            assert post(event("ann", NOON)).json()["duplicate"]
            assert "another body" in post(event("bo", NOON)).json()["detail"]

            resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
            with log.open("ab") as file:
                file.writelines(lines(NOON, NOON + 30 * MINUTE))
            wait_for(lambda: len({body["alert"]["id"] for body in hook.taken}) >= 2, 60)
            alerts = {body["alert"]["kind"]: body["alert"] for body in hook.taken}
            assert alerts["transition"]["page"] == "/cart"
            assert "has not been saved" in alerts["health"]["summary"]
            assert "has not been saved" in served.get("/api/v1/input")
