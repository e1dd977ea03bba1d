"""Alerts, the chart of recent entropy, and any two periods compared."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query

from navtropy.alerts.models import Alert, Comparison, MainLink, Point
from navtropy.outputs.api.context import SiteName, Watched
from navtropy.outputs.api.parameters import AskedPeriod, Time
from navtropy.times import from_datetime

router = APIRouter(tags=["alerts"])


@router.get("/alerts")
def alerts(
    watch: Watched,
    site: str | None = None,
    active: bool | None = None,
    by: Literal["goals_lost", "started"] = "goals_lost",
) -> list[Alert]:
    """Newest first, after the open ones that have cost goals, the costliest first.

    Alerts about navtropy itself concern every site, and are listed with each.
    """
    found = [
        alert
        for alert in watch.alerts
        if (site is None or alert.site in (site, None)) and active in (None, alert.ended is None)
    ]
    found.sort(key=lambda alert: alert.started, reverse=True)
    if by == "goals_lost":
        found.sort(key=lambda alert: 0 if alert.ended else -(alert.goals_lost or 0))
    return found


@router.get("/sites/{site}/coverage")
def coverage(
    site: SiteName, watch: Watched, limit: Annotated[int, Query(ge=1, le=5000)] = 100
) -> list[MainLink]:
    """The main links, the most followed first, and how soon a break of each would be noticed."""
    return watch.coverage(site, limit)


@router.get("/sites/{site}/series")
def series(
    site: SiteName,
    watch: Watched,
    period: AskedPeriod,
    limit: Annotated[int, Query(ge=1, le=5000)] = 500,
) -> list[Point]:
    """Recent entropy with its band: every 5 minutes for a day, and hourly for two weeks."""
    return watch.series(site, *(period or (0, watch.clock)), limit)


@router.get("/sites/{site}/compare")
def compare(
    site: SiteName,
    watch: Watched,
    before_start: Time,
    before_end: Time,
    after_start: Time,
    after_end: Time | None = None,
) -> Comparison:
    """The links whose share differs between two periods by more than chance explains."""
    before = from_datetime(before_start), from_datetime(before_end)
    after = from_datetime(after_start), from_datetime(after_end) if after_end else watch.clock
    if before[0] >= before[1] or after[0] >= after[1]:
        raise HTTPException(422, "each period must start before it ends")
    return watch.compare(site, before, after)
