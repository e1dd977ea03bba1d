"""The first stage: some partitions of the input, put in time order and dealt out by user."""

import time
from collections import Counter, deque
from collections.abc import Iterator

import numpy as np

from navtropy.arrays import Records, joined
from navtropy.clicks.ordering import Ordering
from navtropy.counts.pages import PageTable
from navtropy.service.intake import Intake
from navtropy.service.pacing import Pacing
from navtropy.sessions.shard import CLICK, numbered
from navtropy.sources.kafka.source import KafkaSource
from navtropy.state.part import Part, Parts, prefixed, under
from navtropy.times import HOUR, NEVER, SECOND
from navtropy.workers import parcels
from navtropy.workers.blocks import SavedPages
from navtropy.workers.board import ReadingNote
from navtropy.workers.group import Group
from navtropy.workers.ledger import Record

_SOURCE = "kafka"
_UNLIMITED = 1 << 30
_SPARE_PAGES = 10_000
_MOST_AHEAD = 1_000_000  # Clicks that wait for slower partitions, in other workers' memory.


def partition_of(users: Records, size: int) -> Records:
    """By the low bits of the hash, because the sample of users goes by the high ones."""
    return users.astype(np.uint32) % np.uint32(size)


class Reading:
    def __init__(self, group: Group, number: int, saved: Parts) -> None:
        settings = group.settings
        self._group, self._number = group, number
        self._pages = PageTable(_UNLIMITED, _UNLIMITED)
        self._saved_pages = SavedPages(self._pages, under("pages", saved))
        self._ordering = Ordering(CLICK, int(settings.server.hold_seconds * SECOND))
        self._dropped, self._sent, self._until = Counter[str](), 0, NEVER
        position = None
        if saved:
            self._ordering.restore(saved["held"])
            meta, position = saved["own"].meta, saved["intake"].meta["positions"][_SOURCE]
            self._dropped, self._sent = Counter(meta["dropped"]), meta["sent"]
            self._until = meta["until"]
        url, share = settings.server.sources[0], (number, group.size)
        self._source = KafkaSource(url, settings.kafka, position, share)
        self._intake = Intake(
            {_SOURCE: self._source}, settings.input, group.key, saved.get("intake")
        )
        self._pacing = Pacing(self._intake, self._ordering)
        self._released = [np.zeros(0, CLICK)]
        self._ahead = deque[tuple[int, int]]()  # The clock and size of each sending.
        self._pages_in_use = 0
        self.unsent = 0

    def step(self, counted: int) -> bool:
        """`counted` is the slowest shard's clock. Returns whether there was anything to read."""
        while self._ahead and self._ahead[0][0] <= counted:
            self._ahead.popleft()
        paused, busy = self._pacing.paused, False
        if sum(size for _, size in self._ahead) > _MOST_AHEAD:
            paused = set(self._intake.progress(time.monotonic()))
        for stream, batch in self._intake.read(paused):
            self._dropped += batch.dropped
            self._ordering.add(stream, numbered(batch, self._pages))
            busy = True
        clicks, until = self._pacing.release()
        self._until = max(self._until, until)
        self._released.append(clicks)
        self.unsent += len(clicks)
        return busy

    def send(self) -> Iterator[Record]:
        """A parcel for every shard, since even an empty one tells the time."""
        clicks, self._released, self.unsent = joined(self._released), [np.zeros(0, CLICK)], 0
        self._sent += len(clicks)
        if len(clicks):
            self._ahead.append((self._until, len(clicks)))
        quiet = self._pacing.caught_up and not len(self._ordering)
        shards = partition_of(clicks["user"], self._group.size)
        clicks = clicks.take(np.argsort(shards.astype(np.uint16), kind="stable"))
        ends = np.cumsum(np.bincount(shards, minlength=self._group.size))
        for shard, rows in enumerate(np.split(clicks, ends[:-1])):
            parcel = parcels.parcel(rows, self._pages, self._until, quiet=quiet)
            to = self._group.partition("clicks", shard)
            yield from parcels.records(to, str(self._number), parcel)
        if len(self._pages) > 2 * self._pages_in_use + _SPARE_PAGES:
            numbers, _ = self._pages.keep(np.unique(self._ordering.held["page"]))
            self._ordering.renumber(numbers)
            self._pages_in_use = len(self._pages)

    def note(self) -> ReadingNote:
        held = self._ordering.held["time"]
        believed = held[held <= np.median(held) + HOUR] if len(held) else held
        return ReadingNote(
            source=self._intake.statuses()[0],
            sent=self._sent,
            held=len(held),
            dropped=self._dropped,
            until=self._until,
            newest=int(believed.max(initial=self._until)),
        )

    def save(self) -> Parts:
        """Call it right after `send`."""
        own = {"dropped": dict(self._dropped), "sent": self._sent, "until": self._until}
        return {
            "own": Part(meta=own),
            **prefixed("pages", self._saved_pages.save()),
            "held": self._ordering.save(),
            "intake": self._intake.save(),
        }

    def saved(self) -> None:
        position = self._source.position()
        self._source.saved(position, position)

    def close(self) -> None:
        self._intake.close()
