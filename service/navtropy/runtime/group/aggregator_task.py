"""A group's Aggregator, fed by the transitions topic.

One worker owns it. Any other can follow: it starts from the owner's checkpoint and reads the same
transitions, so it gives the same answers, but it saves nothing and delivers no alert.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from navtropy.analysis.snapshot import Snapshot
from navtropy.arrays import joined
from navtropy.clicks.clock.watermark import has_gone_back
from navtropy.clicks.ordering import in_time_order
from navtropy.counts.failures import FailureBatch
from navtropy.counts.pages import PageTable
from navtropy.counts.transitions import TRANSITION
from navtropy.runtime import commands
from navtropy.runtime.aggregator import Aggregator
from navtropy.runtime.commit_loop import Checkpoint, CommitLoop
from navtropy.runtime.group.input_health import InputHealth
from navtropy.runtime.heartbeat import Heartbeat
from navtropy.runtime.messages import InputReport
from navtropy.runtime.naming import Naming
from navtropy.runtime.publisher import Publisher
from navtropy.runtime.results import CheckpointStatus, Status
from navtropy.runtime.store.kafka import KafkaStore, read_checkpoint
from navtropy.runtime.transport import envelope
from navtropy.runtime.transport.merge import Inbox
from navtropy.runtime.transport.progress import AGGREGATOR, AggregatorProgress, ProgressTopic
from navtropy.runtime.transport.topics import Group
from navtropy.runtime.transport.user_summary import UserSummaries
from navtropy.state.part import Part, Parts, prefixed, under

log = logging.getLogger(__name__)


class AggregatorTask:
    def __init__(self, group: Group, progress: ProgressTopic, saved: Parts, *, owner: bool) -> None:
        settings = group.settings
        self.owner = owner
        self._group = group
        self._pages = PageTable(settings.counts.max_pages, settings.counts.max_sites)
        self._aggregator = Aggregator(self._pages, settings)
        if saved:
            self._pages.restore(under("pages", saved))
            self._aggregator.restore(under("aggregator", saved))
        self._summaries = UserSummaries(under("summaries", saved))
        self._erasures: dict[str, int] = dict(saved.get("erasures", Part()).meta)
        """How many of each partition's erasures have reached the pages."""
        if saved and "aggregator/viewers/0" not in saved:
            sample, _ = self._summaries.sample(self._pages, self._aggregator.links)
            self._aggregator.recall_viewers(sample)
        self._naming = Naming(settings.input, group.first_naming)
        if saved and (renamer := self._naming.renamer(saved.get("naming"))):
            self._aggregator.rename(renamer)
        self._input = InputHealth(progress, settings.server)
        self._run_id = secrets.token_hex(8)
        self._unsaved_command = False
        self.publisher = Publisher(self._aggregator, self, settings, saved, delivering=owner)
        self.inbox = Inbox(group, group.partition("transitions"), saved.get("merge"))

    @property
    def urgent(self) -> bool:
        return self.publisher.urgent or self._unsaved_command

    def step(self, saving: CheckpointStatus) -> None:
        if (untimed := self.inbox.poll(0)) is not None:
            self.count(untimed)
        self.publisher.step(saving, busy=untimed is not None)

    def count(self, untimed: list[Part]) -> None:
        """Add the transitions that are due, and take in these summaries and commands."""
        aggregator, merge = self._aggregator, self.inbox.merge
        for part in untimed:
            aggregator.segments.learn(dict(part.meta.get("segment_names", ())))
        if has_gone_back(aggregator.clock, merge.clock):
            aggregator.rewind(merge.clock)
        due, failures, erasures = [], [], []
        for sent, rows in merge.release():
            if "erased" in sent.meta:
                erasures.append(sent)
                continue
            envelope.renumbered(rows, self._naming.translated(sent), self._pages)
            if "paths" in sent.meta:
                rows["site"] = self._pages.site_of.take(rows["source"])
                failures.append(FailureBatch(rows, sent.meta["paths"]))
            else:
                due.append(rows)
        if failures:
            aggregator.add([FailureBatch.merged(failures)])
        if due:
            transitions = in_time_order(joined(due).view(TRANSITION))
            transitions["site"] = self._pages.site_of.take(transitions["source"])
            aggregator.add([transitions])
        aggregator.advance(merge.clock)
        aggregator.make_room()
        for sent in erasures:
            for erasure in sent.meta["erased"]:
                if aggregator.erase(erasure["user"]):
                    self._forget(erasure["site"])
            self._erasures |= sent.meta["totals"]
            self._unsaved_command = True
        for part in untimed:
            if "command" in part.meta:
                commands.from_json(part.meta["command"]).apply(aggregator)
                self._unsaved_command = True
            elif "shard" in part.meta:
                for site in self._summaries.add(part):
                    self._unsaved_command = True
                    self._forget(site)

    def _forget(self, site: str) -> None:
        # On another thread, because the analysis may be waiting for this one.
        threading.Thread(target=self.publisher.analysis.forget, args=(site,), daemon=True).start()

    def checkpoint(self) -> Checkpoint:
        self._unsaved_command = False
        progress = AggregatorProgress(
            done=self.inbox.merge.done,
            read=self.inbox.merge.read,
            erasures={
                partition: min(summarised, self._erasures.get(str(partition), 0))
                for partition, summarised in self._summaries.erasures.items()
            },
            alerts=f"{self._run_id} {self.publisher.revision}",
            saved_at=time.time(),
        )
        published, deliver = self.publisher.checkpoint()
        parts = {
            **prefixed("pages", self._pages.save()),
            **prefixed("aggregator", self._aggregator.save()),
            **prefixed("summaries", self._summaries.latest),
            "naming": self._naming.to_part(),
            "erasures": Part(meta=self._erasures.copy()),
            "merge": self.inbox.merge.save(),
        }
        output = [progress.record(self._group, AGGREGATOR)]
        return Checkpoint(parts | published, deliver=deliver, output=output)

    def reading(self) -> InputReport:
        return self._input.report(self._aggregator.clock)

    def status(self, reading: InputReport) -> Status:
        return self._aggregator.status(reading, self._summaries.report(self._pages))

    def snapshot(self) -> Snapshot:
        aggregator = self._aggregator
        return aggregator.snapshot(*self._summaries.sample(self._pages, aggregator.links))

    def close(self) -> None:
        self.inbox.close()


