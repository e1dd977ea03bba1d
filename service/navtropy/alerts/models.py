"""What alerts and the figures beside them look like in the API, in reports and in webhooks."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["transition", "entropy", "silence"]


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
    text: str


class Alert(Model):
    id: str
    site: str | None
    source: str | None = None
    """Set in place of `site` when an input is silent or unreachable."""
    kind: Kind
    began: datetime
    """An estimate of when the change began."""
    started: datetime
    """When the alert fired."""
    ended: datetime | None = None
    accepted: bool = False
    """The change lasted so long that it was taken as the new normal."""
    live: bool = False
    """It was open while navtropy followed current traffic. Others are history, and page nobody."""
    summary: str
    evidence: tuple[Evidence, ...] = ()


class Learning(Model):
    ready: bool
    """Whether the site can raise alerts yet."""
    progress: float
    """From 0 to 1."""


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


class Period(Model):
    start: datetime
    end: datetime
    transitions: int
    entropy: float | None
    """Comparable only between periods with about as many transitions."""


class Comparison(Model):
    before: Period
    after: Period
    summary: str
    evidence: list[Evidence]
