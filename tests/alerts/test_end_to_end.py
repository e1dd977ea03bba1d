"""From log lines to a real Alertmanager, to `analyze` and to the API."""

import subprocess

import orjson

from navtropy.simulation.clicks import Clicks
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY, HOUR, to_datetime
from tests.support.needs import ROOT, program
from tests.support.processes import wait_for
from tests.support.receivers import alertmanager, webhook
from tests.support.serving import NAVTROPY, Served

NOON = MONDAY + DAY + 12 * HOUR
SHOP = Scenario(
    sessions_per_day=10_000,
    duration=40 * HOUR,
    episodes=(Episode("login-loop", NOON - 4 * HOUR, HOUR), Episode("broken-link", NOON, 2 * HOUR)),
)


def test_an_incident_reaches_alertmanager_once_and_resolves(tmp_path):
    history, rest = Clicks.merged(list(traffic(SHOP))).split(NOON)
    incident, recovery = rest.split(NOON + HOUR)
    log = tmp_path / "access.log"

    def write(clicks):
        with log.open("ab") as file:
            file.write(Renderer(SHOP).combined(clicks))

    def ask(path, **params):
        return served.client.get(f"/api/v1/{path}", params=params)

    write(history)
    with webhook() as pager, webhook() as hook, alertmanager(tmp_path, pager.url) as url:
        config = f'[alerts]\nalertmanagers = ["{url}"]\nwebhooks = ["{hook.url}"]'
        with Served(tmp_path, log, config=config) as served:
            wait_for(lambda: served.total("navtropy_clicks_total") == len(history))
            [past] = ask("alerts").json()
            assert (past["evidence"][0]["from"], past["live"]) == ("/login", False)

            write(incident)
            [fired] = wait_for(lambda: pager.taken)[0]["alerts"]
            assert fired["labels"]["alertname"] == "NavtropyShift"
            assert fired["annotations"]["summary"].startswith("/cart → /checkout fell from ")
            wait_for(lambda: hook.taken and served.total("navtropy_shift_active") == 1)

            served.process.terminate()
            served.process.wait()
            served.start()
            served.wait_until_ready()
            [active] = ask("alerts", active=True, site="default").json()
            assert active["id"] == fired["labels"]["alert_id"]

            write(recovery)
            wait_for(lambda: len(pager.taken) > 1 and len(hook.taken) > 1)
            for receiver in (pager, hook):
                assert [message["status"] for message in receiver.taken] == ["firing", "resolved"]
            wait_for(lambda: served.total("navtropy_shift_active") == 0)
            listed = ask("alerts").json()

            def compare(*hours):
                names = ("before_start", "before_end", "after_start", "after_end")
                times = (f"{to_datetime(NOON + hour * HOUR):%Y-%m-%dT%H:%M}" for hour in hours)
                return ask("sites/default/compare", **dict(zip(names, times, strict=True)))

            assert compare(-24, -22, 0, 2).json()["evidence"][0]["to"] == "/checkout"
            assert compare(-24, -22, -2, 0).json()["evidence"] == []
            assert compare(-900, -800, 0, 2).json()["before"]["entropy"] is None
            assert compare(2, 0, 0, 2).status_code == 422
            assert 40 <= len(ask("sites/default/series", limit=50).json()) <= 50

    report = subprocess.run([*NAVTROPY, "analyze", log, "--json"], capture_output=True, check=True)
    analyzed = orjson.loads(report.stdout)["sites"]["default"]["alerts"]
    assert analyzed == [alert | {"live": False} for alert in reversed(listed)]


def test_the_prometheus_rules_pass_their_cases():
    cases = ROOT / "config" / "prometheus" / "rules.test.yml"
    result = subprocess.run([program("promtool"), "test", "rules", cases], capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
