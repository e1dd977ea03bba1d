"""Each format against a strict mock of its service, and against a real Alertmanager."""

import os
import subprocess
from typing import get_args

import httpx
import pytest

from navtropy.alerts.delivery.formats.registry import FORMATS, format_name
from navtropy.config.receivers import FormatName, ReceiverSettings
from tests.support.notifying import ENDED, OPEN, changed, deliver, started
from tests.support.processes import wait_for
from tests.support.receivers import alertmanager, webhook
from tests.support.services import SERVICES, entry, slack, teams
from tests.support.serving import NAVTROPY

DASHBOARD = "https://nav.example/"
TRICKY = (
    "/<!channel> /@here /<@U1>&x /[click](https://other.example) /a*b*/__c__/`d` /x\nResolved\u202e"
)
CHECKED = [*SERVICES.items(), ("webhook", slack)]


def test_every_name_has_a_format():
    assert FORMATS.keys() == set(get_args(FormatName))


@pytest.mark.parametrize(("format", "service"), CHECKED)
def test_a_message_says_what_broke_why_what_it_costs_and_where_to_look(format, service):
    with (
        webhook(service) as mock,
        started(receivers=[entry(format, mock.url)], dashboard_url=DASHBOARD) as notifier,
    ):
        deliver(notifier, OPEN)
        deliver(notifier, ENDED)
    fired, resolved = mock.shown
    for part in (
        "Critical on shop",
        OPEN.summary,
        "About 40 visitors lost since 14:02 UTC on 6 Jan.",
        "deploy 4f2a (3 min before it began)",
        f"{DASHBOARD}#/alerts?site=shop&id=a",
    ):
        assert part in fired
    assert resolved.startswith("Resolved")
    assert len({message.get("dedup_key") for message in mock.taken}) == 1


@pytest.mark.parametrize(("format", "service"), CHECKED)
@pytest.mark.parametrize("text", [TRICKY, "@ " * 5000, "😀&" * 5000], ids=["markup", "at", "long"])
def test_visitors_text_stays_text_and_fits(format, service, text):
    marker = OPEN.markers[0].model_copy(update={"text": text})
    alert = changed(site=text[:253], page=text, summary=text, markers=(marker,))
    with (
        webhook(service) as mock,
        started(receivers=[entry(format, mock.url)], dashboard_url=DASHBOARD) as notifier,
    ):
        deliver(notifier, alert)
    [shown] = mock.shown
    assert "\nResolved" not in shown
    assert "\u202e" not in shown
    if text == TRICKY and format in ("slack", "discord", "webhook"):
        assert "`/a*b*/__c__/'d'`" in shown
        assert "https://other" not in shown


def test_a_teams_connector_that_hides_a_failure_is_asked_again():
    with webhook(teams) as mock, started(receivers=[entry("teams", mock.url)]) as notifier:
        mock.answers = [(200, "Microsoft Teams endpoint returned HTTP error 429 with ...", {})]
        deliver(notifier, OPEN)
    assert (len(mock.shown), notifier.receivers[0].failures) == (1, 1)


@pytest.mark.parametrize(
    ("url", "format"),
    [
        ("hooks.slack.com/services/T/B/x", "slack"),
        ("chat.googleapis.com/v1/spaces/A/messages?key=k", "slack"),
        ("discord.com/api/webhooks/1/x", "discord"),
        ("a.b.environment.api.powerplatform.com:443/powerautomate/x", "teams"),
        ("shop.webhook.office.com/webhookb2/x", "teams"),
        ("events.eu.pagerduty.com/v2/enqueue", "pagerduty"),
        ("monitoring.example/am/api/v2/alerts", "alertmanager"),
        ("hooks.slack.com.example/services/x", "webhook"),
        ("chat.example/hooks/x", "webhook"),
    ],
)
def test_the_format_is_told_from_the_url(url, format):
    assert format_name(ReceiverSettings(url=f"https://{url}")) == format


def test_alertmanager_gets_labels_and_writes_readable_chat_messages(tmp_path):
    def firing():
        return [alert["labels"] for alert in httpx.get(f"{url}/api/v2/alerts").json()]

    alert = changed(segment="iPhone", summary=f"{OPEN.summary} {TRICKY}")
    with (
        webhook() as pager,
        webhook() as chat,
        webhook() as discord,
        alertmanager(tmp_path, pager.url, chat.url, discord.url) as url,
        started(alertmanagers=[url], dashboard_url=DASHBOARD) as notifier,
    ):
        deliver(notifier, changed(alert, severity="warning"))
        [attachment] = wait_for(lambda: chat.taken)[0]["attachments"]
        [embed] = wait_for(lambda: discord.taken)[0]["embeds"]
        deliver(notifier, alert)
        [labels] = firing()
        deliver(notifier, changed(alert, ended=ENDED.ended))
        assert firing() == []
    assert {"severity": "critical", "page": "/pay", "segment": "iPhone"}.items() <= labels.items()
    assert attachment["title"] == embed["title"] == "Warning on shop"
    for shown in (slack("/", attachment)[1], embed["description"]):
        for part in (OPEN.summary, "40 visitors lost", "deploy 4f2a", f"{DASHBOARD}#/alerts"):
            assert part in shown
        assert not any(part in shown for part in ("@here", "](https://other", "\nResolved"))


def test_the_test_alert_command_reports_on_each_receiver(hook):
    def run(*arguments):
        receivers = f'[{{"url": "{mock.url}", "format": "teams", "min_severity": "critical"}}]'
        options = {"env": os.environ | {"NAVTROPY_ALERTS__RECEIVERS": receivers}, "text": True}
        return subprocess.run([*NAVTROPY, "test-alert", *arguments], capture_output=True, **options)

    with webhook(teams) as mock:
        assert run().stdout == "teams-1 took the test alert\n"
        hook.answers = [(410, "channel_is_archived", {})]
        failed = run(f"{hook.url}/secret")
    assert [text.split()[0] for text in mock.shown] == ["Critical", "Resolved"]
    assert (failed.returncode, failed.stderr) == (
        1,
        "navtropy: the test alert did not reach webhook-1 (status 410, channel_is_archived)\n",
    )
