"""Python's answer about each distinct value of a column, remembered in bounded memory."""

import secrets
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from navtropy.arrays import Ids, Ints, Keys, Records
from navtropy.native.hashing import keyed_hashes
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel
from navtropy.native.texts import Texts, wide

SECRET = secrets.token_bytes(16)
"""The key of hashes that never leave this process."""

_SLOT = np.dtype([("hash", "u8"), ("entry", "i4"), ("place", "i4")])


class Memo:
    """Columns of answers by hash. When it is full it starts again, which changes no answer."""

    def __init__(self, *dtypes: DTypeLike, entries: int = 1 << 16, text: int = 1 << 23) -> None:
        self._dtypes, self._most_entries, self._most_text = dtypes, entries, text
        self._lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        self._count = self._text = 0
        self._slots = np.zeros(64, _SLOT)
        self._columns = [np.empty(0, dtype) for dtype in self._dtypes]

    def get(
        self, hashes: Keys, answer: Callable[[Ints], Sequence[Sequence[Any]]]
    ) -> tuple[Ids, Ids, list[Records]]:
        """Each row's place among the distinct values, their entries, and all entries' answers.

        `answer` is given one row for each value that is new, and returns the columns for them.
        An entry is never rewritten, so the columns can be read at leisure.
        """
        with self._lock:
            if self._count > self._most_entries or self._text > self._most_text:
                self._clear()
            try:
                return self._get(hashes, answer)
            except BaseException:
                self._clear()
                raise

    def _get(
        self, hashes: Keys, answer: Callable[[Ints], Sequence[Sequence[Any]]]
    ) -> tuple[Ids, Ids, list[Records]]:
        places, entries = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
        new = np.empty(len(hashes), np.int64)
        known, row, distinct = self._count, 0, 0
        while True:
            row, distinct, self._count = _place(
                self._slots, hashes, places, entries, new, row, distinct, known, self._count
            )
            if row == len(hashes):
                break
            old, self._slots = self._slots, np.zeros(2 * len(self._slots), _SLOT)
            _move(old, self._slots)
        if self._count > known:
            for n, values in enumerate(answer(new[: self._count - known])):
                if len(self._columns[n]) < self._count:
                    self._columns[n] = np.resize(self._columns[n], len(self._slots) * 3 // 4)
                self._columns[n][known : self._count] = values
                if self._dtypes[n] is object:
                    self._text += sum(map(len, values))
        return places, entries[:distinct], list(self._columns)


class Verdicts:
    """A small number for each row of a column, from a function of its text."""

    def __init__(self, judge: Callable[[bytes], int], dtype: DTypeLike = np.uint8) -> None:
        self._judge, self._memo = judge, Memo(dtype)

    def __call__(self, texts: Texts) -> Records:
        places, entries, (verdicts,) = self._memo.get(
            keyed_hashes(SECRET, texts), lambda rows: [list(map(self._judge, texts[rows].tolist()))]
        )
        return verdicts.take(entries).take(places)


@kernel
def _place(
    slots: Records, hashes: Keys, places: Ids, entries: Ids, new: Ints,
    start: int, distinct: int, known: int, count: int,
) -> tuple[int, int, int]:  # fmt: skip
    """Go on from row `start`, until the rows end or the table must grow."""
    mask = len(slots) - 1
    for row in range(start, len(hashes)):
        prefetch(slots, wide(hashes[min(row + 16, len(hashes) - 1)] >> np.uint64(1)) & mask)
        wanted = hashes[row] | np.uint64(1)  # Zero marks a free slot.
        at = np.int64(wanted >> np.uint64(1)) & mask
        while slots[at]["hash"] and slots[at]["hash"] != wanted:
            at = at + 1 & mask
        slot = slots[at]
        if not slot["hash"]:
            if count >= len(slots) * 3 // 4:
                return row, distinct, count
            slot["hash"], slot["entry"], new[count - known] = wanted, count, row
            count += 1
        # A place left by an earlier batch does not point back at this entry.
        if slot["place"] >= distinct or entries[slot["place"]] != slot["entry"]:
            slot["place"], entries[distinct] = distinct, slot["entry"]
            distinct += 1
        places[row] = slot["place"]
    return len(hashes), distinct, count


@kernel
def _move(old: Records, slots: Records) -> None:
    mask = len(slots) - 1
    for slot in old:
        if slot["hash"]:
            at = np.int64(slot["hash"] >> np.uint64(1)) & mask
            while slots[at]["hash"]:
                at = at + 1 & mask
            slots[at] = slot
