"""A site's transitions in a period, in one shape whichever table they come from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from navtropy.alerts.comparison import Decisions
from navtropy.arrays import Ids, Ints, Mask, Records, joined
from navtropy.clicks import segments
from navtropy.clicks.batch import page_key
from navtropy.counts.buckets import ROW, overlapping
from navtropy.counts.families import NO_FAMILY
from navtropy.counts.layout import Graph
from navtropy.errors import NavtropyError
from navtropy.runtime.results import Status
from navtropy.times import MINUTE


class UnknownSegmentError(NavtropyError):
    pass


@dataclass(frozen=True)
class Moves:
    """Rows as in a bucket, whose `link` leads into `graph`."""

    rows: Records
    graph: Graph
    site: int

    @property
    def sources(self) -> Ids:
        return self.graph.sources.take(self.rows["link"])

    @property
    def targets(self) -> Ids:
        return self.graph.targets.take(self.rows["link"])

    @property
    def outside(self) -> int:
        return int(self.graph.outside[self.site])

    def decisions(self) -> Decisions:
        return Decisions.in_rows(self.rows, self.site, self.graph)

    def merged(self, places: Ids) -> Self:
        """With each page p called `places[p]`."""
        ends = {"sources": places[self.sources], "targets": places[self.targets]}
        rows = self.rows.copy()
        rows["link"] = np.arange(len(rows))
        return replace(self, rows=rows, graph=self.graph._replace(**ends))


class SiteHistory:
    """What is kept by time of one site. Places are its pages, and then its families.

    A segment's steps leave out reloads and exits, and hold a link only once in a session.
    """

    def __init__(self, status: Status, site: str, segment: str | None = None) -> None:
        assert status.alert_view
        self._watch, self._steps, self._name = status.alert_view, status.steps, site
        self._site, self._graph = self._watch.site_numbers[site], self._watch.layout.graph
        self._pages = len(self._graph.site_of)
        self._own_steps = None if segment is None else self._steps_of(segment)

    @property
    def kept_from(self) -> int:
        if self._own_steps is None:
            return self._watch.kept_from
        return max(-(-self._steps.complete_from // MINUTE) * MINUTE, self._watch.kept_from)

    def counted(self, start: int, end: int) -> tuple[int, int] | None:
        """The period that is really counted for this one. None if nothing of it is kept."""
        if self._own_steps is None:
            return self._watch.counted(start, end)
        start = max(start // MINUTE * MINUTE, self.kept_from)
        end = min(-(-end // MINUTE) * MINUTE, self._watch.clock)
        return (start, end) if start < end else None

    def moves(self, start: int, end: int) -> Moves:
        """In a period that `counted` gave."""
        if self._own_steps is None:
            return Moves(self._watch.rows(self._name, start, end), self._graph, self._site)
        return self._in_steps(start, end)

    def moves_at(self, pages: Mask, start: int, end: int) -> tuple[Moves, int]:
        """Only those to or from some pages. Their `minute` counts from the epoch, and they are in
        buckets of no more minutes than the second result.
        """
        if self._own_steps is not None:
            moves = self._in_steps(start, end)
            return replace(moves, rows=moves.rows[pages[moves.sources] | pages[moves.targets]]), 1
        touching = pages[self._graph.sources] | pages[self._graph.targets]
        first, last = start // MINUTE, end // MINUTE
        found, step = [np.zeros(0, ROW)], 1
        for hour in overlapping(self._watch.hours, first, last):
            rows = hour.rows.compress(touching[hour.rows["link"]])
            rows["minute"] += hour.number * 60
            found.append(rows.compress((rows["minute"] >= first) & (rows["minute"] < last)))
            step = max(step, hour.step)
        return Moves(joined(found), self._graph, self._site), step

    def pages_of(self, place: str) -> Mask:
        """The page of this name, or the pages of this family."""
        key = np.uint64(page_key(self._name, place))
        (page_keys, _), (family_keys, _) = self._watch.names.tables
        members = np.isin(self._family_of, np.flatnonzero(family_keys == key))
        return np.asarray(members | (page_keys[: self._pages] == key))

    def by_family(self) -> Ids:
        """The place of each page, with those of a family taken as one."""
        families, own = self._family_of, np.arange(self._pages, dtype=np.int32)
        return np.where(families == NO_FAMILY, own, self._pages + families)

    def place_names(self) -> Sequence[str]:
        return [*self._watch.layout.names[: self._pages], *self._steps.family_names]

    def segments(self) -> dict[str, int]:
        """Those that the site's recent steps hold, by name."""
        codes = np.unique(self._steps.of_site(self._name)["segment"])
        found = np.unique(segments.split(codes)).tolist()
        return {self._steps.segment_name(segment): segment for segment in found if segment}

    @property
    def _family_of(self) -> Ids:
        return self._steps.family_of[: self._pages]

    def _steps_of(self, name: str) -> Records:
        if (segment := self.segments().get(name)) is None:
            raise UnknownSegmentError(f"no recent visitor is in the segment {name[:80]!r}")
        steps = self._steps.of_site(self._name)
        codes, of_step = np.unique(steps["segment"], return_inverse=True)
        return steps.compress((segments.split(codes) == segment).any(axis=1)[of_step])

    def _in_steps(self, start: int, end: int) -> Moves:
        assert self._own_steps is not None
        times: Ints = self._own_steps["time"]
        steps = self._own_steps.compress((times >= start) & (times < end))
        rows = np.zeros(len(steps), ROW)
        rows["link"], rows["minute"] = np.arange(len(steps)), steps["time"] // MINUTE
        rows["transitions"], rows["inferred"] = 1, steps["inferred"]
        rows["choices"] = (steps["number"] > 0) & ~steps["inferred"]
        graph = self._graph._replace(sources=steps["source"], targets=steps["target"])
        return Moves(rows, graph, self._site)
