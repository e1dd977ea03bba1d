"""The paths through a page or a family, and the search for either."""

from collections import defaultdict
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query

from navtropy.analysis.families import by_family
from navtropy.analysis.results import Result
from navtropy.markov.chain import branches
from navtropy.markov.chain.rank import highest
from navtropy.markov.tables import OUTSIDE_STATE
from navtropy.outputs.api.context import Site, Watched
from navtropy.outputs.api.model import Limit, Page
from navtropy.outputs.api.parameters import AskedPeriod

router = APIRouter(prefix="/sites/{site}", tags=["paths"])

Level = Literal["page", "family"]
BranchKind = Literal["page", "family", "outside", "other"]


class Branch(Result):
    kind: BranchKind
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


class Family(Result):
    family: str
    pages: int
    views: int
    examples: list[str]
    """Its most viewed pages."""


@router.get("/flow")
def flow(
    site: Site,
    watch: Watched,
    page: Page,
    period: AskedPeriod,
    width: Annotated[int, Query(ge=1, le=50)] = 6,
    level: Level = "page",
) -> Flow:
    """Where a page's visitors came from and went: two steps over all time, or one in a period.

    `page` may be a family. At the level `family`, the other pages give way to their families.
    """
    counts = site.counts
    if not counts.states.get(page) and page not in counts.families.values():
        raise HTTPException(404, f"no page is named {page[:200]!r}")
    if period is None:
        pages, links, histories = counts.pages, counts.links, counts.histories
    else:
        counted = watch.links(counts.name, *period)
        pages, links, histories = counted.pages, counted.links, None
    merged = {
        member: family
        for member, family in counts.families.items()
        if member != page and (level == "family" or family == page)
    }
    if merged:
        pages, links, histories = by_family(pages, links, histories, merged)
    if page not in pages:
        return Flow(page=page, views=0, before=[], after=[])
    found = branches.flow(links, histories, pages.index(page), width)
    families = set(merged.values())
    before, after = (
        [_named(step, pages, families) for step in side] for side in (found.before, found.after)
    )
    return Flow(page=page, views=found.views, before=before, after=after)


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
    """The most viewed pages whose names hold `text`, in any case."""
    pages, wanted = site.counts.pages, text.casefold()
    ranks = site.model.ranks * [wanted in page.casefold() for page in pages]
    return [pages[state] for state in highest(ranks, limit)]


def _named(step: branches.BranchStep, pages: list[str], families: set[str]) -> list[Branch]:
    def kind(state: int) -> BranchKind:
        if state > OUTSIDE_STATE:
            return "family" if pages[state] in families else "page"
        return "other" if state == branches.REST else "outside"

    return [
        Branch(
            kind=kind(state),
            page=pages[state] if state > OUTSIDE_STATE else None,
            count=sum(via),
            via=via,
        )
        for state, via in zip(step.states.tolist(), step.counts.T.tolist(), strict=True)
    ]
