"""Looking up one user, and erasing one."""

from datetime import datetime
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, HTTPException, Path, Query

from navtropy.analysis.group_results import UserGroups
from navtropy.analysis.results import UserModel
from navtropy.clicks.batch import OTHER
from navtropy.outputs.api.context import Running, SiteName
from navtropy.times import to_datetime

router = APIRouter(prefix="/sites/{site}/users", tags=["users"])

_SPELLING = "As in `export users`, less the `'` that it puts before what looks like a formula."
UserId = Annotated[str, Path(min_length=1, max_length=4096, description=_SPELLING)]
NamedUser = Annotated[
    str | None, Query(alias="user", max_length=4096, description="With `-` in the path.")
]


class User(UserGroups, UserModel):
    clicks: int
    sessions: int
    session_open: bool
    last_click: datetime
    entropy: float | None


@router.get("/{user:path}")
def look_up(site: SiteName, user: UserId, service: Running, named: NamedUser = None) -> User:
    """A user's entropy, top pages, likely next page, group and recommended pages."""
    profile = service.profile(site, named if user == "-" and named else unquote(user))
    if profile is None:
        raise HTTPException(404, "this user is unknown, or was forgotten")
    analysis = service.analysis(site)
    counts = profile.numbered(analysis.counts.states)
    return User(
        clicks=profile.clicks,
        sessions=profile.sessions,
        session_open=profile.session_open,
        last_click=to_datetime(profile.last_click),
        entropy=profile.entropy,
        **dict(analysis.model.user(counts)),
        **dict(analysis.groups.user(counts)),
    )


@router.delete("/{user:path}", status_code=204)
def erase(site: str, user: UserId, service: Running) -> None:
    """Erase a user from memory and from all saved state. The site's totals stay as they are."""
    service.erase(site := unquote(site), unquote(user))
    # Only now, since the user's clicks may have been the site's first.
    if not {site, OTHER} & service.status().totals.sites.keys():
        raise HTTPException(404, "no click has been counted for this site, so nothing was erased")
