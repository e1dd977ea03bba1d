"""The section of the `analyze` report on recent entropy and the alerts that would have fired."""

from rich.console import Group, RenderableType
from rich.text import Text

from navtropy.alerts.models import Alert, AlertSummary
from navtropy.outputs.report.cells import table

_ROWS = 50


def section(summary: AlertSummary) -> RenderableType:
    parts: list[RenderableType] = []
    if summary.recent_entropy is not None:
        band = summary.recent_entropy_band
        usual = f" (usually {band[0]:.2f} to {band[1]:.2f})" if band else ""
        parts.append(Text(f"Recent entropy: {summary.recent_entropy:.2f} bits{usual}."))
    if summary.alerts:
        alerts = table("Alerts that would have fired", "Started (UTC)", "Ended", "Kind", "Change")
        if len(summary.alerts) > _ROWS:
            alerts.caption = f"The last {_ROWS} of {len(summary.alerts):,}; --json lists them all."
        for alert in summary.alerts[-_ROWS:]:
            text = Text("".join(filter(str.isprintable, alert.summary)))
            alerts.add_row(f"{alert.started:%Y-%m-%d %H:%M}", _ending(alert), alert.kind, text)
        parts.append(alerts)
    elif summary.learning.ready:
        parts.append(Text("No alert would have fired."))
    else:
        progress = summary.learning.progress
        parts.append(Text(f"Too short for alerts: it spans {progress:.0%} of the learning time."))
    return Group(*parts)


def _ending(alert: Alert) -> str:
    if alert.ended is None:
        return "still open"
    return f"{alert.ended:%Y-%m-%d %H:%M}" + (", accepted" if alert.accepted else "")
