"""A Reader for one share of the input and a Sessionizer for one share of the users.

They are not joined to each other: clicks go to their user's partition through the clicks topic.
"""

import logging
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial

import numpy as np

from navtropy.arrays import Ids, Records, joined
from navtropy.clicks.batch import CLICK, OTHER
from navtropy.clicks.clock.watermark import has_gone_back
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.ordering import in_time_order
from navtropy.config.settings import Settings
from navtropy.counts.failures import FailureBatch
from navtropy.counts.pages import PageTable
from navtropy.counts.retention import PageUsage, Retention
from navtropy.counts.transitions import TRANSITION
from navtropy.counts.viewers import PageViewers
from navtropy.runtime import commands
from navtropy.runtime.commit_loop import Checkpoint, CommitLoop
from navtropy.runtime.heartbeat import Heartbeat
from navtropy.runtime.messages import OrderedClicks
from navtropy.runtime.naming import Naming, rename_table
from navtropy.runtime.reader import Reader
from navtropy.runtime.results import CheckpointStatus
from navtropy.runtime.sessionizer import Sessionizer
from navtropy.runtime.sources import OpenSources, Positions
from navtropy.runtime.store.kafka import KafkaStore
from navtropy.runtime.transport import envelope
from navtropy.runtime.transport.merge import Inbox
from navtropy.runtime.transport.progress import PartitionProgress, ProgressTopic
from navtropy.runtime.transport.topics import Group, OutputRecord
from navtropy.runtime.transport.user_summary import summarise_users
from navtropy.sessions.summary import sample_users
from navtropy.sources.kafka.source import KafkaSource
from navtropy.sources.source import Source
from navtropy.state.part import Part, Parts, prefixed, under
from navtropy.times import NEVER

log = logging.getLogger(__name__)

_COMMIT_SECONDS = 1.0
_IDLE_SECONDS = 0.25
_MOST_UNSENT = 500_000
_MOST_AHEAD = 1_000_000  # Clicks that wait for slower partitions, in other workers' memory.
_SUMMARY_BYTES_PER_SECOND = 100_000


def run_partition(group: Group, progress: ProgressTopic, number: int, heartbeat: Heartbeat) -> None:
    began, settings, share = time.monotonic(), group.settings, (number, group.size)
    url = settings.server.sources[0]
    sources: dict[str, Source] = {}

    def opener(positions: Positions) -> dict[str, Source]:
        sources["kafka"] = KafkaSource(url, settings.kafka, positions.get("kafka"), share)
        return sources

    def beat() -> bool:
        heartbeat.obstacle = sources["kafka"].fault
        return heartbeat.beat()

    with ExitStack() as opened:
        store = opened.enter_context(closing(KafkaStore(group, number)))
        task = PartitionTask(group, progress, number, opener, store.claim())
        opened.callback(task.close)
        took = time.monotonic() - began
        log.info("partition %d resumed in %.1f s, from %.1f MB", number, took, store.size / 1e6)
        interval = min(_COMMIT_SECONDS, settings.server.checkpoint_seconds)
        CommitLoop(task, store, interval).run(beat)


def restored_sessionizer(settings: Settings, saved: Parts) -> Sessionizer:
    pages = PageTable(settings.counts.max_pages, settings.counts.max_sites)
    sessionizer = Sessionizer(pages, settings, limited=True)
    if saved:
        pages.restore(under("pages", saved))
        sessionizer.restore(under("sessionizer", saved))
    return sessionizer


def _restored_viewers(sessionizer: Sessionizer, saved: Parts) -> PageViewers:
    viewers = PageViewers(sessionizer.pages)
    if "viewers/0" in saved:
        viewers.restore(under("viewers", saved))
    else:
        users, _ = sample_users(sessionizer.shard.users, 0, None)
        viewers.recall(users.keys, users.links(np.arange(len(sessionizer.pages), dtype=np.int32)))
    return viewers


