"""What changed between two sets of counts, ranked and put into words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from navtropy.alerts.baseline import WEEK, Usual
from navtropy.alerts.models import Evidence
from navtropy.arrays import Floats, Ints, Records
from navtropy.counts.layout import Graph
from navtropy.markov.chain.shifts import Shares, change_scores, rank_changes

SIGNIFICANT = 11.0
"""A score that chance reaches for one link in a thousand."""
CLEAR = 20.0
"""The score that a link needs to be listed when nothing else points to its page."""
MIN_CHANGE = 0.02
MAX_EVIDENCE = 10
_MOST_CHANGES = 100
_PAGE_BITS = 32


def link_key(source: Records | int, target: Records | int) -> Ints:
    return np.asarray(source, np.int64) << _PAGE_BITS | target


@dataclass(frozen=True)
class Decisions:
    """How often each of one site's links was chosen, with leaving as a link to `(outside)`."""

    keys: Ints
    """Sorted, and so grouped by page."""
    counts: Floats

    @classmethod
    def _of(cls, keys: Sequence[Ints], counts: Sequence[Records]) -> Self:
        distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
        sums = np.bincount(places, np.concatenate(counts), len(distinct)).astype(np.float64)
        return cls(distinct[sums > 0], sums[sums > 0])

    @classmethod
    def in_rows(cls, rows: Records, site: int, graph: Graph, pages: Ints | None = None) -> Self:
        """From rows of that site; for these pages, or all."""
        outside, links = int(graph.outside[site]), rows["link"]
        sources, targets = graph.sources[links], graph.targets[links]
        wanted = np.full(len(graph.site_of), pages is None)
        if pages is not None:
            wanted[pages] = True
        out = np.flatnonzero(wanted[sources] & (targets != outside))
        into = np.flatnonzero(wanted[targets] & (targets != outside))
        moves = rows["transitions"].astype(np.int64)
        return cls._of(
            [
                link_key(sources[out], targets[out]),
                link_key(targets[into], outside),
                link_key(sources[out], outside),
            ],
            [rows["choices"][out], moves[into], -moves[out]],
        )

    @classmethod
    def in_baseline(cls, usual: Usual, pages: Ints, site: int, graph: Graph) -> Self:
        """For these pages of that site."""
        wanted = np.zeros(len(graph.site_of), np.bool_)
        wanted[pages] = True
        links = np.flatnonzero(wanted[graph.sources])
        links = links[usual.links["choices"][links, WEEK] > 0]
        return cls._of(
            [
                link_key(graph.sources[links], graph.targets[links]),
                link_key(pages, int(graph.outside[site])),
            ],
            [usual.links["choices"][links, WEEK], usual.pages["left"][pages, WEEK]],
        )

    @property
    def pages(self) -> Ints:
        return _distinct(self.keys >> _PAGE_BITS)

    def shares(self, keys: Ints) -> Shares:
        sums = np.concatenate([[0], np.cumsum(self.counts)])

        def between(low: Ints, high: Ints) -> Floats:
            return np.asarray(
                sums[self.keys.searchsorted(high)] - sums[self.keys.searchsorted(low)]
            )

        pages = keys >> _PAGE_BITS
        return Shares(between(keys, keys + 1), between(link_key(pages, 0), link_key(pages + 1, 0)))


@dataclass(frozen=True)
class Change:
    source: int
    target: int
    score: float
    before: float
    count: int
    total: int

    @property
    def after(self) -> float:
        return self.count / self.total

    @property
    def extra(self) -> float:
        """How many more took the link than would have before."""
        return self.count - self.before * self.total

    def evidence(self, names: Sequence[str]) -> Evidence:
        source, target = names[self.source], names[self.target]
        text = (
            f"{source} → {target} {'rose' if self.after > self.before else 'fell'} "
            f"from {_percent(self.before)} to {_percent(self.after)} "
            f"({self.count:,} of {self.total:,})"
        )
        return Evidence.model_validate(
            {"from": source, "to": target, "text": text, "before": self.before}
            | {"after": self.after, "count": self.count, "total": self.total}
        )


def changes(
    before: Decisions, after: Decisions, least: float = SIGNIFICANT, about: Sequence[int] = ()
) -> list[Change]:
    """The links whose share changed most, and all from the pages `about`; strongest first."""
    keys = _distinct(np.concatenate([before.keys, after.keys]))
    old, new = before.shares(keys), after.shares(keys)
    scores = np.where(abs(new.values - old.values) >= MIN_CHANGE, change_scores(old, new), 0)
    sources, targets = np.divmod(keys, 1 << _PAGE_BITS)
    order = rank_changes(sources, scores, least)
    order = order[(np.arange(len(order)) < _MOST_CHANGES) | np.isin(sources[order], about)]
    counts, totals = new.hits.astype(np.int64), new.trials.astype(np.int64)
    columns = (sources, targets, scores, old.values, counts, totals)
    return [Change(*row) for row in zip(*(c[order].tolist() for c in columns), strict=True)]


def origin(page: int, found: Sequence[Change]) -> int:
    """The page whose change explains that of `page`, which is most often that page itself.

    Visitors who are sent to the wrong page behave oddly there, but the fault is where they were.
    """
    own = [change for change in found if change.source == page]
    loops = {change.target for change in own if change.after > 2 * change.before}
    unexplained = max((abs(change.extra) for change in own), default=math.inf)
    for change in found:
        diverted = change.after > 1.5 * change.before and change.extra >= unexplained / 2
        if change.target == page and diverted and change.source not in {page, *loops}:
            return change.source
    return page


def describe(found: Sequence[Change], names: Sequence[str]) -> tuple[Evidence, ...]:
    return tuple(change.evidence(names) for change in found[:MAX_EVIDENCE])


def headline(evidence: Sequence[Evidence]) -> str:
    return "; ".join(item.text for item in evidence[:2])


def _distinct(keys: Ints) -> Ints:
    """`np.unique` hashes, which is many times slower than merging keys that are already sorted."""
    keys = np.sort(keys, kind="stable")
    return keys[np.diff(keys, prepend=-1) > 0]


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0.0005 <= share < 0.01 else f"{share:.0%}"
