"""One link's share of its page's visitors over time, beside what was usual before."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from pydantic import Field

from navtropy.alerts.models import Model
from navtropy.arrays import Floats, Ints, Mask
from navtropy.outputs.periods.moves import Moves, SiteHistory
from navtropy.times import DAY, MINUTE, to_datetime

_WIDTHS = (5, 15, 30, 60, 120, 360, 720, 1440)
_FEWEST_POINTS, _MOST_POINTS = 12, 120
_ENOUGH_VISITORS = 10
_STANDARD_ERRORS = 2.58  # A point is inside the usual range 99 times in 100.


class SharePoint(Model):
    start: datetime
    end: datetime
    count: int
    total: int
    """How many took any link from the page, or came to it and did not go on."""
    share: float | None
    low: float | None
    high: float | None
    """With `low`, where the share of so many visitors usually lies."""


class LinkShare(Model):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    segment: str | None
    kept_from: datetime
    usual: float | None
    """The share in the day before `usual_until`."""
    points: list[SharePoint]


@dataclass(frozen=True)
class _Buckets:
    edges: Ints
    """In minutes since the epoch."""
    counts: Floats
    totals: Floats

    @property
    def share(self) -> float | None:
        return float(self.counts.sum() / self.totals.sum()) if self.totals.any() else None

    def dispersion(self) -> float:
        """How many times more the shares vary than if visitors were independent. At least 1."""
        share, used = self.share, self.totals > 0
        if not share or share == 1 or used.sum() < 2:
            return 1
        expected = self.totals[used] * share
        squares = (self.counts[used] - expected) ** 2 / (expected * (1 - share))
        return max(float(squares.sum() / (used.sum() - 1)), 1)


def share_points(
    history: SiteHistory, link: tuple[str, str], period: tuple[int, int], usual_until: int
) -> tuple[float | None, list[SharePoint]]:
    """The usual share, and points that are wide enough to hold enough visitors."""
    if (counted := history.counted(*period)) is None:
        return None, []
    source, target = map(history.pages_of, link)
    moves, step = history.moves_at(source, *counted)
    minutes = (counted[1] - counted[0]) // MINUTE
    for width in _WIDTHS:
        shown = _bucketed(moves, source, target, counted, width)
        telling = shown.totals.mean() >= _ENOUGH_VISITORS or minutes <= 2 * _FEWEST_POINTS * width
        if telling and width >= step and minutes <= _MOST_POINTS * width:
            break
    usual, dispersion = None, 1.0
    if before := history.counted(usual_until - DAY, usual_until):
        earlier = _bucketed(history.moves_at(source, *before)[0], source, target, before, width)
        usual, dispersion = earlier.share, earlier.dispersion()
    columns = shown.edges, shown.edges[1:], shown.counts.astype(int), shown.totals.astype(int)
    rows = zip(*(column.tolist() for column in columns), strict=False)
    return usual, [_point(*row, usual=usual, dispersion=dispersion) for row in rows]


def _bucketed(
    moves: Moves, source: Mask, target: Mask, period: tuple[int, int], width: int
) -> _Buckets:
    """The same counts as in a comparison: see `Decisions`."""
    first, last = (time // MINUTE for time in period)
    edges = np.arange(first // width, -(-last // width) + 1) * width
    rows, sources, targets = moves.rows, moves.sources, moves.targets

    def sums(chosen: Mask, column: str) -> Floats:
        buckets = rows["minute"] // width - first // width
        return np.bincount(buckets, rows[column] * chosen, len(edges) - 1).astype(np.float64)

    onward = source[sources] & (targets != moves.outside)
    if source[moves.outside]:
        counts, totals = sums(onward & target[targets], "transitions"), sums(onward, "transitions")
    else:
        stopped = np.maximum(sums(source[targets], "transitions") - sums(onward, "transitions"), 0)
        counts = stopped if target[moves.outside] else sums(onward & target[targets], "choices")
        totals = sums(onward, "choices") + stopped
    return _Buckets(edges.clip(first, last), counts, totals)


def _point(
    start: int, end: int, count: int, total: int, *, usual: float | None, dispersion: float
) -> SharePoint:
    low = high = None
    if usual is not None and total:
        reach = _STANDARD_ERRORS * (dispersion * usual * (1 - usual) / total) ** 0.5
        low, high = max(usual - reach, 0), min(usual + reach, 1)
    return SharePoint(
        start=to_datetime(start * MINUTE),
        end=to_datetime(end * MINUTE),
        count=count,
        total=total,
        share=count / total if total else None,
        low=low,
        high=high,
    )
