"""Counts of each page after each run of pages, within a limit on memory.

When the table is full, rare histories lose their oldest page, which keeps every shorter history's
counts true, and from then on only a sample of the sessions is counted, which biases nothing.
"""

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Records, grown
from navtropy.markov.tables import UNKNOWN
from navtropy.native.index import Index, mix
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import allocating_kernel, kernel
from navtropy.state.part import Part
from navtropy.times import DAY

HELD_OUT_ONE_IN = 5


class HistoryTable:
    """A row of `trails` is a target and then the pages before it, latest first."""

    def __init__(self, order: int, limit: int) -> None:
        self._order, self._limit = order, limit
        self._sample_bits = 0
        self._thinned_at = 0
        self._load(np.zeros((0, order + 1), np.int32), np.zeros((0, 2), np.int64))

    def __len__(self) -> int:
        return len(self._index)

    @property
    def trails(self) -> Ids:
        """Later additions leave this array as it is."""
        return self._trails[: len(self)]

    @property
    def counts(self) -> Ints:
        """Two columns: from sessions to fit to, and from those held out."""
        return self._counts[: len(self)]

    def add(self, transitions: Records) -> None:
        self._merge(*_sample(transitions, self._order, self._sample_bits))
        now = int(transitions[-1]["time"])
        if len(self) > self._limit:
            self._thin()
            self._sample_bits, self._thinned_at = min(self._sample_bits + 1, 16), now
        elif self._sample_bits and now > self._thinned_at + DAY:
            self._sample_bits, self._thinned_at = self._sample_bits - 1, now

    def renumber(self, pages: Ids) -> None:
        self._load(np.where(self.trails == UNKNOWN, self.trails, pages[self.trails]), self.counts)

    def save(self) -> Part:
        meta = {"sample_bits": self._sample_bits, "thinned_at": self._thinned_at}
        return Part({"trails": self.trails, "counts": self.counts.copy()}, meta)

    def restore(self, part: Part) -> None:
        """The order may have been changed: longer histories are cut, shorter ones padded."""
        saved = part.arrays["trails"][:, : self._order + 1]
        trails = np.full((len(saved), self._order + 1), UNKNOWN, np.int32)
        trails[:, : saved.shape[1]] = saved
        self._load(trails, part.arrays["counts"])
        self._sample_bits, self._thinned_at = part.meta["sample_bits"], part.meta["thinned_at"]

    def _load(self, trails: Ids, counts: Ints) -> None:
        self._index = Index()
        self._trails: Ids = np.zeros((0, self._order + 1), np.int32)
        self._counts: Ints = np.zeros((0, 2), np.int64)
        self._merge(trails, counts)

    def _merge(self, trails: Ids, counts: Ints) -> None:
        known = len(self)
        rows = self._index.add(_hash(trails, 0, self._order + 1))
        self._trails = grown(self._trails, len(self), factor=4)
        self._counts = grown(self._counts, len(self), factor=4)
        _add_rows(rows, known, trails, counts, self._trails, self._counts)

    def _thin(self) -> None:
        rare = 16  # Too few for any test to tell a history from its page.
        while 2 * len(self) > self._limit:
            trails, totals = self.trails.copy(), self.counts[:, 0] + self.counts[:, 1]
            for length in range(self._order, 0, -1):
                contexts = Index().add(_hash(trails, 1, length + 1))
                trails[np.bincount(contexts, totals)[contexts] < rare, length] = UNKNOWN
            kept = trails[:, 1] != UNKNOWN
            self._load(trails[kept], self.counts[kept])
            rare *= 4


@allocating_kernel
def _sample(transitions: Records, order: int, sample_bits: int) -> tuple[Ids, Ints]:
    trails = np.empty((len(transitions), order + 1), np.int32)
    counts = np.empty((len(transitions), 2), np.int64)
    size = 0
    for transition in transitions:
        if transition["session"] >> (32 - sample_bits):
            continue
        trails[size, 0], trails[size, 1] = transition["target"], transition["source"]
        for back in range(order - 1):
            trails[size, back + 2] = transition["before"][back]
        held_out = transition["session"] % HELD_OUT_ONE_IN == 0
        counts[size, 0], counts[size, 1] = not held_out, held_out
        size += 1
    return trails[:size], counts[:size]


@allocating_kernel
def _hash(trails: Ids, start: int, end: int) -> Keys:
    keys = np.zeros(len(trails), np.uint64)
    for row in range(len(trails)):
        for column in range(start, end):
            keys[row] = mix(keys[row] + np.uint64(trails[row, column] + 2))
    return keys


@kernel
def _add_rows(
    rows: Ids, known: int, trails: Ids, counts: Ints, all_trails: Ids, all_counts: Ints
) -> None:
    for at, row in enumerate(rows):
        prefetch(all_counts[rows[min(at + 16, len(rows) - 1)]], 0)
        if row >= known:
            for column in range(trails.shape[1]):
                all_trails[row, column] = trails[at, column]
        all_counts[row, 0] += counts[at, 0]
        all_counts[row, 1] += counts[at, 1]
