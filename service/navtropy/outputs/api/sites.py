"""Sites, their counts, and the health of the input."""

import time
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from navtropy.alerts.models import Learning
from navtropy.clicks.drops import MEANINGS
from navtropy.outputs import exports
from navtropy.outputs.api.context import Alerts, Current, SiteName
from navtropy.outputs.summary import SiteSummary, summarise
from navtropy.runtime.results import SourceStatus
from navtropy.times import HOUR, to_datetime, wall_clock

router = APIRouter(tags=["sites"])


class ListedSite(BaseModel):
    name: str
    clicks: int
    last_click: datetime | None = Field(description="To the minute. None after a week of none.")
    learning: Learning


class ListedNonPage(BaseModel):
    site: str
    path: str
    reason: str = Field(description="That under which its requests are dropped.")
    evidence: str


class HourlyFailures(BaseModel):
    hour: datetime = Field(description="When it began.")
    source: str = Field(description="The page that the Referer named, or (outside).")
    path: str = Field(description="(other) for the paths that only one visitor asked for.")
    method: str
    status: int
    requests: int
    visitors: int = Field(description="Distinct ones, up to 1,000.")


class Input(BaseModel):
    lines: int = Field(description="Records read: clicks, held clicks and drops.")
    clicks: int
    held: int
    late: int
    dropped: dict[str, int]
    drop_meanings: dict[str, str]
    not_pages: list[ListedNonPage] = Field(
        description="Paths that the traffic shows to be no pages."
    )
    first_click: datetime | None
    clock: datetime | None = Field(description="The event time up to which all is counted.")
    kept_from: datetime | None = Field(description="How far back counts by time go.")
    now: datetime = Field(description="The service's time of day.")
    checkpoint_age: float | None = Field(description="Seconds.")
    sources: list[SourceStatus]
    tables: dict[str, int]
    problems: list[str] = Field(description="What keeps navtropy from alerting now.")


@router.get("/sites")
def sites(results: Current, alert_view: Alerts) -> list[ListedSite]:
    """The busiest first."""
    totals = results.status().totals
    clicks = totals.by_site["clicks"].tolist()
    listed = [
        ListedSite(
            name=name,
            clicks=clicks[site],
            last_click=_time(alert_view.last_click(name)),
            learning=alert_view.learning(name),
        )
        for name, site in totals.sites.items()
    ]
    return sorted(listed, key=lambda site: -site.clicks)


@router.get("/input")
def input_health(results: Current, alert_view: Alerts) -> Input:
    status = results.status()
    saved_at = status.checkpoint.saved_at if status.checkpoint else None
    return Input(
        lines=status.lines,
        clicks=status.clicks,
        held=status.held,
        late=status.late,
        dropped=status.dropped,
        drop_meanings={
            d.reason: text for d, text in MEANINGS.items() if d.reason in status.dropped
        },
        not_pages=[ListedNonPage(**path._asdict()) for path in status.learned],
        first_click=_time(status.first_click),
        clock=_time(status.clock),
        kept_from=_time(alert_view.kept_from if status.clicks else None),
        now=to_datetime(wall_clock()),
        checkpoint_age=None if saved_at is None else time.time() - saved_at,
        sources=status.sources,
        tables=status.tables,
        problems=status.problems,
    )


@router.get("/sites/{site}")
def summary(site: SiteName, results: Current) -> SiteSummary:
    """The same object as in `analyze --json`."""
    return summarise(results, site)


@router.get("/sites/{site}/edges", response_class=StreamingResponse)
def edges(site: SiteName, results: Current) -> StreamingResponse:
    """The same CSV as `export edges`."""
    rows = exports.edges(results.links(), [site])
    return StreamingResponse(exports.as_csv(rows), media_type="text/csv")


@router.get("/sites/{site}/failures")
def failures(
    site: SiteName, results: Current, limit: Annotated[int, Query(ge=1, le=100_000)] = 1000
) -> list[HourlyFailures]:
    """Failed requests and redirects by the hour, latest first. Robots' and assets' are left out."""
    tally = results.status().failures
    return [
        HourlyFailures(**count._asdict() | {"hour": to_datetime(count.hour * HOUR)})
        for count in (tally.of_site(site)[:limit] if tally else [])
    ]


def _time(moment: int | None) -> datetime | None:
    return None if moment is None else to_datetime(moment)
