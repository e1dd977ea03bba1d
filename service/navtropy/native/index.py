"""A hash index that numbers 64-bit keys 0, 1, 2... in order of arrival.

Every table is an index plus plain arrays addressed by those numbers.
"""

import secrets

import numpy as np

from navtropy.arrays import Ids, Keys, grown
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel

ABSENT = -1

# Drawn afresh for each process, so that no input can be crafted to collide.
_MULTIPLIER = np.uint64(secrets.randbits(64) | 1)


class Index:
    def __init__(self) -> None:
        self._keys: Keys = np.zeros(8, np.uint64)
        self._slots: Ids = np.full(16, ABSENT, np.int32)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> Keys:
        """Keys by number. Later additions leave this array as it is."""
        return self._keys[: self._size]

    def find(self, keys: Keys) -> Ids:
        """The number of each key, or `ABSENT`."""
        return self._look_up(keys, add=False)

    def add(self, keys: Keys) -> Ids:
        """The number of each key; new keys get the next numbers."""
        most = self._size + len(keys)
        self._keys = grown(self._keys, most)
        if 3 * most > 2 * len(self._slots):
            known, self._size = self.keys, 0
            self._slots = np.full(1 << (2 * most).bit_length(), ABSENT, np.int32)
            self._look_up(known, add=True)
        return self._look_up(keys, add=True)

    def _look_up(self, keys: Keys, *, add: bool) -> Ids:
        numbers = np.empty(len(keys), np.int32)
        keys = np.require(keys, np.uint64, ("C", "W"))
        self._size = _probe(self._slots, self._keys, self._size, keys, numbers, add, _MULTIPLIER)
        return numbers


@kernel
def mix(key: np.uint64) -> np.uint64:
    """Spread a key's bits over the whole word, one to one (the SplitMix64 finaliser)."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@kernel
def _probe(
    slots: Ids, known: Keys, size: int, keys: Keys, numbers: Ids, add: bool, multiplier: np.uint64
) -> int:
    mask = len(slots) - 1
    # Short passes that fetch ahead let the processor overlap the cache misses.
    for start in range(0, len(keys), 64):
        block = range(start, min(start + 64, len(keys)))
        for at in block:
            numbers[at] = np.int64(mix(keys[at] * multiplier)) & mask
            prefetch(slots, numbers[at])
        for at in block:
            prefetch(known, slots[numbers[at]])
            prefetch(known, slots[(numbers[at] + 1) & mask])
        for at in block:
            slot = np.int64(numbers[at])
            while slots[slot] != ABSENT and known[slots[slot]] != keys[at]:
                slot = (slot + 1) & mask
            if slots[slot] == ABSENT and add:
                slots[slot] = size
                known[size] = keys[at]
                size += 1
            numbers[at] = slots[slot]
    return size