class PartitionTask:
    def __init__(
        self, group: Group, progress: ProgressTopic, number: int, opener: OpenSources, saved: Parts
    ) -> None:
        self._group, self._progress, self._number = group, progress, number
        self._sessionizer = restored_sessionizer(group.settings, saved)
        self._pages = self._sessionizer.pages
        self._viewers = _restored_viewers(self._sessionizer, saved)
        self._usage = PageUsage(self._pages, self._sessionizer.clock)
        self._retention = Retention(self._pages, self._usage, group.settings.counts.max_links)
        own = saved.get("partition", Part(meta={"late": 0, "erasures": {}})).meta
        self._late: int = own["late"]
        self._erasures = Counter[str](own["erasures"])  # By site.
        self._clicks: list[OrderedClicks] = []
        self._transitions: list[Records] = []
        self._failures: list[FailureBatch] = []
        self._erased: list[commands.EraseUser] = []
        self._segment_names: dict[int, str] = {}
        self._unsent = 0
        self._ahead = deque[tuple[int, int]]()  # The clock and the clicks of each commit.
        self._summary_due, self._users_changed = 0.0, True
        self._inbox = Inbox(group, group.partition("clicks", number), saved.get("merge"))
        self._reader = Reader(group.settings, group.key, opener, under("reader", saved))
        self._naming = Naming(group.settings.input, group.first_naming)
        if saved and (renamer := self._naming.renamer(saved.get("naming"))):
            self._renumber(rename_table(self._pages, renamer))
            self._reader.rename(renamer)

    @property
    def urgent(self) -> bool:
        return self._unsent > _MOST_UNSENT

    def step(self, saving: CheckpointStatus) -> None:
        peers = [p.reading.span for n, p in self._progress.partitions.items() if n != self._number]
        clicks = self._reader.step(read=not self._is_far_ahead(), peers=peers)
        self._segment_names |= clicks.segment_names
        if len(clicks.rows):
            self._clicks.append(clicks)
            self._unsent += len(clicks.rows)
        idle = min(_IDLE_SECONDS, self._group.settings.server.checkpoint_seconds)
        if self._inbox.poll(0 if self._reader.busy else idle) is not None:
            self._count()

    def checkpoint(self) -> Checkpoint:
        position, reading = self._reader.checkpoint().position, self._reader.report()
        progress = PartitionProgress(
            reading=reading.model_copy(update={"late": self._late}),
            clock=self._sessionizer.clock,
            done=self._inbox.merge.done,
            erasures=self._erasures.total(),
            saved_at=time.time(),
        )
        output = [
            *self._send_clicks(reading.until),
            *self._send_segment_names(),
            *self._send_transitions(),
            *self._send_erasures(),
            progress.record(self._group, self._number),
        ]
        self._unsent = 0
        # Only now, since the transitions that were waiting had the old numbers.
        while self._erased:
            self._renumber(self._pages.without(self._viewers.seen_only_by(self._erased.pop().user)))
        self._renumber(self._retention.make_room(self._sessionizer.clock))
        parts = {
            **prefixed("reader", position),
            **prefixed("pages", self._pages.save()),
            **prefixed("sessionizer", self._sessionizer.save()),
            **prefixed("viewers", self._viewers.save()),
            "naming": self._naming.to_part(),
            "merge": self._inbox.merge.save(),
            "partition": Part(meta={"late": self._late, "erasures": dict(self._erasures)}),
        }
        on_safe = partial(self._reader.sources.saved, position["sources"])
        return Checkpoint(parts, on_safe, output=output)

    def close(self) -> None:
        self._reader.close()
        self._inbox.close()

    def _renumber(self, numbers: tuple[Ids, Ids] | None) -> None:
        if numbers:
            self._sessionizer.renumber(*numbers)
            self._usage.renumber(numbers[0])
            self._viewers.renumber(numbers[0])

    def _is_far_ahead(self) -> bool:
        clocks = [each.clock for each in self._progress.partitions.values()]
        counted = min(clocks) if self._progress.complete else NEVER
        while self._ahead and self._ahead[0][0] <= counted:
            self._ahead.popleft()
        return sum(size for _, size in self._ahead) > _MOST_AHEAD

    def _count(self) -> None:
        pages, batches, erasures = PageDictionary(), [np.zeros(0, CLICK)], []
        for sent, rows in self._inbox.merge.release():
            if "command" in sent.meta:
                erasures.append(commands.EraseUser(**sent.meta["command"]["fields"]))
            else:
                batches.append(envelope.renumbered(rows, self._naming.translated(sent), pages))
        rows = in_time_order(joined(batches))
        if has_gone_back(self._sessionizer.clock, self._inbox.merge.clock):
            self._keep(self._sessionizer.rewind(self._inbox.merge.clock))
        self._late += int((rows["drop"][rows["time"] < self._sessionizer.clock] == 0).sum())
        self._users_changed |= bool(len(rows))  # The drops go with the summary.
        self._keep(self._sessionizer.count(OrderedClicks(rows, pages, self._inbox.merge.clock)))
        for erasure in erasures:
            self._keep(self._sessionizer.erase(erasure.user))
            self._erasures[erasure.site if erasure.site in self._pages.sites else OTHER] += 1
            self._summary_due, self._users_changed = 0, True
        self._erased += erasures

    def _keep(self, batches: Iterable[Records | FailureBatch]) -> None:
        for transitions in batches:
            if isinstance(transitions, FailureBatch):
                self._failures.append(transitions)
                continue
            self._usage.add(transitions)
            self._viewers.add(transitions)
            self._transitions.append(transitions)
            self._unsent += len(transitions)
            self._users_changed = True

    def _pack(self, rows: Records, pages: envelope.Numbering, until: int, **meta: object) -> Part:
        return envelope.pack(rows, pages, until, naming=self._naming.rules, **meta)

    def _send_clicks(self, until: int) -> Iterator[OutputRecord]:
        """Every partition gets an envelope, because even an empty one tells the time."""
        clicks, self._clicks = OrderedClicks.join(self._clicks), []
        if len(clicks.rows):
            self._ahead.append((until, len(clicks.rows)))
        shares = self._group.partition_of(clicks.rows["user"])
        rows = clicks.rows.take(np.argsort(shares.astype(np.uint16), kind="stable"))
        ends = np.cumsum(np.bincount(shares, minlength=self._group.size))
        for number, share in enumerate(np.split(rows, ends[:-1])):
            packed = self._pack(share, clicks.pages, until)
            to = self._group.partition("clicks", number)
            yield from envelope.records(to, str(self._number), packed)

    def _send_segment_names(self) -> Iterator[OutputRecord]:
        if names := list(self._segment_names.items()):
            self._segment_names, to = {}, self._group.partition("transitions")
            yield from envelope.records(to, str(self._number), Part(meta={"segment_names": names}))

    def _send_erasures(self) -> Iterator[OutputRecord]:
        """They have a row, so that they take their place in time behind the users' transitions."""
        if self._erased:
            row, clock = np.zeros(1, [("time", "i8")]), self._sessionizer.clock
            row["time"] = clock
            erased = [erasure.model_dump() for erasure in self._erased]
            totals = {str(self._number): self._erasures.total()}
            message = Part({"rows": row}, {"until": clock, "erased": erased, "totals": totals})
            to = self._group.partition("transitions")
            yield from envelope.records(to, f"{self._number} erasures", message)

    def _send_transitions(self) -> Iterator[OutputRecord]:
        to, sender = self._group.partition("transitions"), str(self._number)
        # Under a name that has no clock, so that time moves on only once the transitions are in.
        if self._failures:
            (rows, paths), self._failures = FailureBatch.merged(self._failures), []
            packed = self._pack(rows, self._pages, self._sessionizer.clock, paths=paths)
            yield from envelope.records(to, f"{sender} failures", packed)
        rows, self._transitions = joined([np.zeros(0, TRANSITION), *self._transitions]), []
        packed = self._pack(rows, self._pages, self._sessionizer.clock)
        yield from envelope.records(to, sender, packed)
        if self._users_changed and time.monotonic() >= self._summary_due:
            summary = summarise_users(self._sessionizer, self._group.size)
            summary.meta |= {"shard": self._number, "erasures": dict(self._erasures)}
            records = list(envelope.records(to, sender, summary))
            size = sum(len(record.value or b"") for record in records)
            self._summary_due = time.monotonic() + size / _SUMMARY_BYTES_PER_SECOND
            self._users_changed = False
            yield from records
