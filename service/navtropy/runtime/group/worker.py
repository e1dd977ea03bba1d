"""One process of a group: it runs the partitions that it is given, and answers for all sites."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from kafka.errors import KafkaError

from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.runtime.commands import Command
from navtropy.runtime.group import remote
from navtropy.runtime.group.aggregator_task import AggregatorTask, run_follower, run_owner
from navtropy.runtime.group.jobs import Job
from navtropy.runtime.group.membership import Membership
from navtropy.runtime.group.partition_task import run_partition
from navtropy.runtime.group.stall import StallMonitor
from navtropy.runtime.group.trimming import run_trimming
from navtropy.runtime.heartbeat import Heartbeat
from navtropy.runtime.publisher import Publisher
from navtropy.runtime.results import Status
from navtropy.runtime.service import STUCK_SECONDS, Service, Share
from navtropy.runtime.transport.progress import ProgressTopic
from navtropy.runtime.transport.topics import Group, join, source_address
from navtropy.sessions.profile import Profile
from navtropy.sources.kafka.connection import Cluster
from navtropy.times import SECOND, wall_clock

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_FOLLOW_SECONDS = 300  # After the last question.
_ANSWER_SECONDS = 5
_STOP_SECONDS = 10
_JOINING = "joining the group"
_OPTIONAL_JOBS = ("trimming", "following")  # Counting and alerting go on without them.


class Worker(Service):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._address = source_address(settings)
        self._cluster = Cluster(self._address, settings.kafka)
        self._joined: tuple[Group, ProgressTopic] | None = None
        self._jobs: dict[str, Job] = {}
        self._partitions = frozenset[int]()
        self._task: AggregatorTask | None = None
        self._task_changed = threading.Condition()
        self._follow_until = 0.0
        self._missed_at: float | None = None
        self._heartbeat = Heartbeat()
        self._stall = StallMonitor(settings, wall_clock())

    def run(self) -> None:
        self._jobs[_JOINING] = Job(_JOINING, self._join, self._cluster)
        membership = None
        self._stall.start()
        try:
            while self._heartbeat.beat():
                for job in self._jobs.values():
                    job.check()
                if self._joined:
                    membership = membership or Membership(self._joined[0])
                    self._arrange(*self._joined, membership)
                self._stall.check(wall_clock(), self._last_commit, self.obstacles())
                self._heartbeat.stopping.wait(_TICK_SECONDS)
        finally:
            # The last checkpoint is made before the group learns that there is work to move.
            deadline = time.monotonic() + _STOP_SECONDS
            leaving = [self._jobs.pop("membership")] if membership else []
            for jobs in (self._jobs.values(), leaving):
                for job in jobs:
                    job.stop()
                for job in jobs:
                    job.join(deadline)
            self._stall.stop()

    def stop(self) -> None:
        self._heartbeat.stopping.set()

    def healthy(self) -> bool:
        return time.monotonic() < self._heartbeat.at + STUCK_SECONDS

    def obstacles(self) -> list[str]:
        jobs = [job for name, job in self._jobs.copy().items() if name not in _OPTIONAL_JOBS]
        if found := [obstacle for job in jobs if (obstacle := job.obstacle)]:
            return found
        if not self._joined or "membership" not in self._jobs:
            return [f"{_JOINING}: waiting for Kafka"]
        return [] if self.share.connected else ["no partition has committed in the last minute"]

    @property
    def share(self) -> Share:
        partitions = self._joined[1].partitions.values() if self._joined else ()
        return Share(
            partitions=len(self._partitions),
            owns_sites=bool(self._task and self._task.owner),
            connected=any(each.fresh for each in partitions),
        )

    @property
    def key(self) -> bytes:
        with self._kafka() as (group, _):
            return group.key

    @property
    def publisher(self) -> Publisher:
        """Only the first few seconds of an absence are waited out, so requests cannot pile up."""
        now = time.monotonic()
        with self._task_changed:
            if not self._task and (self._missed_at is None or now > self._follow_until):
                self._missed_at = now
            self._follow_until = now + _FOLLOW_SECONDS
            patience = (self._missed_at or now) + _ANSWER_SECONDS - now
            if task := self._task_changed.wait_for(lambda: self._task, patience):
                return task.publisher
        loading = "this worker is still loading the counts from Kafka: try again"
        raise NavtropyError(next(iter(self._stall.sentences), loading))

    def status(self) -> Status:
        status = super().status()
        return replace(status, problems=[*self._stall.sentences, *status.problems])

    def find_user(self, user: int) -> Profile | None:
        with self._kafka() as (group, _):
            return remote.find_user(group, user)

    def execute(self, command: Command) -> None:
        with self._kafka() as (group, progress):
            remote.execute(group, progress, command)

    @property
    def _last_commit(self) -> int | None:
        progress = self._joined[1].aggregator if self._joined else None
        return int(progress.saved_at * SECOND) if progress else None

    def _join(self, heartbeat: Heartbeat) -> None:
        group = join(self._settings, self._address, self._cluster)
        self._joined = group, ProgressTopic(group)
        heartbeat.stopping.set()

    def _arrange(self, group: Group, progress: ProgressTopic, membership: Membership) -> None:
        """The Aggregator goes with partition 0."""
        if (partitions := membership.partitions) != self._partitions:
            log.info("given partitions %s of %d", sorted(partitions), group.size)
            self._partitions = partitions
        wanted: dict[str, Callable[[Heartbeat], None]] = {
            "membership": membership.run,
            "reading progress": progress.run,
            **{f"partition {n}": partial(run_partition, group, progress, n) for n in partitions},
        }
        if 0 in partitions:
            wanted["the aggregator"] = partial(run_owner, group, progress, self._announce)
            wanted["trimming"] = partial(run_trimming, group, progress)
        elif time.monotonic() < self._follow_until:
            wanted["following"] = partial(run_follower, group, progress, self._announce)
        for name in self._jobs.keys() - wanted.keys():
            self._jobs.pop(name).stop()
        for name in wanted.keys() - self._jobs.keys():
            self._jobs[name] = Job(name, wanted[name], self._cluster)

    def _announce(self, task: AggregatorTask, stack: ExitStack) -> None:
        def withdraw() -> None:
            with self._task_changed:
                if self._task is task:
                    self._task = None

        stack.callback(withdraw)
        with self._task_changed:
            self._task, self._missed_at = task, None
            self._task_changed.notify_all()

    @contextmanager
    def _kafka(self) -> Iterator[tuple[Group, ProgressTopic]]:
        if not self._joined:
            raise NavtropyError("this worker has not reached Kafka yet: try again")
        try:
            yield self._joined
        except KafkaError as error:
            raise NavtropyError(f"Kafka gave no answer: {self._cluster.explain(error)}") from error
