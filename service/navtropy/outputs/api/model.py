"""Questions about one site's chain: pages, trails, clones, prediction and bounds."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import StringConstraints

from navtropy.analysis import results
from navtropy.analysis.chain import MAX_TRAIL_LENGTH, TRAIL_LENGTH, PageOrder, UnknownPageError
from navtropy.errors import NavtropyError
from navtropy.outputs.api.context import Site
from navtropy.outputs.api.queueing import RequestQueue

Page = Annotated[str, StringConstraints(min_length=1, max_length=4096)]
Limit = Annotated[int, Query(ge=1, le=1000)]


async def refusals() -> AsyncIterator[None]:
    try:
        yield
    except NavtropyError as error:
        raise HTTPException(
            404 if isinstance(error, UnknownPageError) else 422, str(error)
        ) from None


router = APIRouter(prefix="/sites/{site}", tags=["model"], dependencies=[Depends(refusals)])
_searches = RequestQueue("trails")


@router.get("/pages")
def pages(site: Site, by: PageOrder = "rank", limit: Limit = 20) -> list[results.PageResult]:
    """The most viewed pages, or those that add the most entropy: where visitors get lost."""
    return site.model.pages(limit, by)


@router.get("/page")
def page(site: Site, page: Page) -> results.PageResult:
    """One page's rank, entropy and convergence."""
    return site.model.page(page)


@router.get("/trails")
async def trails(
    site: Site,
    length: Annotated[int, Query(ge=1, le=MAX_TRAIL_LENGTH)] = TRAIL_LENGTH,
    start: Page | None = None,
    end: Page | None = None,
    typical: bool = False,
    limit: Annotated[int, Query(ge=1, le=100)] = 10,
) -> list[results.TrailResult]:
    """The likeliest, or typical, trails of `length` pages, from entry or else from `start`.

    They are estimates from single links, so one may never have been walked as a whole.
    """
    return await _searches.answer(lambda: site.model.trails(length, start, end, typical, limit))


@router.get("/openings")
def openings(
    site: Site, length: Annotated[int, Query(ge=1, le=5)] = 3, limit: Limit = 10
) -> results.Openings:
    """The commonest first pages of sessions, as counted. `model.order` limits their length."""
    return site.model.openings(length, limit)


@router.get("/trail")
def trail(
    site: Site, page: Annotated[list[Page], Query(min_length=1, max_length=100)], entry: bool = True
) -> results.TrailResult:
    """The probability of one trail (repeat `page`), and whether it is typical."""
    return site.model.trail(page, entry)


@router.get("/predict")
def predict(
    site: Site,
    page: Annotated[list[Page], Query(default_factory=list, max_length=100)],
    limit: Limit = 5,
) -> results.Prediction:
    """The next page after a history (repeat `page`, oldest first), on the cloned model."""
    return site.model.predict(page, limit)


@router.get("/clones")
def clones(site: Site, limit: Limit = 20) -> list[results.CloneResult]:
    """The histories that most change where visitors go next."""
    return site.model.clones(limit)


@router.get("/bounds")
def bounds(
    site: Site,
    epsilon: Annotated[float, Query(ge=1e-6, lt=1)] = 0.01,
    risk: Annotated[float, Query(ge=1e-12, lt=1)] = 0.05,
) -> results.Bounds | None:
    """The paper's worst-case bounds; null for a site of more than 300 pages."""
    return site.model.bounds(epsilon, risk)
