"""The `[alerts]` table."""

from pydantic import Field, HttpUrl, Secret

from navtropy.config.receivers import ReceiverSettings
from navtropy.config.section import Section


class AlertSettings(Section):
    recent_transitions: int = Field(5000, ge=100, le=1_000_000)
    """How many of a site's latest transitions `recent_entropy` covers."""
    learn_hours: int = Field(24, ge=3, le=168)
    """How long a site is watched before it can alert. Under 24, its first night may look odd."""
    accept_hours: int = Field(24, ge=6, le=168)
    """How long a change lasts before its alert ends and it becomes the new normal."""
    keep_days: int = Field(15, ge=2, le=36_500)
    """How long the service keeps counts by time, for charts and periods. Files keep them all."""
    source_unreachable_minutes: float = Field(5, gt=0)
    """How long a source can be unreachable before it raises an alert."""
    source_silent_minutes: float = Field(360, gt=0)
    """How long a reachable source can deliver nothing before it raises an alert."""
    alertmanagers: tuple[Secret[HttpUrl], ...] = ()
    """Base URLs of Alertmanagers to push to, with `user:password@` if they need it."""
    webhooks: tuple[Secret[HttpUrl], ...] = ()
    """URLs of Slack, Teams, Discord or your own program, told when an alert starts and ends."""
    receivers: tuple[ReceiverSettings, ...] = ()
    """[Receivers](receivers.md) that need more than a URL: a format, key or lowest severity."""
    dashboard_url: HttpUrl | None = None
    """The dashboard's address as the people who get alerts reach it, for links."""
