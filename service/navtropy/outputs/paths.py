"""The paths through a page or a family, over all time or in a period."""

from collections.abc import Sequence, Set
from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import Field

from navtropy.analysis.families import by_family
from navtropy.analysis.results import Result
from navtropy.counts.view import SiteCounts
from navtropy.markov.chain import branches
from navtropy.markov.chain.flow import with_sessions_ended
from navtropy.markov.tables import OUTSIDE_STATE, Counts
from navtropy.outputs.periods.moves import SiteHistory
from navtropy.times import to_datetime


class Branch(Result):
    kind: Literal["page", "family", "outside", "other"]
    """`outside` is entries or exits; in a period, exits are all who came and did not go on.
    `other` is rarer pages, and over all time also the sessions yet to move on."""
    page: str | None
    count: int
    inferred: int | None
    """How many of `count` were no click but a return by Back. Known for the first step only."""
    via: list[int]
    """`count`, split over the branches of the step that is one nearer to the page."""


class Flow(Result):
    page: str
    kept: bool = True
    """If false, there are no counts for any of the period."""
    start: datetime | None = None
    end: datetime | None = None
    """With `start`, the period that was really counted. None for all time."""
    kept_from: datetime | None = None
    views: int | None = None
    returns: int | None = None
    """Arrivals by Back, which were inferred and are no views."""
    before: list[list[Branch]] = Field(default_factory=list)
    """Steps back, nearest first. The first adds up to `views` and `returns`; the next to that less
    entries."""
    after: list[list[Branch]] = Field(default_factory=list)
    """Steps on, likewise, less exits. In a period the first can add up to more, by the visitors
    who came just before it."""


def over_all_time(counts: SiteCounts, page: str, width: int, steps: int, families: bool) -> Flow:
    """With `families`, the other pages give way to theirs."""
    pages, links, histories = counts.pages, counts.links, counts.histories if steps > 1 else None
    inferred = Counts(links.shape, dtype=np.int64) if counts.inferred is None else counts.inferred
    merged = {
        member: family
        for member, family in counts.families.items()
        if member != page and (families or family == page)
    }
    if merged:
        inferred = by_family(pages, inferred, None, merged)[1]
        pages, links, histories = by_family(pages, links, histories, merged)
    found = branches.flow(links, histories, pages.index(page), width, inferred)
    return _named(Flow(page=page), found, pages, set(merged.values()))


def in_period(
    history: SiteHistory, page: str, period: tuple[int, int], width: int, families: bool
) -> Flow:
    flow = Flow(page=page, kept=False, kept_from=to_datetime(history.kept_from))
    if (counted := history.counted(*period)) is None:
        return flow
    start, end = map(to_datetime, counted)
    centre = history.pages_of(page)
    moves, _ = history.moves_at(centre, *counted)
    places = history.by_family() if families else np.arange(len(centre), dtype=np.int32)
    # States are numbered by np.unique, so these two become 0 and 1.
    places[moves.outside], places[centre] = -2, -1
    # The table's own exits are counted when sessions time out, and so belong to an earlier time.
    onward = moves.targets != moves.outside
    ends = places[moves.sources[onward]], places[moves.targets[onward]]
    shown, states = np.unique(np.concatenate([[-2, -1], *ends]), return_inverse=True)
    links, inferred = (
        Counts(
            (moves.rows[column][onward].astype(np.int64), np.split(states[2:], 2)),
            shape=(len(shown), len(shown)),
        )
        for column in ("transitions", "inferred")
    )
    found = branches.flow(with_sessions_ended(links).astype(np.int64), None, 1, width, inferred)
    all_names = history.place_names()
    names = ["", page, *(all_names[place] for place in shown[2:].tolist())]
    flow = flow.model_copy(update={"kept": True, "start": start, "end": end})
    return _named(flow, found, names, set(all_names[len(centre) :]))


def _named(flow: Flow, found: branches.Branching, names: Sequence[str], families: Set[str]) -> Flow:
    def branch(state: int, via: list[int], inferred: int | None) -> Branch:
        page = names[state] if state > OUTSIDE_STATE else None
        unnamed = "other" if state == branches.REST else "outside"
        kind = unnamed if page is None else "family" if page in families else "page"
        fields = {"kind": kind, "page": page, "count": sum(via), "inferred": inferred, "via": via}
        return Branch.model_validate(fields)

    def side(steps: list[branches.BranchStep]) -> list[list[Branch]]:
        return [
            [
                branch(state, via, None if step.inferred is None else int(step.inferred[at]))
                for at, (state, via) in enumerate(
                    zip(step.states.tolist(), step.counts.T.tolist(), strict=True)
                )
            ]
            for step in steps
        ]

    counts = {"views": found.views, "returns": found.returns}
    return flow.model_copy(
        update=counts | {"before": side(found.before), "after": side(found.after)}
    )
