"""Sites, their counts, and the health of the input."""

import time
from datetime import datetime

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from navtropy.clicks.drops import MEANINGS
from navtropy.outputs import exports
from navtropy.outputs.api.context import Current, SiteName
from navtropy.outputs.summary import SiteSummary, summarise
from navtropy.runtime.results import SourceStatus
from navtropy.times import to_datetime

router = APIRouter(tags=["sites"])


class ListedSite(BaseModel):
    name: str
    clicks: int


class Input(BaseModel):
    lines: int = Field(description="Records read: clicks, held clicks and drops.")
    clicks: int
    held: int
    late: int
    dropped: dict[str, int]
    drop_meanings: dict[str, str]
    first_click: datetime | None
    clock: datetime | None = Field(description="The event time up to which all is counted.")
    checkpoint_age: float | None = Field(description="Seconds.")
    sources: list[SourceStatus]
    tables: dict[str, int]


@router.get("/sites")
def sites(results: Current) -> list[ListedSite]:
    """The busiest first."""
    totals = results.status().totals
    clicks = totals.by_site["clicks"].tolist()
    listed = [ListedSite(name=name, clicks=clicks[site]) for name, site in totals.sites.items()]
    return sorted(listed, key=lambda site: -site.clicks)


@router.get("/input")
def input_health(results: Current) -> Input:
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
        first_click=None if status.first_click is None else to_datetime(status.first_click),
        clock=None if status.clock is None else to_datetime(status.clock),
        checkpoint_age=None if saved_at is None else time.time() - saved_at,
        sources=status.sources,
        tables=status.tables,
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
