"""An operator's answers to an alert: accept the change, or mute the page for a time."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from pydantic import Field

from navtropy.alerts.models import Alert
from navtropy.alerts.mutes import LONGEST, MAX_MUTES, Mute
from navtropy.outputs.api.context import Alerts, Current
from navtropy.outputs.api.writes import Body, Writable, documented, json_body
from navtropy.runtime.commands import AcceptAlert, AddMute, RemoveMute
from navtropy.times import to_datetime

router = APIRouter(tags=["alerts"])


class NewMute(Body):
    page: str = Field(min_length=1, max_length=4096)
    """A page or family, as alerts name it. `*` stands for any text."""
    minutes: float = Field(gt=0, le=LONGEST / timedelta(minutes=1))
    site: str | None = None
    """By default, all sites."""
    reason: str | None = Field(default=None, max_length=500)


@router.post("/alerts/{id}/accept")
def accept(service: Writable, alert_view: Alerts, id: str) -> Alert:
    """End an open alert, and learn its change as normal. Other alerts stay as they are."""
    alert = next((alert for alert in alert_view.alerts if alert.id == id), None)
    if alert is None:
        raise HTTPException(404, "no alert has this id")
    if alert.accepted:
        return alert
    if alert.ended:
        raise HTTPException(409, "this alert has already ended")
    if alert.kind not in ("transition", "entropy"):
        raise HTTPException(409, "this alert is not about navigation, and ends only with its cause")
    service.execute(AcceptAlert(id=id))
    # It is not read back, as a worker that only follows the group may not have seen the change yet.
    ended = max(alert.started, to_datetime(alert_view.clock))
    return alert.model_copy(update={"accepted": True, "ended": ended})


@router.get("/mutes")
def mutes(results: Current, site: str | None = None) -> list[Mute]:
    """Those in force, the soonest to end first."""
    found = results.status().annotations.mutes
    found = tuple(mute for mute in found if site is None or mute.site in (site, None))
    return sorted(found, key=lambda mute: mute.until)


@router.post("/mutes", status_code=201, openapi_extra=documented(NewMute))
def add_mute(service: Writable, body: Annotated[NewMute, Depends(json_body(NewMute))]) -> Mute:
    """Alerts on the page are still raised and listed, with `muted_until`, but are not pushed."""
    status, now = service.status(), datetime.now(UTC)
    if body.site is not None and body.site not in status.totals.sites:
        raise HTTPException(404, "no click has been counted for this site")
    if len(status.annotations.mutes) >= MAX_MUTES:
        raise HTTPException(409, f"{MAX_MUTES:,} mutes are in force already")
    fields = body.model_dump(exclude={"minutes"})
    until = now + timedelta(minutes=body.minutes)
    mute = Mute(id=secrets.token_hex(4), created=now, until=until, **fields)
    service.execute(AddMute(mute=mute))
    return mute


@router.delete("/mutes/{id}", status_code=204)
def remove_mute(service: Writable, id: str) -> None:
    if not any(mute.id == id for mute in service.status().annotations.mutes):
        raise HTTPException(404, "no mute with this id is in force")
    service.execute(RemoveMute(id=id))
