"""The paths through a page or a family, and the search for either."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from navtropy.analysis.results import Result
from navtropy.analysis.search import find_pages
from navtropy.outputs import paths
from navtropy.outputs.api.context import Site
from navtropy.outputs.api.model import Limit, Page
from navtropy.outputs.api.parameters import AskedPeriod
from navtropy.outputs.api.periods import History, Level, Segment
from navtropy.times import NEVER

router = APIRouter(prefix="/sites/{site}", tags=["paths"])


class Family(Result):
    family: str
    pages: int
    views: int
    examples: list[str]
    """Its most viewed pages."""


@router.get("/flow")
def flow(
    site: Site,
    history: History,
    page: Page,
    period: AskedPeriod,
    width: Annotated[int, Query(ge=1, le=1000)] = 6,
    steps: Annotated[int, Query(ge=1, le=2)] = 2,
    level: Level = "page",
    segment: Segment = None,
) -> paths.Flow:
    """Where a page's visitors came from and went: two steps over all time, or one in a period.

    `page` may be a family. At the level `family`, the other pages give way to their families. A
    segment with no period is given all that is kept of it.
    """
    counts, families = site.counts, level == "family"
    if not counts.states.get(page) and page not in counts.families.values():
        raise HTTPException(404, f"no page is named {page[:200]!r}")
    if period or segment:
        return paths.in_period(history, page, period or (0, -NEVER), width, families)
    if steps > 1 and width > 50:
        raise HTTPException(422, "a width over 50 needs steps=1")
    return paths.over_all_time(counts, page, width, steps, families)


@router.get("/families")
def families(site: Site, limit: Limit = 100) -> list[Family]:
    """The families of pages that have been learned, the most viewed first."""
    counts, members = site.counts, defaultdict[str, list[str]](list)
    views = dict(zip(counts.pages, counts.views.tolist(), strict=True))
    for page in sorted(counts.families, key=views.__getitem__, reverse=True):
        members[counts.families[page]].append(page)
    found = (
        Family(
            family=name,
            pages=len(pages),
            views=sum(map(views.__getitem__, pages)),
            examples=pages[:3],
        )
        for name, pages in members.items()
    )
    return sorted(found, key=lambda family: family.views, reverse=True)[:limit]


@router.get("/search")
def search(
    site: Site, text: Annotated[str, Query(max_length=4096)], limit: Limit = 20
) -> list[str]:
    """The page or family of this name or real URL, and then those whose names hold `text`."""
    return find_pages(site, text, limit)
