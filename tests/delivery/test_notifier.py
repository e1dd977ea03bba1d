"""Who hears of an alert, and when."""

import logging
from datetime import UTC, datetime

import pytest
import xxhash

from navtropy.alerts.delivery import receiver
from navtropy.alerts.delivery.formats.webhook import Webhook
from navtropy.errors import NavtropyError
from navtropy.runtime.store.migrations.to_format_2 import on_call
from navtropy.state.part import Part
from tests.support.notifying import ENDED, OPEN, THEN, changed, deliver, started
from tests.support.processes import wait_for

OTHER = changed(id="b")


def told(hook):
    return [(message["alert"]["id"], message["status"]) for message in hook.taken]


def headlines(hook, path):
    sent = zip(hook.paths, hook.taken, strict=True)
    return [message["text"].split("\n")[0] for to, message in sent if to == path]


def test_each_start_and_end_is_sent_once_in_order_despite_failures(hook, caplog):
    caplog.set_level(logging.DEBUG)
    hook.answers = [503, 307, (404, "secret", {}), (404, "Cannot POST /secret", {}), 429]
    with started(webhooks=[f"{hook.url}/secret"]) as notifier:
        for alert in (OPEN, OPEN, ENDED, ENDED):
            notifier.offer([alert, changed(OTHER, live=False)])
        deliver(notifier, ENDED)
    [webhook] = notifier.receivers
    assert told(hook) == [("a", "firing"), ("a", "resolved")]
    assert (webhook.failures, webhook.dropped, webhook.failure) == (5, 0, None)
    assert set(hook.paths) == {"/secret"}
    assert "secret" not in caplog.text + str(notifier.save().meta) + repr(notifier.receivers)


def test_a_refusal_is_shown_until_a_message_gets_through_and_blocks_none(hook):
    hook.answers = [(400, "no_text", {}), 413]
    with started(webhooks=[hook.url]) as notifier:
        [webhook] = notifier.receivers
        deliver(notifier, OPEN)
        first = webhook.failure
        assert first.reason == "status 400, no_text"
        deliver(notifier, ENDED)
        assert webhook.failure == receiver.Failure(first.since, "status 413")
        deliver(notifier, OTHER)
    assert (told(hook), webhook.dropped, webhook.failure) == ([("b", "firing")], 2, None)


def test_a_message_that_cannot_be_written_does_not_end_delivery(hook, monkeypatch):
    with started(webhooks=[hook.url]) as notifier:
        with monkeypatch.context() as patch:
            patch.setattr(Webhook, "body", lambda *_: 1 / 0)
            deliver(notifier, OPEN)
        assert "ZeroDivisionError" in notifier.receivers[0].failure.reason
        deliver(notifier, OPEN, OTHER)
    assert told(hook) == [("b", "firing")]


def test_a_restart_neither_repeats_nor_loses_and_a_new_receiver_catches_up(hook):
    old, new = f"{hook.url}/old", f"{hook.url}/new"
    with started(webhooks=[old]) as notifier:
        deliver(notifier, OPEN)
    notifier.offer([OPEN, OTHER])
    with started(notifier.save(), webhooks=[old]) as notifier:
        deliver(notifier, ENDED, OTHER)
    assert told(hook) == [("a", "firing"), ("b", "firing"), ("a", "resolved")]
    with started(notifier.save(), webhooks=[new, old]) as notifier:
        deliver(notifier, ENDED, OTHER)
    assert (told(hook)[3:], hook.paths[3:]) == ([("b", "firing")], ["/new"])


def test_each_receiver_hears_from_its_lowest_severity_up(hook):
    levels = "info", "warning", "critical"
    entries = [{"url": f"{hook.url}/{level}", "min_severity": level} for level in levels]
    for entry in entries:
        with started(receivers=[entry]) as notifier:
            for severity in (*levels, "warning"):
                deliver(notifier, changed(severity=severity))
            deliver(notifier, changed(ENDED, severity="warning"))
    rest = ["Now critical on shop", "Now warning on shop", "Resolved on shop after 19 min"]
    assert headlines(hook, "/info") == ["Info on shop", "Now warning on shop", *rest]
    assert headlines(hook, "/warning") == ["Warning on shop", *rest]
    assert headlines(hook, "/critical") == ["Critical on shop", "Now warning on shop"]
    assert hook.taken[-1]["status"] == "resolved"


