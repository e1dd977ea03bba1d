"""The links whose share differs between two periods."""

from datetime import datetime

import numpy as np

from navtropy.alerts.comparison import changes
from navtropy.alerts.evidence import headline
from navtropy.alerts.models import Evidence, Model
from navtropy.markov.chain.entropy import entropy
from navtropy.markov.tables import Counts
from navtropy.outputs.periods.moves import Moves, SiteHistory
from navtropy.times import to_datetime


class Period(Model):
    """`start` and `end` are those of what was counted, which is whole buckets."""

    start: datetime
    end: datetime
    kept: bool
    """If false, there are no counts for any of it, and the times are those that were asked for."""
    clicks: int | None = None
    transitions: int | None = None
    entropy: float | None = None
    """Comparable only between periods with about as many transitions."""


class Comparison(Model):
    before: Period
    after: Period
    kept_from: datetime
    summary: str
    evidence: list[Evidence]


def compare(
    history: SiteHistory, before: tuple[int, int], after: tuple[int, int], *, by_family: bool
) -> Comparison:
    # Where one period ends as the other begins, the bucket that they share goes to the later.
    later = history.counted(*after)
    if later and before[0] < later[0] < before[1] <= after[0]:
        before = before[0], later[0]
    (first, old), (second, new) = (_side(history, asked, by_family) for asked in (before, after))
    found: list[Evidence] = []
    if old is None or new is None:
        summary = "The counts of one of the periods are not kept"
    elif not (first.clicks and second.clicks):
        summary = "One of the periods had no clicks"
    else:
        found = list(changes(old.decisions(), new.decisions(), history.place_names()))
        summary = headline(found) or "No link's share changed by more than chance explains"
    kept_from = to_datetime(history.kept_from)
    return Comparison(
        before=first, after=second, kept_from=kept_from, summary=summary, evidence=found
    )


def _side(
    history: SiteHistory, asked: tuple[int, int], by_family: bool
) -> tuple[Period, Moves | None]:
    counted = history.counted(*asked)
    start, end = map(to_datetime, counted or asked)
    if counted is None:
        return Period(start=start, end=end, kept=False), None
    moves = history.moves(*counted)
    if by_family:
        moves = moves.merged(history.by_family())
    counts, ends = moves.rows["transitions"].astype(np.int64), (moves.sources, moves.targets)
    size = 1 + max(end.max(initial=0) for end in ends)
    period = Period(
        start=start,
        end=end,
        kept=True,
        clicks=int((counts - moves.rows["inferred"]) @ (ends[1] != moves.outside)),
        transitions=int(counts.sum()),
        entropy=entropy(Counts((counts, ends), shape=(size, size))),
    )
    return period, moves
