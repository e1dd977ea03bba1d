"""The paths through a page, and the search for a page by name."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query

from navtropy.analysis.results import Result
from navtropy.markov.chain import branches
from navtropy.markov.chain.rank import highest
from navtropy.markov.tables import OUTSIDE_STATE
from navtropy.outputs.api.context import Site, Watched
from navtropy.outputs.api.model import Limit, Page
from navtropy.outputs.api.parameters import AskedPeriod

router = APIRouter(prefix="/sites/{site}", tags=["paths"])


class Branch(Result):
    kind: Literal["page", "outside", "other"]
    """`outside` is entries or exits. `other` is rarer pages, and sessions yet to move on."""
    page: str | None
    count: int
    via: list[int]
    """`count`, split over the branches of the step that is one nearer to the page."""


class Flow(Result):
    page: str
    views: int
    before: list[list[Branch]]
    """Steps back, nearest first. The first adds up to `views`; the next to that less entries."""
    after: list[list[Branch]]
    """Steps on, likewise, less exits."""


@router.get("/flow")
def flow(
    site: Site,
    watch: Watched,
    page: Page,
    period: AskedPeriod,
    width: Annotated[int, Query(ge=1, le=50)] = 6,
) -> Flow:
    """Where a page's visitors came from and went: two steps over all time, or one in a period."""
    counts = site.counts
    if not counts.states.get(page):
        raise HTTPException(404, f"no page is named {page[:200]!r}")
    if period is None:
        pages, links, histories = counts.pages, counts.links, counts.histories
    else:
        counted = watch.links(counts.name, *period)
        pages, links, histories = counted.pages, counted.links, None
    if page not in pages:
        return Flow(page=page, views=0, before=[], after=[])
    found = branches.flow(links, histories, pages.index(page), width)
    before, after = ([_named(step, pages) for step in side] for side in (found.before, found.after))
    return Flow(page=page, views=found.views, before=before, after=after)


@router.get("/search")
def search(
    site: Site, text: Annotated[str, Query(max_length=4096)], limit: Limit = 20
) -> list[str]:
    """The most viewed pages whose names hold `text`, in any case."""
    pages, wanted = site.counts.pages, text.casefold()
    ranks = site.model.ranks * [wanted in page.casefold() for page in pages]
    return [pages[state] for state in highest(ranks, limit)]


def _named(step: branches.BranchStep, pages: list[str]) -> list[Branch]:
    return [
        Branch(
            kind="other" if state == branches.REST else "page" if state else "outside",
            page=pages[state] if state > OUTSIDE_STATE else None,
            count=sum(via),
            via=via,
        )
        for state, via in zip(step.states.tolist(), step.counts.T.tolist(), strict=True)
    ]
