"""A site's groups of users and pages, and the pages related to one."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from navtropy.analysis.group_results import Groups, RelatedPages
from navtropy.outputs.api.context import Site
from navtropy.outputs.api.model import Page

Limit = Annotated[int, Query(ge=1, le=100)]

router = APIRouter(prefix="/sites/{site}", tags=["groups"])


@router.get("/groups")
def groups(
    site: Site, limit: Limit = 10, trail_length: Annotated[int, Query(ge=1, le=10)] = 3
) -> Groups:
    """Each group, with up to `limit` pages and trails. Empty lists mean no clear groups."""
    return site.groups.details(limit, trail_length)


@router.get("/related")
def related(site: Site, page: Page, limit: Limit = 10) -> RelatedPages:
    """The pages that interest the same users as this one."""
    if (state := site.counts.states.get(page)) is None:
        raise HTTPException(404, f"no page is named {page[:200]!r}")
    return site.groups.related(state, limit)
