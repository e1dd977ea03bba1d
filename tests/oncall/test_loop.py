"""From a real nginx's log to every receiver and back, in one process and in workers."""

import contextlib
import json
import subprocess
from types import SimpleNamespace

import pytest

from navtropy.times import HOUR, MINUTE, to_datetime, wall_clock
from tests.support.nginx_shop import Shop
from tests.support.processes import wait_for
from tests.support.receivers import alertmanager, webhook
from tests.support.services import SERVICES, entry, slack
from tests.support.serving import NAVTROPY, Served
from tests.support.workers import QUICK, Workers


@pytest.fixture(scope="module", params=["one process", "workers"])
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("oncall")
    with contextlib.ExitStack() as stack:
        shop = stack.enter_context(Shop(folder / "nginx", wall_clock() // HOUR * HOUR - 12 * HOUR))
        mocks = {name: stack.enter_context(webhook(check)) for name, check in SERVICES.items()}
        receivers = [entry(name, mock.url) for name, mock in mocks.items()]
        mocks["webhook"], pager = (
            stack.enter_context(webhook(slack)),
            stack.enter_context(webhook()),
        )
        tables = (", ".join(f'{k} = "{v}"' for k, v in each.items()) for each in receivers)
        config = f"""
            [model]
            goals = ["/thanks"]
            [alerts]
            learn_hours = 3
            receivers = [{", ".join(f"{{{table}}}" for table in tables)}]
            webhooks = ["{mocks["webhook"].url}"]
            alertmanagers = ["{stack.enter_context(alertmanager(folder, pager.url))}"]
        """
        shop.run_for(5 * 60)
        if request.param == "workers":
            served, ship = start_workers(
                stack, request.getfixturevalue("broker"), folder, shop, config
            )
        else:
            quick = "[server]\nhold_seconds = 0.2\n"
            served, ship = (
                stack.enter_context(Served(folder, shop.log, config=quick + config)),
                list,
            )

        def run_for(minutes):
            shop.run_for(minutes)
            ship()
            nearly = to_datetime(shop.time - MINUTE).isoformat()
            wait_for(
                lambda: (
                    (json.loads(served.get("/api/v1/input") or "{}").get("clock") or "") > nearly
                )
            )

        run_for(0)
        yield SimpleNamespace(shop=shop, served=served, run_for=run_for, mocks=mocks, pager=pager)


def start_workers(stack, broker, folder, shop, config):
    """Gives the worker that does not own the sites, and a function that ships new lines."""
    topic, log = broker.topic(2), stack.enter_context(shop.log.open("rb"))
    producer = stack.enter_context(broker.producer())

    def ship():
        lines = log.readlines()
        for partition in (0, 1) if lines else ():
            own = (line for line in lines if sum(line.split()[0]) % 2 == partition)
            producer.send(topic, b"".join(own), partition=partition)
        producer.flush()

    ship()
    workers = stack.enter_context(Workers(folder, broker.url(topic), QUICK + config))
    workers.add(2)
    owner = workers.settle(2)
    return next(worker for worker in workers.running if worker is not owner), ship


def navtropy(site, *arguments):
    command = [*NAVTROPY, *arguments, "--url", str(site.served.client.base_url)]
    return subprocess.run(command, capture_output=True, text=True)


def ask(site, path):
    """None while a worker is loading the counts."""
    return json.loads(site.served.get(f"/api/v1/{path}") or "null")


def open_alerts(site, count):
    """Those on a page, once there are so many."""

    def found():
        alerts = ask(site, "alerts?active=true")
        alerts = alerts and [alert for alert in alerts if alert["page"]]
        return alerts is not None and len(alerts) == count and [alerts]

    return wait_for(found, what=f"{count} open alerts")[0]


def heard(site, word):
    """What each receiver next shows that holds this word. Earlier messages are forgotten."""
    found = {}
    for name, mock in site.mocks.items():
        [found[name], *_] = wait_for(lambda m=mock: [t for t in m.shown if word in t], what=name)
        del mock.shown[: mock.shown.index(found[name]) + 1]
    return found


def test_a_deploy_breaks_payment_and_every_receiver_hears_of_both(site):
    deploy = to_datetime(site.shop.time).isoformat()
    assert navtropy(site, "mark", "deploy 4f2a", "--time", deploy).returncode == 0
    site.shop.break_payment()
    site.run_for(20)
    for text in heard(site, "Critical on default").values():
        assert all(part in text for part in ("/pay", "500", "lost since", "deploy 4f2a")), text
    [alert] = open_alerts(site, 1)
    assert alert["goals_lost"] == alert["visitors_lost"] > 0

    def through_alertmanager(status):
        alerts = (each for message in site.pager.taken for each in message["alerts"])
        own = (each for each in alerts if each["labels"]["alert_id"] == alert["id"])
        return next((each for each in own if each["status"] == status), None)

    fired = wait_for(lambda: through_alertmanager("firing"))
    assert (fired["labels"]["page"], fired["labels"]["severity"]) == ("/checkout", "critical")
    assert "deploy 4f2a" in fired["annotations"]["marker"]
    gate = navtropy(site, "compare", "--at", deploy)
    assert (gate.returncode, gate.stdout[:26]) == (3, "Harm: /checkout → /thanks ")

    site.shop.break_payment(False)
    site.run_for(60)
    heard(site, "Resolved")
    wait_for(lambda: through_alertmanager("resolved"))
    open_alerts(site, 0)


def test_a_rename_is_accepted_while_payment_stays_open_and_can_be_muted(site):
    site.shop.cart = "/basket"
    site.shop.break_payment()
    site.run_for(30)
    payment, rename = open_alerts(site, 2)
    assert (payment["page"], rename["page"]) == ("/checkout", "/goods")
    heard(site, "/pay")

    assert navtropy(site, "accept", rename["id"]).stdout.startswith("accepted")
    assert navtropy(site, "mute", "/check*", "--for", "1h").returncode == 0
    wait_for(lambda: any("Muted" in text for text in site.mocks["slack"].shown))
    site.run_for(30)
    [still] = open_alerts(site, 1)
    assert (still["id"], bool(still["muted_until"])) == (payment["id"], True)

    [mute] = wait_for(lambda: ask(site, "mutes"))
    assert navtropy(site, "unmute", mute["id"]).returncode == 0
    heard(site, "Critical on default")
    site.shop.break_payment(False)
    site.run_for(60)
    open_alerts(site, 0)
    ended = {each["id"]: each["accepted"] for each in wait_for(lambda: ask(site, "alerts"))}
    assert (ended[rename["id"]], ended[payment["id"]]) == (True, False)
