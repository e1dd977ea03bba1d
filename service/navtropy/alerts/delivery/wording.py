"""An alert in words, the same for every receiver."""

import re
from datetime import UTC, datetime, timedelta

from navtropy.alerts.delivery.notice import Notice
from navtropy.alerts.models import Alert

LINK_TEXT = "Open in navtropy"

_MAX_LINE = 600
_MARKUP = re.compile(r"[*_~`|\\\[\]<>@#]|://|:\w+:")
_INVISIBLE = "\N{ZERO WIDTH SPACE}"


def lines(notice: Notice) -> list[str]:
    """The state and the site, what broke and why, what it costs, and the nearest marker.

    They hold text that visitors chose, so a format that has markup must pass them to `inert`.
    """
    alert = notice.alert
    found = [headline(notice), alert.summary, cost(alert), nearest_marker(alert)]
    return [one_line(line) for line in found if line]


def headline(notice: Notice) -> str:
    alert = notice.alert
    place = f" on {alert.site}" if alert.site else ""
    if alert.ended and alert.accepted:
        return f"Accepted as the new normal{place}"
    if alert.ended:
        return f"Resolved{place} after {_duration(alert.ended - alert.began)}"
    if alert.muted_until:
        return f"Muted{place} until {_time(alert.muted_until)}"
    if notice.until or notice.replaces:
        return f"Now {alert.severity}{place}"
    return f"{alert.severity.capitalize()}{place}"


def cost(alert: Alert) -> str:
    if not alert.visitors_lost:
        return f"Began at {_time(alert.began)}."
    lost = _count(alert.visitors_lost, "visitor")
    if alert.goals_lost and round(alert.goals_lost):
        lost += f" and {_count(alert.goals_lost, 'goal')}"
    return f"About {lost} lost since {_time(alert.began)}."


def nearest_marker(alert: Alert) -> str:
    if not alert.markers:
        return ""
    marker = alert.markers[0]
    side = "before" if marker.time <= alert.began else "after"
    distance = _duration(abs(alert.began - marker.time))
    return f"Nearest marker: {marker.text} ({distance} {side} it began)."


def one_line(text: str, limit: int = _MAX_LINE) -> str:
    """A page's name must not forge a line, reorder one, or make the message too long to send."""
    text = "".join(c if c.isprintable() else " " for c in text[: limit + 1])
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def inert(line: str) -> str:
    """The line for a chat, where it must mention nobody, link nowhere and keep its characters.

    Chats disagree on escapes, but all show a code span as it is. Some find mentions and URLs even
    there, so those are also broken by an invisible character.
    """

    def word(text: str) -> str:
        if not _MARKUP.search(text):
            return text
        text = text.replace("`", "'").replace("@", f"@{_INVISIBLE}")
        return f"`{text.replace('://', f':{_INVISIBLE}//')}`"

    return " ".join(map(word, line.split(" ")))


def _count(number: float, noun: str) -> str:
    return f"{round(number):,} {noun}{'' if round(number) == 1 else 's'}"


def _time(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment:%H:%M} UTC on {moment.day} {moment:%b}"


def _duration(span: timedelta) -> str:
    hours, minutes = divmod(round(span / timedelta(minutes=1)), 60)
    if hours:
        return f"{hours} h {minutes} min" if minutes else f"{hours} h"
    return f"{minutes} min" if minutes else "under a minute"
