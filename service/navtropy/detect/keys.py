"""A bounded set of keys that a kernel can add to, and that can wait for a key to recur.

So a page that is seen once costs a few bytes, which the next such page takes over.
"""

from typing import NamedTuple, Self

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Records, as_bytes
from navtropy.native.index import ABSENT, mix
from navtropy.native.kernels import kernel

CANDIDATE = np.dtype([("tag", "u4"), ("sightings", "u4"), ("since", "i8")])
_CANDIDATES = 2**15


class KeySet(NamedTuple):
    """Keys are numbered from 0. They must be hashes already."""

    keys: Keys
    slots: Ids
    """Each key's number plus one, so that an empty table is zeros and takes no memory."""
    size: Ints
    candidates: Records

    @classmethod
    def empty(cls, capacity: int) -> Self:
        slots = np.zeros(1 << (2 * capacity - 1).bit_length(), np.int32)
        candidates = np.zeros(_CANDIDATES, CANDIDATE)
        return cls(np.zeros(capacity, np.uint64), slots, np.zeros(1, np.int64), candidates)

    @property
    def held(self) -> Keys:
        return self.keys[: self.size[0]]

    @property
    def full(self) -> bool:
        return len(self.held) == len(self.keys)

    def number(self, key: int) -> int:
        return find(self, np.uint64(key))

    def keep(self, numbers: Ints, *tables: Records) -> None:
        """Keep only these keys, and their rows in the tables that are addressed by number."""
        for table in tables:
            table[: len(numbers)] = table.take(numbers, axis=0)
            as_bytes(table[len(numbers) : len(self.held)]).fill(0)
        self._load(self.keys[numbers])

    def save(self, name: str) -> dict[str, Records]:
        places = np.flatnonzero(self.candidates["sightings"])
        return {
            f"{name}.keys": self.held.copy(),
            f"{name}.places": places,
            f"{name}.candidates": self.candidates[places],
        }

    def restore(self, name: str, arrays: dict[str, Records]) -> None:
        self.candidates[arrays[f"{name}.places"]] = arrays[f"{name}.candidates"]
        self._load(arrays[f"{name}.keys"])

    def _load(self, keys: Keys) -> None:
        self.slots[:], self.size[0] = 0, 0
        _add_all(self, keys)


@kernel
def combined(key: np.uint64, part: np.uint64) -> np.uint64:
    return mix(np.uint64(key) + mix(np.uint64(part)))


@kernel
def find(keys: KeySet, key: np.uint64) -> int:
    """The key's number, or `ABSENT`."""
    return int(np.int64(keys.slots[_slot(keys, key)]) - 1)


@kernel
def add(keys: KeySet, key: np.uint64) -> int:
    """Number a key that is not there yet. `ABSENT` if there is no room."""
    number = int(keys.size[0])
    if number == len(keys.keys):
        return ABSENT
    keys.slots[_slot(keys, key)] = number + 1
    keys.keys[number] = key
    keys.size[0] += 1
    return number


@kernel
def recurs(keys: KeySet, key: np.uint64, times: int, now: int, span: int) -> bool:
    """Note a sighting, and say whether the key has now been seen so many `times` in a `span`."""
    candidate = keys.candidates[key & np.uint64(len(keys.candidates) - 1)]
    tag = np.uint32(key >> np.uint64(32))
    if not candidate["sightings"] or candidate["tag"] != tag or now - candidate["since"] > span:
        candidate["tag"], candidate["sightings"], candidate["since"] = tag, 0, now
    candidate["sightings"] += 1
    if candidate["sightings"] < times:
        return False
    candidate["sightings"] = 0
    return True


@kernel
def _slot(keys: KeySet, key: np.uint64) -> np.int64:
    mask = len(keys.slots) - 1
    slot = np.int64(key >> np.uint64(32)) & mask
    while keys.slots[slot] and keys.keys[keys.slots[slot] - 1] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _add_all(keys: KeySet, new: Keys) -> None:
    for key in new:
        add(keys, key)
