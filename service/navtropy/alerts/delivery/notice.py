"""One message about an alert, before it is put in a receiver's format."""

from datetime import datetime
from typing import Self

from navtropy.alerts.models import Alert, Model, Severity


class Labels(Model):
    """What a receiver was told of an alert when it fired, and may have routed it by."""

    severity: Severity
    page: str | None = None
    segment: str | None = None

    @classmethod
    def of(cls, alert: Alert) -> Self:
        return cls(severity=alert.severity, page=alert.page, segment=alert.segment)


class Notice(Model):
    """Its times are the wall clock's, which receivers go by and event time need not match."""

    alert: Alert
    labels: Labels
    since: datetime
    """When the receiver was first told."""
    until: datetime | None = None
    """When it stopped firing: it ended, was muted, or fell below the receiver's severity."""
    replaces: Labels | None = None
    """Its earlier labels, when this message is about a change of severity."""

    @property
    def status(self) -> str:
        return "resolved" if self.until else "firing"
