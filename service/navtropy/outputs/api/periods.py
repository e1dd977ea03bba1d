"""Two periods compared, one link over time, and the segments that either can be asked about."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query

from navtropy.outputs.api.context import Alerts, Current, SiteName
from navtropy.outputs.api.model import Page
from navtropy.outputs.api.parameters import AskedPeriod, Time
from navtropy.outputs.periods import comparison
from navtropy.outputs.periods.link_share import LinkShare, share_points
from navtropy.outputs.periods.moves import SiteHistory, UnknownSegmentError
from navtropy.times import DAY, from_datetime, to_datetime

router = APIRouter(prefix="/sites/{site}", tags=["periods"])

Level = Literal["page", "family"]
Segment = Annotated[str | None, Query(max_length=200, description="A name from `segments`.")]


def _history(site: SiteName, results: Current, segment: Segment = None) -> SiteHistory:
    try:
        return SiteHistory(results.status(), site, segment)
    except UnknownSegmentError as error:
        raise HTTPException(404, str(error)) from None


History = Annotated[SiteHistory, Depends(_history)]


@router.get("/segments")
def segments(site: SiteName, results: Current) -> list[str]:
    """The segments of the site's recent visitors."""
    return sorted(SiteHistory(results.status(), site).segments())


@router.get("/compare")
def compare(
    history: History,
    alert_view: Alerts,
    before_start: Time,
    before_end: Time,
    after_start: Time,
    after_end: Time | None = None,
    level: Level = "page",
) -> comparison.Comparison:
    """The links whose share differs between two periods by more than chance explains."""
    before = from_datetime(before_start), from_datetime(before_end)
    after = from_datetime(after_start), from_datetime(after_end) if after_end else alert_view.clock
    if before[0] >= before[1] or after[0] >= after[1]:
        raise HTTPException(422, "each period must start before it ends")
    return comparison.compare(history, before, after, by_family=level == "family")


@router.get("/link")
def link(
    history: History,
    alert_view: Alerts,
    source: Annotated[Page, Query(alias="from")],
    target: Annotated[Page, Query(alias="to")],
    period: AskedPeriod,
    usual_until: Time | None = None,
    segment: Segment = None,
) -> LinkShare:
    """A link's share over time, by default in the last day. Its ends may be families.

    What is usual comes from the day before `usual_until`, or else before the period.
    """
    for place in (source, target):
        if not history.pages_of(place).any():
            raise HTTPException(404, f"no page is named {place[:200]!r}")
    period = period or (alert_view.clock - DAY, alert_view.clock)
    until = from_datetime(usual_until) if usual_until else period[0]
    usual, points = share_points(history, (source, target), period, until)
    fields = {"segment": segment, "kept_from": to_datetime(history.kept_from), "usual": usual}
    return LinkShare.model_validate({"from": source, "to": target, "points": points} | fields)
