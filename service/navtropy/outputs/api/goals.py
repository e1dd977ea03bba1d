"""The chance of reaching a goal, over all time or in a period."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException

from navtropy.analysis.results import Goal
from navtropy.outputs.api.context import Alerts, Site
from navtropy.outputs.api.model import Limit, Page, refusals
from navtropy.outputs.api.parameters import AskedPeriod
from navtropy.outputs.goals import GoalInPeriod, goals_between

router = APIRouter(prefix="/sites/{site}", tags=["goals"], dependencies=[Depends(refusals)])


async def _origin(period: AskedPeriod, origin: Page | None = None) -> str | None:
    if origin and period:
        raise HTTPException(422, "'origin' is for all time, and cannot go with a period")
    return origin


Origin = Annotated[str | None, Depends(_origin)]
"""One page to give the chance from, in place of the top ones."""


@router.get("/goals")
def goals(
    site: Site, alert_view: Alerts, period: AskedPeriod, origin: Origin, limit: Limit = 20
) -> list[GoalInPeriod] | list[Goal]:
    """For each configured goal, the chance of reaching it in a session and from the top pages."""
    lifetime = site.model.goals(limit)
    if origin:
        return [site.model.goal(g.goal, origin=origin) if g.chance else g for g in lifetime]
    if period is None:
        return lifetime
    return goals_between(
        alert_view, site.counts.name, [each.goal for each in lifetime], *period, limit
    )


@router.get("/goal")
def goal(
    site: Site,
    alert_view: Alerts,
    page: Page,
    period: AskedPeriod,
    origin: Origin,
    limit: Limit = 20,
) -> GoalInPeriod | Goal:
    """The same for any page."""
    if period is None:
        return site.model.goal(page, limit, origin)
    site.model.state(page)  # A mistyped page is refused, and not given a chance of 0.
    return goals_between(alert_view, site.counts.name, [page], *period, limit)[0]
