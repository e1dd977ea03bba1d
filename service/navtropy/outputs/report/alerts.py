"""The sections of the `analyze` report on the alerts that would have fired, and on coverage."""

from collections.abc import Iterator
from datetime import timedelta

from rich.console import Group, RenderableType

from navtropy.alerts.models import SEVERITIES, Alert, AlertSummary, MainLink
from navtropy.outputs.report.cells import Paragraph, in_words, listing, title

_FEW, _MANY_ALERTS, _MANY_LINKS = 4, 200, 30
_STYLES = {"critical": "red", "warning": "yellow", "info": "dim"}


def section(summary: AlertSummary, links: list[MainLink], full: bool = True) -> RenderableType:
    parts = list(_alerts(summary, full))
    if summary.learning.ready:
        parts.append(_coverage(links, _MANY_LINKS if full else _FEW))
    return Group(*parts)


def verdict(summary: AlertSummary) -> str:
    if fired := sum(alert.severity != "info" for alert in summary.alerts):
        return f"{fired:,} alert{'s' * (fired > 1)} would have fired"
    if summary.learning.ready:
        return "No alert would have fired"
    return f"Too short for alerts: it spans {summary.learning.progress:.0%} of the learning time"


def _alerts(summary: AlertSummary, full: bool) -> Iterator[RenderableType]:
    yield title(verdict(summary))
    listed = [alert for alert in summary.alerts if full or alert.severity != "info"]
    shown = sorted(listed, key=_cost, reverse=True)[: _MANY_ALERTS if full else _FEW]
    for alert in sorted(shown, key=lambda alert: alert.began):
        yield Paragraph(_facts(alert), "  ", _STYLES[alert.severity])
        yield Paragraph(in_words(alert.summary), "    ")
    notes = []
    if len(listed) > len(shown):
        notes.append(f"These are the {len(shown)} costliest.")
    if explained := len(summary.alerts) - len(listed):
        notes.append(f"Explained changes, which page nobody: {explained:,}.")
    if notes:
        yield Paragraph(" ".join(notes), "  ")


def _cost(alert: Alert) -> tuple[int, float, int]:
    return SEVERITIES.index(alert.severity), alert.goals_lost or 0, alert.visitors_lost


def _facts(alert: Alert) -> str:
    facts = [alert.severity.capitalize(), f"{alert.began:%Y-%m-%d %H:%M} UTC"]
    if alert.ended is None:
        facts.append("still open at the end")
    else:
        lasted = _span((alert.counted_until or alert.ended) - alert.began)
        facts.append(f"accepted after {lasted}" if alert.accepted else f"for {lasted}")
    if alert.visitors_lost:
        facts.append(f"about {alert.visitors_lost:,} visitors lost")
    facts += [f"near the marker “{marker.text}”" for marker in alert.markers[:1]]
    return " · ".join(facts)


def _coverage(links: list[MainLink], limit: int) -> RenderableType:
    paging = [link for link in links if link.state in ("normal", "changed")]
    if not paging:
        return Paragraph(
            "No link has enough visitors for its break to be noticed, unless requests fail."
        )
    rows = (
        [
            _span(timedelta(minutes=link.minutes_to_notice or 0)),
            f"{link.visitors_to_notice:.0f}",
            f"{link.visitors_per_day:,.0f}",
            in_words(f"{link.source} → {link.target}"),
        ]
        for link in paging[:limit]
    )
    name = f"If a link broke ({len(paging):,} of {len(links):,} main links are covered)"
    return listing(name, ("Noticed after", "Lost", "Visitors a day", "Link"), rows)


def _span(length: timedelta) -> str:
    minutes = max(length / timedelta(minutes=1), 1)
    return f"{minutes:.0f} min" if minutes < 120 else f"{minutes / 60:.0f} h"
