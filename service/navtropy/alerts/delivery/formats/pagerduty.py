"""PagerDuty's Events API v2."""

from navtropy.alerts.delivery import wording
from navtropy.alerts.delivery.formats.base import Format
from navtropy.alerts.delivery.notice import Notice
from navtropy.config.receivers import ReceiverSettings
from navtropy.errors import NavtropyError

_MAX_SUMMARY_BYTES = 1024
_MAX_FIELD = 255


class PagerDuty(Format):
    known_urls = r"events\.(eu\.)?pagerduty\.com/v2/enqueue"

    def __init__(self, settings: ReceiverSettings, dashboard: str | None) -> None:
        super().__init__(settings, dashboard)
        if not settings.key:
            raise NavtropyError("PagerDuty needs its integration key, as `key` in alerts.receivers")
        self._key = settings.key.get_secret_value().strip()

    def body(self, notice: Notice) -> object:
        alert = notice.alert
        event = {"routing_key": self._key, "dedup_key": f"navtropy-{alert.id}"}
        if notice.until:
            return event | {"event_action": "resolve"}
        headline, *details = wording.lines(notice)
        summary = f"{headline}: {' '.join(details)}".encode()[:_MAX_SUMMARY_BYTES]
        place = {
            "source": alert.site or alert.source or "navtropy",
            "component": alert.page,
            "group": alert.segment,
            "class": alert.kind,
        }
        link = self.link(notice)
        return event | {
            "event_action": "trigger",
            "client": "navtropy",
            "links": [{"href": link, "text": wording.LINK_TEXT}] if link else [],
            "payload": {
                "summary": summary.decode(errors="ignore"),
                "severity": alert.severity,
                "timestamp": alert.started.isoformat(),
                "custom_details": alert.model_dump(mode="json"),
                **{key: wording.one_line(text, _MAX_FIELD) for key, text in place.items() if text},
            },
        }
