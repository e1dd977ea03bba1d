"""Two sets of steps, as counts of who could have taken each link and who did."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from navtropy.arrays import Ids, Ints, Mask, Records
from navtropy.clicks.segments import ARRIVAL_SHIFT, Arrival
from navtropy.counts.families import NO_FAMILY
from navtropy.times import SECOND

WAIT = 0.9
"""A trial is decided once this share of those who move on from the page would have done so."""
LEAST_WAIT_SECONDS = 10
CROWD = 2
"""Landings of one kind that have grown by this factor are another audience, and are left out."""

_STRATA = 1 + len(Arrival)
"""Arrivals from within the site, and landings of each kind, are compared only with their like."""


@dataclass(frozen=True)
class Sample:
    """The trials that began from `start` to `end`. The `steps` that decide them may come later."""

    name: str
    steps: Records
    start: int
    end: int

    @property
    def entries(self) -> Records:
        return self.steps.compress(self.steps["number"] == 0)


@dataclass(frozen=True)
class Counts:
    """By cell, which is one link for one stratum of its page's visitors."""

    hits: Ints
    trials: Ints


class _Moves(NamedTuple):
    places: Ints
    targets: Ints
    waits: Ints
    began: Ints


class _Events(NamedTuple):
    indices: Ints
    times: Ints

    def tally(self, size: int, end: int) -> Ints:
        return np.bincount(self.indices[self.times < end], minlength=size)


class Trials:
    """A trial is an arrival at a place, which is a stratum of a node: a page, or a family.

    A visitor who is still on the page would look lost. So a trial counts only once the page's usual
    wait is over, and a hit only if it came within that wait. Both sides get the same wait.
    """

    def __init__(self, baseline: Sample, candidate: Sample, family_of: Ids, now: int) -> None:
        pages = len(family_of)
        self._nodes = pages + int(family_of.max(initial=NO_FAMILY)) + 1
        self.parents = np.arange(self._nodes)
        """Each page's family, numbered after the pages. Any other node is its own."""
        self.parents[:pages] += (family_of != NO_FAMILY) * (pages + family_of - np.arange(pages))
        self._now = now

        usual = self._moves(baseline.steps)
        self._waits = _usual_waits(usual.places // _STRATA, usual.waits, self._nodes)
        self._cells = np.unique(usual.places * self._nodes + usual.targets)
        places, targets = np.divmod(self._cells, self._nodes)
        self._places, self._place_of = np.unique(places, return_inverse=True)
        links = places // _STRATA * self._nodes + targets
        links, self.link_of = np.unique(links, return_inverse=True)
        self.sources, self.targets = np.divmod(links, self._nodes)

        self._usable = ~self._crowded(baseline.entries, candidate.entries)[self._place_of]
        self._sides = [
            (self._hits(baseline, usual), self._trials(baseline)),
            (self._hits(candidate, self._moves(candidate.steps)), self._trials(candidate)),
        ]

    def counts(self, end: int) -> tuple[Counts, Counts]:
        """For the baseline and the candidate, over the trials that began before `end`."""
        baseline, candidate = (
            Counts(
                hits.tally(len(self._cells), end) * self._usable,
                trials.tally(len(self._places), end)[self._place_of] * self._usable,
            )
            for hits, trials in self._sides
        )
        return baseline, candidate

    def _hits(self, sample: Sample, moves: _Moves) -> _Events:
        counted = self._decided(sample, moves.places, moves.began)
        counted &= moves.waits <= self._waits[moves.places // _STRATA]
        cells = moves.places * self._nodes + moves.targets
        return _among(self._cells, cells[counted], moves.began[counted])

    def _trials(self, sample: Sample) -> _Events:
        steps = sample.steps
        rows, places = self._places_of(steps, steps["target"], steps["number"] == 0)
        times = steps["time"][rows]
        counted = self._decided(sample, places, times)
        return _among(self._places, places[counted], times[counted])

    def _decided(self, sample: Sample, places: Ints, began: Ints) -> Mask:
        over = began + self._waits[places // _STRATA] * SECOND <= self._now
        return np.asarray(over & (sample.start <= began) & (began < sample.end))

    def _moves(self, steps: Records) -> _Moves:
        """A link into a family is one link, so that new pages may take the place of old ones."""
        steps = steps.compress((steps["number"] > 0) & ~steps["inferred"])
        rows, places = self._places_of(steps, steps["source"], steps["number"] == 1)
        waits = steps["wait"][rows].astype(np.int64)
        began = steps["time"][rows] - waits * SECOND
        return _Moves(places, self.parents[steps["target"][rows]], waits, began)

    def _places_of(self, steps: Records, pages: Ids, landed: Mask) -> tuple[Ints, Ints]:
        """Rows of `steps` and their places. A page in a family is in two places."""
        in_family = np.flatnonzero(self.parents[pages] != pages)
        rows = np.concatenate([np.arange(len(steps)), in_family])
        nodes = np.concatenate([pages, self.parents[pages[in_family]]])
        kinds = (steps["segment"] >> np.uint64(ARRIVAL_SHIFT)).astype(np.int64) % len(Arrival)
        return rows, nodes * _STRATA + (landed * (1 + kinds))[rows]

    def _crowded(self, old_entries: Records, new_entries: Records) -> Mask:
        def landings(entries: Records) -> Ints:
            _, places = self._places_of(entries, entries["target"], np.ones(len(entries), bool))
            return np.bincount(_among(self._places, places, places)[0], minlength=len(self._places))

        old, new = landings(old_entries), landings(new_entries)
        return np.asarray(new * len(old_entries) > CROWD * old * len(new_entries))


def _among(known: Ints, keys: Ints, times: Ints) -> _Events:
    """Those of `keys` that are in the sorted `known`, by their index there."""
    indices = np.searchsorted(known, keys)
    found = np.append(known, -1)[indices] == keys
    return _Events(indices[found], times[found])


def _usual_waits(nodes: Ints, waits: Ints, size: int) -> Ints:
    """In seconds, by node."""
    counts = np.bincount(nodes, minlength=size)
    ordered = np.sort(nodes << 16 | waits) & 0xFFFF
    ranks = np.cumsum(counts) - counts + (counts * WAIT).astype(np.int64)
    usual = np.zeros(size, np.int64)
    usual[counts > 0] = ordered[ranks[counts > 0]]
    return np.maximum(usual, LEAST_WAIT_SECONDS)
