"""A Sessionizer that is fed by the clicks topic, and feeds the transitions topic."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from navtropy.arrays import Ids, Records, joined
from navtropy.clicks.batch import CLICK, OTHER
from navtropy.clicks.clock.watermark import has_gone_back
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.ordering import in_time_order
from navtropy.clicks.renaming import Renamer
from navtropy.config.settings import Settings
from navtropy.counts.failures import FailureBatch
from navtropy.counts.pages import PageTable
from navtropy.counts.retention import PageUsage, Retention
from navtropy.counts.transitions import TRANSITION
from navtropy.counts.viewers import PageViewers
from navtropy.runtime import commands
from navtropy.runtime.messages import InputReport, OrderedClicks
from navtropy.runtime.naming import Naming, rename_table
from navtropy.runtime.sessionizer import Sessionizer
from navtropy.runtime.transport import envelope
from navtropy.runtime.transport.merge import Inbox
from navtropy.runtime.transport.progress import PartitionProgress
from navtropy.runtime.transport.topics import Group, OutputRecord
from navtropy.runtime.transport.user_summary import summarise_users
from navtropy.sessions.summary import sample_users
from navtropy.state.part import Part, Parts, prefixed, under

_SUMMARY_BYTES_PER_SECOND = 100_000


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


class TransitionSender:
    def __init__(self, group: Group, number: int, naming: Naming, saved: Parts) -> None:
        self._group, self._number, self._naming = group, number, naming
        self._sessionizer = restored_sessionizer(group.settings, saved)
        self._pages = self._sessionizer.pages
        self._viewers = _restored_viewers(self._sessionizer, saved)
        self._usage = PageUsage(self._pages, self._sessionizer.clock)
        self._retention = Retention(self._pages, self._usage, group.settings.counts.max_links)
        own = saved.get("partition", Part(meta={"late": 0, "erasures": {}})).meta
        self._late: int = own["late"]
        self._erasures = Counter[str](own["erasures"])  # By site.
        self._transitions: list[Records] = []
        self._failures: list[FailureBatch] = []
        self._erased: list[commands.EraseUser] = []
        self._summary_due, self._users_changed = 0.0, True
        self._inbox = Inbox(group, group.partition("clicks", number), saved.get("merge"))
        self.unsent = 0

    def step(self, wait: float) -> None:
        if self._inbox.poll(wait) is not None:
            self._count()

    def rename(self, renamer: Renamer) -> None:
        self._renumber(rename_table(self._pages, renamer))

    def progress(self, reading: InputReport) -> PartitionProgress:
        return PartitionProgress(
            reading=reading.model_copy(update={"late": self._late}),
            clock=self._sessionizer.clock,
            done=self._inbox.merge.done,
            erasures=self._erasures.total(),
            saved_at=time.time(),
        )

    def send(self) -> list[OutputRecord]:
        output, self.unsent = [*self._send_transitions(), *self._send_erasures()], 0
        # Only now, since the transitions that were waiting had the old numbers.
        while self._erased:
            self._renumber(self._pages.without(self._viewers.seen_only_by(self._erased.pop().user)))
        self._renumber(self._retention.make_room(self._sessionizer.clock))
        return output

    def save(self) -> Parts:
        """Call right after `send`."""
        return {
            **prefixed("pages", self._pages.save()),
            **prefixed("sessionizer", self._sessionizer.save()),
            **prefixed("viewers", self._viewers.save()),
            "merge": self._inbox.merge.save(),
            "partition": Part(meta={"late": self._late, "erasures": dict(self._erasures)}),
        }

    def close(self) -> None:
        self._inbox.close()

    def _renumber(self, numbers: tuple[Ids, Ids] | None) -> None:
        if numbers:
            self._sessionizer.renumber(*numbers)
            self._usage.renumber(numbers[0])
            self._viewers.renumber(numbers[0])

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
            self.unsent += len(transitions)
            self._users_changed = True

    def _pack(self, rows: Records, **meta: object) -> Part:
        clock = self._sessionizer.clock
        return envelope.pack(rows, self._pages, clock, naming=self._naming.rules, **meta)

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
            packed = self._pack(rows, paths=paths)
            yield from envelope.records(to, f"{sender} failures", packed)
        rows, self._transitions = joined([np.zeros(0, TRANSITION), *self._transitions]), []
        packed = self._pack(rows)
        yield from envelope.records(to, sender, packed)
        if self._users_changed and time.monotonic() >= self._summary_due:
            summary = summarise_users(self._sessionizer, self._group.size)
            summary.meta |= {"shard": self._number, "erasures": dict(self._erasures)}
            records = list(envelope.records(to, sender, summary))
            size = sum(len(record.value or b"") for record in records)
            self._summary_due = time.monotonic() + size / _SUMMARY_BYTES_PER_SECOND
            self._users_changed = False
            yield from records
