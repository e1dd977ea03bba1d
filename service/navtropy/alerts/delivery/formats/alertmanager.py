"""Alertmanager's API v2."""

from datetime import UTC, datetime, timedelta

from navtropy.alerts.delivery import wording
from navtropy.alerts.delivery.formats.base import Format
from navtropy.alerts.delivery.notice import Labels, Notice
from navtropy.config.receivers import ReceiverSettings

LEASE = timedelta(hours=1)
"""Alertmanager ends an alert that is not renewed for so long, which outlasts any restart."""

_ENDPOINT = "/api/v2/alerts"
_NAMES = {"silence": "NavtropySilence", "health": "NavtropyHealth"}


class Alertmanager(Format):
    known_urls = rf".*{_ENDPOINT}$"

    def __init__(self, settings: ReceiverSettings, dashboard: str | None) -> None:
        super().__init__(settings, dashboard)
        base = self.url.path.rstrip("/").removesuffix(_ENDPOINT)
        self.url = self.url.copy_with(path=base + _ENDPOINT)

    def body(self, notice: Notice) -> object:
        entries = [self._entry(notice, notice.labels, notice.until)]
        if notice.replaces:
            # Alertmanager knows an alert by its labels, so the one with the old labels must end.
            entries.append(self._entry(notice, notice.replaces, datetime.now(UTC)))
        return entries

    def renewal(self, firing: list[Notice]) -> object | None:
        return [self._entry(notice, notice.labels, None) for notice in firing] or None

    def _entry(self, notice: Notice, told: Labels, end: datetime | None) -> dict[str, object]:
        alert = notice.alert
        labels = {
            "alertname": _NAMES.get(alert.kind, "NavtropyShift"),
            "kind": alert.kind,
            "site": alert.site,
            "source": alert.source,
            "alert_id": alert.id,
            **told.model_dump(),
        }
        annotations = {
            "summary": alert.summary,
            "description": "\n".join(item.text for item in alert.evidence) or alert.summary,
            "impact": wording.cost(alert),
            "marker": wording.nearest_marker(alert),
        }
        entry = {
            "labels": {name: value for name, value in labels.items() if value},
            "annotations": {name: value for name, value in annotations.items() if value},
            "startsAt": notice.since.isoformat(),
            "endsAt": max(end or datetime.now(UTC) + LEASE, notice.since).isoformat(),
            "generatorURL": self.link(notice),
        }
        return {key: value for key, value in entry.items() if value}
