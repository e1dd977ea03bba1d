"""What alerts and the figures beside them look like in the API, in reports and in webhooks."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["transition", "entropy", "silence", "health"]
Severity = Literal["info", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "critical")
"""From the lowest to the highest."""


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, populate_by_name=True, serialize_by_alias=True
    )


class Evidence(Model):
    """A link whose share of its page's visitors changed. To `(outside)` is to leave the site."""

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    before: float
    after: float
    count: int
    """How many took the link, in the later period."""
    total: int
    """How many took any link from the page or left the site there."""
    since: datetime | None = None
    until: datetime | None = None
    """In an alert, the period that `count` and `total` cover."""
    text: str


class FailedRequests(Model):
    """Requests that failed in the same way, since an alert's change began."""

    method: str
    path: str
    status: int
    """A 3xx status stands for a redirect loop."""
    visitors: int


class Marker(Model):
    """Something that was done to a site, such as a deploy."""

    id: str
    text: str
    time: datetime
    site: str | None = None
    """None for all sites."""


class Alert(Model):
    id: str
    site: str | None
    source: str | None = None
    """Set in place of `site` when an input is silent or unreachable."""
    kind: Kind
    severity: Severity = "critical"
    """`critical`: visitors are being lost, or clicks are missing. `warning`: choices or entropy
    changed, with no harmless explanation. `info`: an explained change. It can only rise."""
    page: str | None = None
    """The page or family where the change is. None if it is all over the site."""
    segment: str | None = None
    """Whom it affects, such as `iPhone Safari`. None for everyone."""
    began: datetime
    """An estimate of when the change began."""
    started: datetime
    """When the alert fired."""
    ended: datetime | None = None
    counted_until: datetime | None = None
    """When the change last showed, which is as far as the counts go. For an alert that has ended,
    an estimate of when the change did."""
    accepted: bool = False
    """The change was taken as the new normal, by an operator or because it lasted so long."""
    live: bool = False
    """It was open while navtropy followed current traffic. Others are history, and page nobody."""
    summary: str
    """The place and, where it is known, the cause."""
    visitors_lost: int = 0
    """Sessions that would usually have got through and did not, since `began`."""
    evidence: tuple[Evidence, ...] = ()
    """The link at fault comes first."""
    errors: tuple[FailedRequests, ...] = ()
    goals_lost: float | None = None
    """How many of `visitors_lost` would usually have reached a goal. None if no goal is set."""
    markers: tuple[Marker, ...] = ()
    """Those near `began`, the likeliest cause first."""
    muted_until: datetime | None = None
    """Set while a mute keeps it from being pushed."""


class Learning(Model):
    ready: bool
    """Whether the site can raise alerts yet."""
    progress: float
    """From 0 to 1."""
    ready_at: datetime | None = None
    """In event time. None before the site's first click."""
    tested_links: int = 0
    """How many of its main links are tested. A site with too few visitors has none."""


class MainLink(Model):
    """A link that 2% or more of its page's visitors follow, and how well it is covered."""

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    share: float
    low: float | None
    high: float | None
    """With `low`, the range that is usual at this time."""
    visitors_per_day: float
    state: Literal["normal", "changed", "minor", "learning"]
    """`changed`: an open alert names it. `minor`: so few follow it that its death would be shown,
    but not pushed. `learning`: it is too new or too thin to be tested."""
    alert: str | None
    """The id of that alert."""
    visitors_to_notice: float | None
    """How many would be lost before a total break raised an alert, if it left no errors."""
    minutes_to_notice: float | None
    """How long that takes at the site's mean traffic."""


class AlertSummary(Model):
    recent_entropy: float | None
    """Bits per transition, over a fixed number of the latest transitions."""
    recent_entropy_band: tuple[float, float] | None
    """Where `recent_entropy` usually lies at this time."""
    recent_surprisal: float | None
    """The mean bits in recent clicks under the baseline."""
    learning: Learning
    alerts: list[Alert]
    """Oldest first."""


class Point(Model):
    time: datetime
    """When the point ends."""
    minutes: int
    """How long it took to gather `clicks`, not counting stretches with no traffic."""
    clicks: int
    recent_entropy: float | None
    provisional_entropy: float | None
    """Until there are enough transitions for `recent_entropy`, that of all so far. It runs low."""
    low: float | None
    high: float | None
    surprisal: float | None
