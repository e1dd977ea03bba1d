"""One process of a group: it runs the partitions that it is given, and answers for all sites."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from kafka.errors import KafkaError

from navtropy.alerts.delivery import Notifier
from navtropy.analysis.site import SiteAnalysis
from navtropy.analysis.snapshot import LinkSnapshot
from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.pipeline.results import Status
from navtropy.service.live import Receipt, Share
from navtropy.sessions.profile import Profile
from navtropy.sources.kafka.connection import Cluster, explain
from navtropy.workers import users
from navtropy.workers.board import Board
from navtropy.workers.desk import Desk, Follower, Owner
from navtropy.workers.group import Group, join, source_address
from navtropy.workers.jobs import Job, Pulse
from navtropy.workers.membership import Membership
from navtropy.workers.partition import run_partition
from navtropy.workers.trimming import run_trimming

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_FOLLOW_SECONDS = 300  # After the last question.
_ANSWER_SECONDS = 5
_STOP_SECONDS = 10
_STUCK_SECONDS = 120


class Worker:
    takes_events = False

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._address = source_address(settings)
        self._cluster = Cluster(self._address, settings.kafka)
        self._joined: tuple[Group, Board] | None = None
        self._jobs: dict[str, Job] = {}
        self._partitions = frozenset[int]()
        self._desk: Desk | None = None
        self._desk_changed = threading.Condition()
        self._follow_until = 0.0
        self._missed_at: float | None = None
        self._pulse = Pulse()

    def run(self) -> None:
        self._jobs["joining the group"] = Job("joining the group", self._join)
        membership = None
        try:
            while self._pulse.beat():
                for job in self._jobs.values():
                    job.check()
                if self._joined:
                    membership = membership or Membership(self._joined[0])
                    self._arrange(*self._joined, membership)
                self._pulse.stopping.wait(_TICK_SECONDS)
        finally:
            # The last checkpoint is made before the group learns that there is work to move.
            deadline = time.monotonic() + _STOP_SECONDS
            leaving = [self._jobs.pop("membership")] if membership else []
            for jobs in (self._jobs.values(), leaving):
                for job in jobs:
                    job.stop()
                for job in jobs:
                    job.join(deadline)

    def stop(self) -> None:
        self._pulse.stopping.set()

    def healthy(self) -> bool:
        return time.monotonic() < self._pulse.at + _STUCK_SECONDS

    @property
    def share(self) -> Share:
        notes = self._joined[1].notes.values() if self._joined else ()
        return Share(
            partitions=len(self._partitions),
            owns_sites=isinstance(self._desk, Owner),
            connected=any(note.fresh for note in notes),
        )

    @property
    def notifier(self) -> Notifier:
        return self._open_desk().notifier

    def status(self) -> Status:
        return self._open_desk().status()

    def links(self) -> LinkSnapshot:
        return self._open_desk().links()

    def analysis(self, site: str) -> SiteAnalysis:
        return self._open_desk().analyst.analysis(site)

    def analyses(self) -> Mapping[str, SiteAnalysis]:
        return self._open_desk().analyst.analyses()

    def profile(self, site: str, user: str) -> Profile | None:
        with self._kafka() as (group, _):
            return users.profile(group, site, user)

    def erase(self, site: str, user: str) -> None:
        with self._kafka() as (group, board):
            users.erase(group, board, site, user)

    def submit(self, lines: bytes, idempotency_key: str | None) -> Receipt:
        raise NavtropyError("workers read events from Kafka only")

    def _join(self, pulse: Pulse) -> None:
        group = join(self._settings, self._address, self._cluster)
        self._joined = group, Board(group)
        pulse.stopping.set()

    def _arrange(self, group: Group, board: Board, membership: Membership) -> None:
        """The sites go with partition 0."""
        if (partitions := membership.partitions) != self._partitions:
            log.info("given partitions %s of %d", sorted(partitions), group.size)
            self._partitions = partitions
        wanted: dict[str, Callable[[Pulse], None]] = {
            "membership": membership.run,
            "the board": board.run,
            **{f"partition {n}": partial(run_partition, group, board, n) for n in partitions},
        }
        if 0 in partitions:
            wanted["summing"] = partial(Owner.run, group, board, self._announce)
            wanted["trimming"] = partial(run_trimming, group, board)
        elif time.monotonic() < self._follow_until:
            wanted["following"] = partial(Follower.run, group, board, self._announce)
        for name in self._jobs.keys() - wanted.keys():
            self._jobs.pop(name).stop()
        for name in wanted.keys() - self._jobs.keys():
            self._jobs[name] = Job(name, wanted[name])

    def _announce(self, desk: Desk, stack: ExitStack) -> None:
        def withdraw() -> None:
            with self._desk_changed:
                if self._desk is desk:
                    self._desk = None

        stack.callback(withdraw)
        with self._desk_changed:
            self._desk, self._missed_at = desk, None
            self._desk_changed.notify_all()

    def _open_desk(self) -> Desk:
        """Only the first few seconds of an absence are waited out, so requests cannot pile up."""
        now = time.monotonic()
        with self._desk_changed:
            if not self._desk and (self._missed_at is None or now > self._follow_until):
                self._missed_at = now
            self._follow_until = now + _FOLLOW_SECONDS
            patience = (self._missed_at or now) + _ANSWER_SECONDS - now
            if desk := self._desk_changed.wait_for(lambda: self._desk, patience):
                return desk
        raise NavtropyError("this worker is still loading the counts from Kafka: try again")

    @contextmanager
    def _kafka(self) -> Iterator[tuple[Group, Board]]:
        if not self._joined:
            raise NavtropyError("this worker has not reached Kafka yet: try again")
        try:
            yield self._joined
        except KafkaError as error:
            raise NavtropyError(f"Kafka gave no answer: {explain(error)}") from error
