"""The parcels of all senders, as one stream in time order.

Rows are released up to the slowest sender's clock, so one that is behind or has no owner holds the
others back. A sender with nothing to read says that it is quiet, and its clock then follows the
others'. Only the order of the log decides, so no wall clocks need to agree.

Waiting rows are not saved: they are read again from the log.
"""

from dataclasses import dataclass
from typing import Any

from navtropy.arrays import Records
from navtropy.state.part import Part
from navtropy.times import NEVER
from navtropy.workers.parcels import Assembly


@dataclass
class _Waiting:
    start: int
    sender: str
    parcel: Part
    rows: Records
    earliest: int = NEVER

    def take(self, clock: int) -> Records:
        """A row beyond its own parcel's clock has a wrong time, and does not wait for that time."""
        rows, until = self.rows, self.parcel.meta["until"]
        if until <= clock:
            self.rows = rows[:0]
            return rows
        due = rows["time"] <= clock
        self.rows = rows.compress(~due)
        self.earliest = int(self.rows["time"].min(initial=until))
        return rows.compress(due)


class Merge:
    def __init__(self, senders: int, saved: Part | None) -> None:
        start = dict.fromkeys(map(str, range(senders)), NEVER)
        meta = (saved or Part(meta={"clocks": start, "seen": start, "done": 0, "read": 0})).meta
        self._clocks: dict[str, int] = dict(meta["clocks"])
        self._seen: dict[str, int] = dict(meta["seen"])
        """For each sender, the furthest clock of all at the time of its last parcel."""
        self._next: int = meta["done"]
        self._read: int = meta["read"]
        self._assembly = Assembly()
        self._waiting: list[_Waiting] = []

    @property
    def clock(self) -> int:
        return min(self._clocks.values())

    @property
    def done(self) -> int:
        """The offset from which to read after a restore."""
        return min([self._next, *self._assembly.starts, *(w.start for w in self._waiting)])

    def add(self, record: Any) -> Part | None:
        """Returns a new parcel that has no rows, and so no place in time."""
        self._next, again = record.offset + 1, record.offset < self._read
        if not (whole := self._assembly.add(record)):
            return None
        (start, parcel), sender = whole, record.key.decode()
        if "rows" not in parcel.arrays:
            return None if again else parcel
        waiting = _Waiting(start, sender, parcel, parcel.arrays.pop("rows"))
        if again:
            waiting.take(self.clock)
        elif sender in self._clocks:
            # It found its input empty after its last parcel, so after all that came before that.
            followed = self._seen[sender] if parcel.meta.get("quiet") else NEVER
            self._clocks[sender] = max(self._clocks[sender], parcel.meta["until"], followed)
            self._seen[sender] = max(self._clocks.values())
        if len(waiting.rows):
            self._waiting.append(waiting)
        return None

    def release(self) -> list[tuple[Part, Records]]:
        """The rows that are due, with their parcels, by sender. Call it before `save`."""
        clock = self.clock
        due = sorted((w for w in self._waiting if w.earliest <= clock), key=lambda w: w.sender)
        taken = [(waiting.parcel, waiting.take(clock)) for waiting in due]
        self._waiting = [waiting for waiting in self._waiting if len(waiting.rows)]
        return [(parcel, rows) for parcel, rows in taken if len(rows)]

    def save(self) -> Part:
        clocks = {"clocks": self._clocks.copy(), "seen": self._seen.copy()}
        return Part(meta=clocks | {"done": self.done, "read": max(self._read, self._next)})
