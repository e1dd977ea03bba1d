"""Which links of a site changed between two periods of the time buckets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from navtropy.alerts.evidence import MAX_EVIDENCE, link_evidence
from navtropy.alerts.models import Evidence
from navtropy.arrays import Floats, Ints, Records
from navtropy.counts.buckets import Hour, rows_between
from navtropy.counts.layout import Graph, Layout
from navtropy.markov.chain.shifts import Shares, change_scores, rank_changes
from navtropy.times import MINUTE, to_datetime

CLEAR = 20.0
"""The G score that a link needs to be listed when nothing else points to its page."""
MIN_CHANGE = 0.02
_SIGNIFICANT = 11.0
"""A G score that chance reaches for one link in a thousand."""
_BEFORE_MINUTES = 6 * 60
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
    def in_rows(cls, rows: Records, site: int, graph: Graph) -> Self:
        """From rows of that site."""
        outside, links = int(graph.outside[site]), rows["link"]
        sources, targets = graph.sources[links], graph.targets[links]
        inside = np.flatnonzero(targets != outside)
        sources, targets, rows = sources[inside], targets[inside], rows.take(inside)
        moves = rows["transitions"].astype(np.int64)
        return cls._of(
            [link_key(sources, targets), link_key(targets, outside), link_key(sources, outside)],
            [rows["choices"], moves, -moves],
        )

    def shares(self, keys: Ints) -> Shares:
        sums = np.concatenate([[0], np.cumsum(self.counts)])

        def between(low: Ints, high: Ints) -> Floats:
            return np.asarray(
                sums[self.keys.searchsorted(high)] - sums[self.keys.searchsorted(low)]
            )

        pages = keys >> _PAGE_BITS
        return Shares(between(keys, keys + 1), between(link_key(pages, 0), link_key(pages + 1, 0)))


def changes(
    before: Decisions, after: Decisions, names: Sequence[str], least: float = CLEAR
) -> tuple[Evidence, ...]:
    """The links whose share changed most, strongest first."""
    keys = _distinct(np.concatenate([before.keys, after.keys]))
    old, new = before.shares(keys), after.shares(keys)
    scores = np.where(abs(new.values - old.values) >= MIN_CHANGE, change_scores(old, new), 0)
    sources, targets = np.divmod(keys, 1 << _PAGE_BITS)
    order = rank_changes(sources, scores, least)[:MAX_EVIDENCE]
    columns = sources, targets, old.values, new.hits.astype(np.int64), new.trials.astype(np.int64)
    rows = zip(*(column[order].tolist() for column in columns), strict=True)
    return tuple(link_evidence(names[a], names[b], *counts) for a, b, *counts in rows)


def changes_since(
    hours: Sequence[Hour], layout: Layout, site: int, start: int, end: int
) -> tuple[Evidence, ...]:
    """In the whole minutes between two times, against the few hours before."""
    first, last = start // MINUTE, end // MINUTE
    before, after = (
        Decisions.in_rows(layout.of_site(rows_between(hours, *minutes), site), site, layout.graph)
        for minutes in ((first - _BEFORE_MINUTES, first), (first, last))
    )
    period = {"since": to_datetime(first * MINUTE), "until": to_datetime(last * MINUTE)}
    found = changes(before, after, layout.names, _SIGNIFICANT)
    return tuple(evidence.model_copy(update=period) for evidence in found)


def _distinct(keys: Ints) -> Ints:
    """`np.unique` hashes, which is many times slower than merging keys that are already sorted."""
    keys = np.sort(keys, kind="stable")
    return keys[np.diff(keys, prepend=-1) > 0]
