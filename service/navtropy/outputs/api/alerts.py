"""Alerts, the main links that they cover, and the chart of recent entropy."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query

from navtropy.alerts.models import Alert, MainLink, Point
from navtropy.outputs.api.context import Alerts, SiteName
from navtropy.outputs.api.parameters import AskedPeriod

router = APIRouter(tags=["alerts"])


@router.get("/alerts")
def alerts(
    alert_view: Alerts,
    site: str | None = None,
    active: bool | None = None,
    by: Literal["goals_lost", "started"] = "goals_lost",
) -> list[Alert]:
    """Newest first, after the open ones that have cost goals, the costliest first.

    Alerts about navtropy itself concern every site, and are listed with each.
    """
    found = [
        alert
        for alert in alert_view.alerts
        if (site is None or alert.site in (site, None)) and active in (None, alert.ended is None)
    ]
    found.sort(key=lambda alert: alert.started, reverse=True)
    if by == "goals_lost":
        found.sort(key=lambda alert: 0 if alert.ended else -(alert.goals_lost or 0))
    return found


@router.get("/sites/{site}/coverage")
def coverage(
    site: SiteName, alert_view: Alerts, limit: Annotated[int, Query(ge=1, le=5000)] = 100
) -> list[MainLink]:
    """The main links, the most followed first, and how soon a break of each would be noticed."""
    return alert_view.coverage(site, limit)


@router.get("/sites/{site}/series")
def series(
    site: SiteName,
    alert_view: Alerts,
    period: AskedPeriod,
    limit: Annotated[int, Query(ge=1, le=5000)] = 500,
) -> list[Point]:
    """Recent entropy with its band: every 5 minutes for a day, and hourly before that."""
    return alert_view.series(site, *(period or (0, alert_view.clock)), limit)
