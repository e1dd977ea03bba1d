"""The envelopes of all senders, as one stream in time order.

Rows are released up to the slowest sender's clock, so one that is behind or has no owner holds the
others back. Only the order of the log decides, so no wall clocks need to agree.

Waiting rows are not saved: they are read again from the log.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from kafka import TopicPartition

from navtropy.arrays import Records
from navtropy.clicks.clock.stream import LEAP
from navtropy.runtime.transport.envelope import Assembly
from navtropy.runtime.transport.topics import Group
from navtropy.state.part import Part
from navtropy.times import NEVER


@dataclass
class _Waiting:
    start: int
    sender: str
    envelope: Part
    rows: Records
    earliest: int = NEVER

    def take(self, clock: int) -> Records:
        """A row beyond its envelope's clock has a wrong time, and does not wait for that time."""
        rows, until = self.rows, self.envelope.meta["until"]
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
        meta = (saved or Part(meta={"clocks": start, "clock": NEVER, "done": 0, "read": 0})).meta
        self._clocks: dict[str, int] = dict(meta["clocks"])
        self.clock: int = meta["clock"]
        self._next: int = meta["done"]
        self._read: int = meta["read"]
        self._assembly = Assembly()
        self._waiting: list[_Waiting] = []

    @property
    def done(self) -> int:
        """The offset from which to read after a restore."""
        return min([self._next, *self._assembly.starts, *(w.start for w in self._waiting)])

    @property
    def read(self) -> int:
        """The offset of the first record that has never been added."""
        return max(self._read, self._next)

    def add(self, record: Any) -> Part | None:
        """Returns a new message that has no rows, and so no place in time."""
        self._next, again = record.offset + 1, record.offset < self._read
        if not (whole := self._assembly.add(record)):
            return None
        (start, envelope), sender = whole, record.key.decode()
        if "rows" not in envelope.arrays:
            return None if again else envelope
        waiting = _Waiting(start, sender, envelope, envelope.arrays.pop("rows"))
        if again:
            waiting.take(self.clock)
        elif sender in self._clocks:
            self._follow(sender, envelope.meta["until"])
        if len(waiting.rows):
            self._waiting.append(waiting)
        return None

    def release(self) -> list[tuple[Part, Records]]:
        """The rows that are due, with their envelopes, by sender. Call it before `save`."""
        clock = self.clock
        due = sorted((w for w in self._waiting if w.earliest <= clock), key=lambda w: w.sender)
        taken = [(waiting.envelope, waiting.take(clock)) for waiting in due]
        self._waiting = [waiting for waiting in self._waiting if len(waiting.rows)]
        return [(envelope, rows) for envelope, rows in taken if len(rows)]

    def save(self) -> Part:
        offsets = {"done": self.done, "read": self.read}
        return Part(meta={"clocks": self._clocks.copy(), "clock": self.clock} | offsets)

    def _follow(self, sender: str, until: int) -> None:
        """A clock that wrong times had moved goes back once every sender's has."""
        self._clocks[sender] = until
        slowest, fastest = min(self._clocks.values()), max(self._clocks.values())
        if slowest > NEVER and fastest < self.clock - LEAP:
            self.clock = slowest
            for waiting in self._waiting:
                if waiting.envelope.meta["until"] > fastest:
                    waiting.envelope.meta["until"] = waiting.earliest = NEVER
        self.clock = max(self.clock, slowest)


class Inbox:
    """The topic partition that feeds a stage. Rows wait in `merge` until they are due."""

    def __init__(self, group: Group, partition: TopicPartition, saved: Part | None) -> None:
        self.merge = Merge(group.size, saved)
        self._consumer = group.consumer(partition, self.merge.done)

    def poll(self, wait: float) -> list[Part] | None:
        """The new messages that have no rows, or None if nothing came at all."""
        records = self._consumer.poll(wait)
        return self._add(records) if records else None

    def catch_up(self) -> Iterator[list[Part]]:
        """Like `poll` for each record that is there now."""
        return (self._add([record]) for record in self._consumer.until())

    def close(self) -> None:
        self._consumer.close()

    def _add(self, records: Iterable[Any]) -> list[Part]:
        return [part for part in map(self.merge.add, records) if part]
