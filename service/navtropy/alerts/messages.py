"""What Alertmanager and a webhook are told about an alert."""

from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel

from navtropy.alerts.models import Alert

LEASE = timedelta(hours=1)
"""Alertmanager ends an alert that is not renewed for so long, which outlasts any restart."""


class Notice(BaseModel):
    alert: Alert
    since: datetime
    """When it first paged. Alertmanager goes by the wall clock, which event time need not match."""


def for_webhook(notice: Notice, dashboard: str | None) -> dict[str, Any]:
    alert = notice.alert
    return {
        "status": "resolved" if alert.ended else "firing",
        "alert": alert.model_dump(mode="json"),
        "url": _link(alert, dashboard),
    }


def for_alertmanager(notice: Notice, dashboard: str | None) -> dict[str, Any]:
    alert, now = notice.alert, max(datetime.now(UTC), notice.since)
    labels = {
        "alertname": "NavtropySilence" if alert.kind == "silence" else "NavtropyShift",
        "severity": "warning" if alert.kind == "entropy" else "critical",
        "kind": alert.kind,
        "site": alert.site,
        "source": alert.source,
        "alert_id": alert.id,
    }
    description = "\n".join(item.text for item in alert.evidence) or alert.summary
    return {
        "labels": {name: value for name, value in labels.items() if value},
        "annotations": {"summary": alert.summary, "description": description},
        "startsAt": notice.since.isoformat(),
        "endsAt": (now if alert.ended else now + LEASE).isoformat(),
    } | ({"generatorURL": link} if (link := _link(alert, dashboard)) else {})


def _link(alert: Alert, dashboard: str | None) -> str | None:
    if dashboard and alert.site:
        return f"{dashboard}#/alerts?{urlencode({'site': alert.site, 'id': alert.id})}"
    return dashboard
