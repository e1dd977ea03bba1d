"""Events that were delivered twice under one id."""

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Mask, Records, grown
from navtropy.clicks.marks import HAS_ID
from navtropy.native.index import ABSENT, Index
from navtropy.native.kernels import kernel
from navtropy.state.part import Part, Parts
from navtropy.times import DAY, NEVER

WINDOW = DAY
"""Two copies are one event if their times are no further apart than this."""
MAX_IDS = 1 << 20
_GENERATION = MAX_IDS // 4


class _Generation:
    """Ids are forgotten a generation at a time, and a full one is saved only once."""

    def __init__(self, opened: int) -> None:
        self.index = Index()
        self.opened = self.newest = opened
        self.times: Ints = np.zeros(0, np.int64)
        self._saved: Part | None = None

    def holds(self, keys: Keys, times: Ints) -> Mask:
        numbers = self.index.find(keys)
        return np.asarray((numbers != ABSENT) & (abs(self.times[numbers] - times) <= WINDOW))

    def add(self, keys: Keys, times: Ints) -> Mask:
        """Which of them it held already."""
        known, numbers = len(self.index), self.index.add(keys)
        self.times, self._saved = grown(self.times, len(self.index)), None
        self.newest = int(times.max(initial=self.newest))
        repeated = np.zeros(len(keys), np.bool_)
        _note(numbers, times, self.times, known, repeated)
        return repeated

    def save(self) -> Part:
        if not self._saved:
            arrays = {"keys": self.index.keys, "times": self.times[: len(self.index)].copy()}
            self._saved = Part(arrays, {"opened": self.opened})
        return self._saved


class Duplicates:
    """Remembers the latest `MAX_IDS` ids, each for at least `WINDOW` of event time."""

    def __init__(self) -> None:
        self._generations: list[_Generation] = []

    def remove(self, rows: Records, clock: int) -> Records:
        """These `CLICK` records, without the second copies. `clock` is the time before them."""
        self._generations = [each for each in self._generations if each.newest + WINDOW >= clock]
        places = np.flatnonzero(rows["marks"] & HAS_ID)
        repeated = []
        for start in range(0, len(places), _GENERATION):
            some = places[start : start + _GENERATION]
            keys, times = rows["user"][some] ^ rows["agent_or_id"][some], rows["time"][some]
            repeated.append(some[self._are_repeated(keys, times, clock)])
        return np.delete(rows, np.concatenate(repeated)) if any(map(len, repeated)) else rows

    def save(self) -> Parts:
        return {str(number): each.save() for number, each in enumerate(self._generations)}

    def restore(self, parts: Parts) -> None:
        for part in (parts[str(number)] for number in range(len(parts))):
            self._generations.append(generation := _Generation(part.meta["opened"]))
            generation.add(part.arrays["keys"], part.arrays["times"])

    def _are_repeated(self, keys: Keys, times: Ints, clock: int) -> Mask:
        generations, repeated = self._generations, np.zeros(len(keys), np.bool_)
        latest = generations[-1] if generations else None
        if not latest or len(latest.index) >= _GENERATION or clock > latest.opened + WINDOW:
            generations.append(_Generation(clock if clock > NEVER else int(times[0])))
        while sum(len(each.index) for each in generations[1:]) >= MAX_IDS:
            del generations[0]
        for generation in generations[:-1]:
            if len(generation.index):
                repeated |= generation.holds(keys, times)
        new = np.flatnonzero(~repeated)
        repeated[new] = generations[-1].add(keys[new], times[new])
        return repeated


@kernel
def _note(numbers: Ids, times: Ints, first_times: Ints, known: int, repeated: Mask) -> None:
    for at, number in enumerate(numbers):
        repeated[at] = number < known and abs(times[at] - first_times[number]) <= WINDOW
        if not repeated[at]:
            first_times[number], known = times[at], max(known, number + 1)
