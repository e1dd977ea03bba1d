"""What chats and pagers accept, by their documentation, and strictly: no key that they do not name.

Each takes a request's path and JSON, and gives the status of success and the text that people see.
Each also refuses a message that would mention somebody.
"""

import html
import re
from datetime import datetime

import orjson

PAGERDUTY_KEY = "0123456789abcdef" * 2


def has_keys(value, required, optional=""):
    assert set(required.split()) <= value.keys() <= {*required.split(), *optional.split()}, value


def slack(path, body):
    """It ignores other keys. Mattermost, which takes the same, also acts on a bare @name."""
    text = body["text"]
    assert 0 < len(text) <= 40_000
    unlinked = re.sub(r"<(https?://[^\s<>|]+)\|[^<>]+>", r"\1", text)
    assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)|@\w", unlinked), text
    return 200, html.unescape(unlinked)


def discord(path, body):
    has_keys(body, "content allowed_mentions", "username avatar_url embeds flags")
    assert "wait=true" in path
    assert 0 < len(body["content"]) <= 2000
    assert body["allowed_mentions"] == {"parse": []}
    assert not body.get("flags", 0) & ~(1 << 2 | 1 << 12)
    return 200, body["content"]


def teams(path, body):
    assert len(orjson.dumps(body)) <= 28_000
    has_keys(body, "type attachments")
    [attachment] = body["attachments"]
    has_keys(attachment, "contentType contentUrl content")
    assert body["type"] == "message"
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    card, shown = attachment["content"], []
    has_keys(card, "$schema type version body", "actions")
    assert card["type"] == "AdaptiveCard"
    assert "1.2" <= card["version"] <= "1.5"
    for block in card["body"]:
        has_keys(block, "type inlines")
        assert block["type"] == "RichTextBlock"
        for run in block["inlines"]:
            has_keys(run, "type text", "weight color")
            assert run["type"] == "TextRun"
            assert run.get("color", "default") in ("default", "good", "warning", "attention")
            shown.append(run["text"])
    for action in card.get("actions", ()):
        has_keys(action, "type title url")
        assert action["type"] == "Action.OpenUrl"
        shown.append(action["url"])
    return 202, "\n".join(shown)


def pagerduty(path, body):
    has_keys(body, "routing_key event_action dedup_key", "payload client client_url links images")
    assert body["routing_key"] == PAGERDUTY_KEY
    assert 0 < len(body["dedup_key"]) <= 255
    assert len(orjson.dumps(body)) <= 512_000
    if body["event_action"] == "resolve":
        return 202, "Resolved"
    assert body["event_action"] == "trigger"
    payload = body["payload"]
    has_keys(payload, "summary source severity", "timestamp component group class custom_details")
    assert 0 < len(payload["summary"].encode()) <= 1024
    assert payload["severity"] in ("critical", "error", "warning", "info")
    assert datetime.fromisoformat(payload["timestamp"]).tzinfo
    for link in body.get("links", ()):
        has_keys(link, "href", "text")
    return 202, "\n".join([payload["summary"], *(link["href"] for link in body.get("links", ()))])


SERVICES = {"slack": slack, "teams": teams, "discord": discord, "pagerduty": pagerduty}


def entry(format, url):
    """For `alerts.receivers`."""
    return {"format": format, "url": url} | (
        {"key": PAGERDUTY_KEY} if format == "pagerduty" else {}
    )
