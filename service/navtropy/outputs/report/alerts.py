"""The section of the `analyze` report on recent entropy and the alerts that would have fired."""

from rich.console import Group, RenderableType
from rich.text import Text

from navtropy.alerts.models import Alert, AlertSummary, MainLink
from navtropy.outputs.report.cells import table

_ROWS, _LINKS = 50, 8


def section(summary: AlertSummary, links: list[MainLink]) -> RenderableType:
    parts: list[RenderableType] = []
    if summary.recent_entropy is not None:
        band = summary.recent_entropy_band
        usual = f" (usually {band[0]:.2f} to {band[1]:.2f})" if band else ""
        parts.append(Text(f"Recent entropy: {summary.recent_entropy:.2f} bits{usual}."))
    if summary.alerts:
        alerts = table(
            "Alerts that would have fired", "Started (UTC)", "Ended", "Severity", "Change"
        )
        if len(summary.alerts) > _ROWS:
            alerts.caption = f"The last {_ROWS} of {len(summary.alerts):,}; --json lists them all."
        for alert in summary.alerts[-_ROWS:]:
            lost = f". Visitors lost: about {alert.visitors_lost:,}" if alert.visitors_lost else ""
            text = _plain(alert.summary + lost)
            alerts.add_row(f"{alert.started:%Y-%m-%d %H:%M}", _ending(alert), alert.severity, text)
        parts.append(alerts)
    elif summary.learning.ready:
        parts.append(Text("No alert would have fired."))
    else:
        progress = summary.learning.progress
        parts.append(Text(f"Too short for alerts: it spans {progress:.0%} of the learning time."))
    if summary.learning.ready:
        parts.append(_coverage(links))
    return Group(*parts)


def _coverage(links: list[MainLink]) -> RenderableType:
    paging = [link for link in links if link.state in ("normal", "changed")]
    if not paging:
        return Text(
            "No link has enough visitors for its break to be noticed, unless requests fail."
        )
    rows = table("If a link broke", "Link", "Share", "Visitors a day", "Noticed after", "Lost")
    for link in paging[:_LINKS]:
        minutes = link.minutes_to_notice or 0
        rows.add_row(
            _plain(f"{link.source} → {link.target}"),
            f"{link.share:.0%}",
            f"{link.visitors_per_day:,.0f}",
            f"{minutes:.0f} min" if minutes < 120 else f"{minutes / 60:.0f} h",
            f"{link.visitors_to_notice:.0f}",
        )
    rows.caption = (
        f"{len(paging):,} main links are covered, and {len(links) - len(paging):,} are too thin or "
        "too new; --json lists the busiest."
    )
    return rows


def _plain(text: str) -> Text:
    return Text("".join(filter(str.isprintable, text)))


def _ending(alert: Alert) -> str:
    if alert.ended is None:
        return "still open"
    return f"{alert.ended:%Y-%m-%d %H:%M}" + (", accepted" if alert.accepted else "")
