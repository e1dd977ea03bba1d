"""A JSON key is known by the FNV-1a hash of its dotted path, extended as the key is read."""

import numpy as np

from navtropy.arrays import Ids, Keys
from navtropy.formats.vocabulary import Vocabulary
from navtropy.native.kernels import kernel
from navtropy.native.texts import wide

ROOT = np.uint64(0xCBF29CE484222325)
NO_PATH = np.uint64(1)
"""The path of what no name can reach, such as an array's second item."""
NESTED_RECORD = -1
"""In place of a field, for a key under which a shipper puts the record."""

_PRIME = np.uint64(0x100000001B3)
_SLOTS = 8192


def path_of(name: bytes) -> int:
    path = int(ROOT)
    for byte in name:
        path = (path ^ byte) * int(_PRIME) % 2**64
    return path


def path_table(vocabulary: Vocabulary) -> tuple[Keys, Ids]:
    """An open hash table of the known paths, and the field and rank in each slot."""
    paths, meanings = np.zeros(_SLOTS, np.uint64), np.zeros((_SLOTS, 2), np.int32)
    nested = {name + b".": (NESTED_RECORD, 0) for name in vocabulary.nested_records}
    for name, meaning in [*vocabulary.meanings.items(), *nested.items()]:
        path = path_of(name)
        slot = path % _SLOTS
        while paths[slot]:
            slot = (slot + 1) % _SLOTS
        paths[slot], meanings[slot] = path, meaning
    return paths, meanings


@kernel
def extend(path: np.uint64, byte: int) -> np.uint64:
    return (path ^ np.uint64(byte)) * _PRIME


@kernel
def slot_of(paths: Keys, path: np.uint64) -> int:
    """Where a path is in the table, or an empty slot."""
    slot = wide(path % np.uint64(_SLOTS))
    while paths[np.uint64(slot)] and paths[np.uint64(slot)] != path:
        slot = (slot + 1) % _SLOTS
    return slot
