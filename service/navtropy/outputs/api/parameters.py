"""Query parameters that several routes take, and the refusal of those that a route does not."""

from collections import Counter
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from pydantic import AfterValidator

from navtropy.outputs.api.context import Alerts
from navtropy.times import from_datetime


def _in_utc(moment: datetime) -> datetime:
    """A time without an offset is UTC."""
    if not 1 < moment.year < 9999:
        raise ValueError("the year is out of range")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Time = Annotated[datetime, AfterValidator(_in_utc)]


async def _period(
    alert_view: Alerts, start: Time | None = None, end: Time | None = None
) -> tuple[int, int] | None:
    if start and end and start >= end:
        raise HTTPException(422, "the period must start before it ends")
    if start is None and end is None:
        return None
    return from_datetime(start) if start else 0, from_datetime(end) if end else alert_view.clock


AskedPeriod = Annotated[tuple[int, int] | None, Depends(_period)]
"""In event time. None if neither `start` nor `end` was given."""


async def refuse_unused(request: Request) -> None:
    """Otherwise a mistyped or repeated parameter would get the answer to another question."""
    given = Counter(name for name, _ in request.query_params.multi_items())
    if not given:
        return
    known = _query_schemas(request)
    for name, times in given.items():
        if name not in known:
            takes = ", ".join(known) or "none"
            raise HTTPException(
                422, f"there is no parameter {name[:80]!r}; this route takes {takes}"
            )
        if times > 1 and known[name].get("type") != "array":
            raise HTTPException(422, f"the parameter {name!r} is given more than once")


def _query_schemas(request: Request) -> dict[str, Any]:
    paths, route = request.app.openapi()["paths"], request.scope["route"]
    operation = paths["/api/v1" + route.path_format.removeprefix("/api/v1")][request.method.lower()]
    parameters = operation.get("parameters", ())
    return {each["name"]: each["schema"] for each in parameters if each["in"] == "query"}
