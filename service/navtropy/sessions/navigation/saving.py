"""Saving only what has changed, since a worker saves every second.

Each save adds a part, and later parts override earlier ones. Once the additions outweigh the first
part, everything is written afresh.
"""

import numpy as np

from navtropy.arrays import as_bytes, joined
from navtropy.sessions.navigation.clients import ClientTable
from navtropy.sessions.navigation.facts import Facts
from navtropy.state.part import Part, Parts
from navtropy.times import NEVER

_MOST_PARTS = 32


class ChangeLog:
    def __init__(self) -> None:
        self._parts: list[Part] = []
        self._saved_facts: Facts | None = None
        self._saved_at = NEVER

    def start_over(self) -> None:
        """Make the next save refer to nothing saved so far."""
        self._parts = []

    def save(self, clients: ClientTable, facts: Facts, clock: int, timeout: int) -> Parts:
        sizes = [part.meta["size"] for part in self._parts]
        if not sizes or len(sizes) >= _MOST_PARTS or sum(sizes[1:]) > sizes[0]:
            self._parts, self._saved_facts, self._saved_at = [], None, NEVER
        self._saved_facts = self._saved_facts or Facts.empty()
        users, records = clients.seen_since(self._saved_at, clock, timeout)
        arrays, self._saved_at = {"users": users, "clients": records}, clock
        for name, table, saved in zip(facts._fields, facts, self._saved_facts, strict=True):
            differences = as_bytes(table).view(np.uint64) != as_bytes(saved).view(np.uint64)
            slots = np.unique(np.flatnonzero(differences) // (table.itemsize // 8))
            saved[slots] = arrays[name] = table.take(slots)
            arrays[f"{name}.slots"] = slots
        size = sum(array.nbytes for array in arrays.values())
        self._parts.append(Part(arrays, {"size": size}, transient=True))
        return {str(number): part for number, part in enumerate(self._parts)}


def restore(parts: Parts, clients: ClientTable, facts: Facts) -> None:
    saved = [parts[str(number)].arrays for number in range(len(parts))]
    for arrays in saved:
        for name, table in facts._asdict().items():
            table[arrays[f"{name}.slots"]] = arrays[name]
    users, records = (joined([each[name] for each in saved]) for name in ("users", "clients"))
    users, from_end = np.unique(users[::-1], return_index=True)
    clients.hold(users, records.take(len(records) - 1 - from_end))