def test_info_is_not_pushed_by_default(hook):
    with started(webhooks=[hook.url], alertmanagers=[hook.url]) as notifier:
        deliver(notifier, changed(severity="info"))
        deliver(notifier, changed(ENDED, severity="info"))
    assert hook.paths == []


def test_a_mute_stops_the_pager_and_its_end_starts_it_again(hook):
    with started(webhooks=[hook.url]) as notifier:
        for alert in (OPEN, changed(muted_until=THEN), OPEN, changed(ENDED, accepted=True)):
            deliver(notifier, alert, changed(OTHER, muted_until=THEN))
    assert told(hook) == [("a", "firing"), ("a", "resolved")] * 2
    assert headlines(hook, "/")[1::2] == [
        "Muted on shop until 14:02 UTC on 6 Jan",
        "Accepted as the new normal on shop",
    ]


def test_an_end_alone_is_sent_only_for_an_alert_that_was_never_seen_open(hook):
    with started(webhooks=[hook.url]) as notifier:
        deliver(notifier, changed(muted_until=THEN))
        deliver(notifier, ENDED, changed(ENDED, id="b"))
    assert told(hook) == [("b", "resolved")]


def test_an_alert_that_vanishes_does_not_fire_for_ever(hook):
    with started(webhooks=[hook.url]) as notifier:
        deliver(notifier, OPEN)
        deliver(notifier)
    assert told(hook) == [("a", "firing"), ("a", "resolved")]


def test_a_full_queue_drops_the_oldest_and_counts_them(hook, monkeypatch):
    monkeypatch.setattr(receiver, "MAX_WAITING", 2)
    with started(webhooks=[hook.url]) as notifier:
        deliver(notifier, OPEN, OTHER, changed(id="c"))
    assert (told(hook), notifier.receivers[0].dropped) == ([("b", "firing"), ("c", "firing")], 1)


def test_alertmanager_is_reminded_with_the_latest_evidence(hook, monkeypatch):
    monkeypatch.setattr(receiver, "RENEW_SECONDS", 0.02)
    with started(alertmanagers=[hook.url], dashboard_url="https://nav.example") as notifier:
        notifier.offer([OPEN])
        notifier.offer([changed(summary="fell further", page="/cart")])
        wait_for(lambda: "fell further" in str(hook.taken))
    [first], *_, [later] = hook.taken
    assert set(hook.paths) == {"/api/v2/alerts"}
    assert later["annotations"]["summary"] == "fell further"
    assert (later["labels"], later["startsAt"]) == (first["labels"], first["startsAt"])
    assert later["generatorURL"] == "https://nav.example/#/alerts?site=shop&id=a"


@pytest.mark.parametrize(
    ("entry", "message"),
    [({"format": "pagerduty"}, "integration key"), ({"name": "webhook-1"}, "two receivers")],
)
def test_a_receiver_that_cannot_work_is_refused_at_the_start(hook, entry, message):
    settings = {"webhooks": [hook.url], "receivers": [{"url": hook.url, **entry}]}
    with pytest.raises(NavtropyError, match=message), started(**settings):
        pass


def test_format_1_keeps_its_waiting_messages_and_its_labels(hook):
    def old(id, ended=None):
        alert = {"id": id, "site": "shop", "kind": "entropy", "summary": "wander", "live": True}
        then = THEN.isoformat()
        return {"alert": alert | {"began": then, "started": then, "ended": ended}, "since": then}

    key = xxhash.xxh3_64_hexdigest(f"{hook.url}/api/v2/alerts".encode())
    meta = {"firing": [old("a")], "resolved": ["b"], "waiting": {key: [old("b", THEN.isoformat())]}}
    with started(
        on_call.add({"notifier": Part(meta=meta)})["notifier"], alertmanagers=[hook.url]
    ) as notifier:
        deliver(notifier, changed(ENDED, kind="entropy"), changed(ENDED, id="b"))
    ended = [alert for [alert] in hook.taken if alert["endsAt"] <= datetime.now(UTC).isoformat()]
    labels = {
        "alertname": "NavtropyShift",
        "kind": "entropy",
        "severity": "warning",
        "site": "shop",
    }
    assert [alert["labels"] for alert in ended] == [labels | {"alert_id": id} for id in "ba"]
