"""Markers: what was done to a site, and when."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from pydantic import AfterValidator, Field

from navtropy.alerts.markers import MAX_TEXT, new_marker, plausible
from navtropy.alerts.models import Marker
from navtropy.outputs.api.context import Current
from navtropy.outputs.api.parameters import Time
from navtropy.outputs.api.writes import Body, Writable, documented, json_body
from navtropy.runtime.commands import AddMarker, RemoveMarker

router = APIRouter(prefix="/markers", tags=["markers"])


class NewMarker(Body):
    text: str = Field(min_length=1, max_length=MAX_TEXT)
    time: Annotated[Time, AfterValidator(plausible)] | None = None
    """By default, now."""
    site: str | None = Field(default=None, min_length=1, max_length=253)
    """By default, all sites."""


@router.get("")
def markers(
    results: Current, site: str | None = None, start: Time | None = None, end: Time | None = None
) -> list[Marker]:
    """Oldest first. Those for all sites are listed with each."""
    if start and end and start >= end:
        raise HTTPException(422, "the period must start before it ends")
    return [
        marker
        for marker in results.status().annotations.markers
        if (site is None or marker.site in (site, None))
        and (start or marker.time) <= marker.time <= (end or marker.time)
    ]


@router.post("", status_code=201, openapi_extra=documented(NewMarker))
def add_marker(
    service: Writable, body: Annotated[NewMarker, Depends(json_body(NewMarker))]
) -> Marker:
    """Answers once it is saved. The same text, time and site twice make one marker."""
    marker = new_marker(body.text, body.time or datetime.now(UTC), body.site)
    service.execute(AddMarker(marker=marker))
    return marker


@router.delete("/{id}", status_code=204)
def remove_marker(service: Writable, id: str) -> None:
    if not any(marker.id == id for marker in service.status().annotations.markers):
        raise HTTPException(404, "no marker has this id")
    service.execute(RemoveMarker(id=id))