Announce = Callable[[AggregatorTask, ExitStack], None]
"""Lets the worker answer from a task, until the stack is closed."""


def run_owner(group: Group, progress: ProgressTopic, announce: Announce, beat: Heartbeat) -> None:
    began = time.monotonic()
    with (
        closing(KafkaStore(group, group.size)) as store,
        closing(AggregatorTask(group, progress, store.claim(), owner=True)) as task,
    ):
        log.info("the aggregator resumed in %.1f s", time.monotonic() - began)
        loop = CommitLoop(task, store, group.settings.server.checkpoint_seconds)
        loop.commit_now()
        task.publisher.publish(loop.status)
        with ExitStack() as stack:
            task.publisher.start(stack)
            announce(task, stack)
            loop.run(beat.beat)
        loop.commit_now()


def run_follower(
    group: Group, progress: ProgressTopic, announce: Announce, beat: Heartbeat
) -> None:
    """Only the owner knows whether an alert is live, so a follower reloads when alerts change."""

    def alerts() -> str | None:
        return progress.aggregator.alerts if progress.aggregator else None

    def saving() -> CheckpointStatus:
        return CheckpointStatus(saved_at=progress.aggregator and progress.aggregator.saved_at)

    known = alerts()
    task = AggregatorTask(group, progress, read_checkpoint(group, group.size), owner=False)
    with closing(task), ExitStack() as stack:
        task.publisher.start(stack)
        for untimed in task.inbox.catch_up():
            task.count(untimed)
            if not beat.beat():
                return
        task.publisher.publish(saving())
        announce(task, stack)
        while beat.beat() and alerts() == known:
            task.step(saving())
