"""Saving users a few at a time, so that a checkpoint's pause does not grow with their number.

Each checkpoint adds one part, with the users that changed and the keys of those forgotten. Later
parts override earlier ones. The oldest parts are retired by writing their users again.
"""

from collections import deque

import numpy as np

from navtropy.arrays import Keys
from navtropy.native.index import ABSENT, Index
from navtropy.sessions.counting import USER
from navtropy.sessions.packing import PackedUsers
from navtropy.sessions.users import UserTable
from navtropy.state.part import Part, Parts

_MOST_PARTS = 64
_MOST_REWRITTEN = 50_000  # Users a checkpoint, beyond those of the first part retired.


class Journal:
    def __init__(self, users: UserTable) -> None:
        self._users = users
        self._parts: deque[Part] = deque()
        self._forgotten: list[Keys] = []
        self._serial = 0

    def forget(self, keys: Keys) -> None:
        self._forgotten.append(keys)

    def start_over(self) -> None:
        """Make the next checkpoint refer to nothing saved so far."""
        self._parts.clear()
        self._forgotten.clear()
        self._users.records["saved_in"] = 0

    def save(self) -> Parts:
        saved_in = self._users.records["saved_in"]
        rows = np.flatnonzero(saved_in <= self._retire())
        if len(rows) or self._forgotten:
            self._serial += 1
            saved_in[rows] = self._serial
            forgotten = np.concatenate([np.zeros(0, np.uint64), *self._forgotten])
            arrays = vars(self._users.pack(rows)) | {"forgotten": forgotten}
            meta = {"serial": self._serial, "size": len(rows) + len(forgotten)}
            self._parts.append(Part(arrays, meta, transient=True))
            self._forgotten = []
        self._users.state["unsaved"] = 0
        return {str(part.meta["serial"]): part for part in self._parts}

    def restore(self, parts: Parts) -> None:
        self._parts = deque(sorted(parts.values(), key=lambda part: part.meta["serial"]))
        overridden, current = Index(), []
        for part in reversed(self._parts):
            arrays, part.arrays = part.arrays, {}
            forgotten = arrays.pop("forgotten")
            # A saved dtype loses its mark of alignment, and kernels would be compiled again for it.
            arrays["users"] = arrays["users"].view(USER)
            packed = PackedUsers(**arrays)
            current.append(packed.select(np.flatnonzero(overridden.find(packed.keys) == ABSENT)))
            overridden.add(packed.keys)
            overridden.add(forgotten)
        if current:
            self._serial = self._parts[-1].meta["serial"]
            packed = PackedUsers.join(current[::-1])
            current.clear()  # Or the users would be in memory three times.
            self._users.replace(packed)
        if not all(part.digest for part in self._parts):  # A migration made them.
            self.start_over()

    def _retire(self) -> int:
        """Drop old parts while they waste space, and return the serial of the last one dropped."""
        size = sum(part.meta["size"] for part in self._parts)
        last = rewritten = 0
        while (
            self._parts
            and rewritten < _MOST_REWRITTEN
            and (len(self._parts) >= _MOST_PARTS or 2 * size > 3 * len(self._users))
        ):
            meta = self._parts.popleft().meta
            last, size, rewritten = meta["serial"], size - meta["size"], rewritten + meta["size"]
        return last
