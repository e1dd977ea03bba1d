"""The sums kept current and open to questions, on their owner or on a worker that follows them.

A follower starts from the owner's checkpoint and reads the same transitions, so it gives the same
answers. It saves nothing and delivers no alert.
"""

import logging
import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, closing

from navtropy.alerts.delivery import Notifier
from navtropy.alerts.source_monitor import SourceHealth
from navtropy.analysis.snapshot import LinkSnapshot
from navtropy.pipeline.results import CheckpointStatus, Status
from navtropy.service.analyst import Analyst
from navtropy.service.errands import Errands
from navtropy.state.part import Parts
from navtropy.times import wall_clock
from navtropy.workers.board import SUMS, Board, SumsNote
from navtropy.workers.group import Group
from navtropy.workers.inputs import Inputs
from navtropy.workers.jobs import Pulse
from navtropy.workers.ledger import Ledger, Record, read_checkpoint
from navtropy.workers.sums import Sums
from navtropy.workers.tail import Tail

log = logging.getLogger(__name__)

_IDLE_SECONDS = 0.25
_PUBLISH_SECONDS = 0.5


class Desk(ABC):
    """One thread runs it. Any may call `status` and `links`, and use `analyst` and `notifier`."""

    def __init__(self, group: Group, board: Board, saved: Parts) -> None:
        settings = group.settings
        self._group, self._board = group, board
        self._sums = Sums(group, saved)
        self._inputs = Inputs(board, settings.server)
        self._errands = Errands()
        self.notifier = Notifier(settings.alerts)
        self.analyst = Analyst(
            settings,
            self.status,
            lambda: self._errands.ask(self._sums.snapshot),
            saved.get("groups"),
        )
        self._checkpoint = CheckpointStatus()
        self._publish_at = 0.0

    def status(self) -> Status:
        return self._status

    def links(self) -> LinkSnapshot:
        return self._errands.ask(self._sums.links)

    def _open(self, stack: ExitStack) -> Tail:
        partition = self._group.partition("transitions")
        stack.callback(self._errands.close)
        self._publish()
        self.analyst.start()
        stack.callback(self.analyst.stop)
        tail = Tail(self._group.cluster, partition, self._sums.merge.done)
        return stack.enter_context(closing(tail))

    def _step(self, tail: Tail) -> None:
        if records := tail.poll(0):
            for site in self._sums.add(records):
                # Not on this thread: the analyst may be waiting for it.
                threading.Thread(target=self.analyst.forget, args=(site,), daemon=True).start()
        if time.monotonic() >= self._publish_at:
            self._publish()
        self._errands.run(wait=0 if records else _IDLE_SECONDS)

    def _publish(self) -> None:
        started = time.thread_time()
        self._check(self._inputs.health(self._sums.merge.clock))
        self._status = self._sums.status(self._inputs, self._checkpoint)
        rest = max(_PUBLISH_SECONDS, 40 * (time.thread_time() - started))
        self._publish_at = time.monotonic() + rest

    @abstractmethod
    def _check(self, health: dict[str, SourceHealth]) -> None:
        """Called before each new status."""


Announce = Callable[[Desk, ExitStack], None]
"""Makes a desk known, until the stack is closed."""


class Owner(Desk):
    @classmethod
    def run(cls, group: Group, board: Board, announce: Announce, pulse: Pulse) -> None:
        began = time.monotonic()
        with closing(Ledger(group, group.size)) as ledger:
            owner = cls(group, board, ledger)
            log.info("summing resumed in %.1f s", time.monotonic() - began)
            owner._serve(announce, pulse)

    def __init__(self, group: Group, board: Board, ledger: Ledger) -> None:
        saved = ledger.claim()
        super().__init__(group, board, saved)
        if saved:
            self.notifier.restore(saved["courier"])
        self._ledger = ledger
        self._tenure = secrets.token_hex(8)

    def _serve(self, announce: Announce, pulse: Pulse) -> None:
        with ExitStack() as stack:
            tail = self._open(stack)
            self._commit()
            self.notifier.start()
            stack.callback(self.notifier.stop)
            announce(self, stack)
            while pulse.beat():
                self._step(tail)
                if time.monotonic() >= self._commit_at or self._news() != self._saved_news:
                    self._commit()
        self._commit()

    def _check(self, health: dict[str, SourceHealth]) -> None:
        self._sums.watch.sources(wall_clock(), health)

    def _news(self) -> object:
        return self._sums.watch.revision, self.notifier.revision, self._sums.erasures

    def _commit(self) -> None:
        sums, group, started = self._sums, self._group, time.monotonic()
        self._saved_news, alerts = self._news(), sums.watch.view().alerts
        note = SumsNote(
            done=sums.merge.done,
            erasures=sums.erasures,
            alerts=f"{self._tenure} {sums.watch.revision}",
            saved_at=time.time(),
        )
        self._ledger.commit(
            sums.save() | {"courier": self.notifier.save(), "groups": self.analyst.save()},
            [Record(group.partition("board"), SUMS, note.model_dump_json().encode())],
        )
        # Nothing leaves the group until another owner could no longer take it back.
        self.notifier.offer(alerts)
        now = time.monotonic()
        self._commit_at = now + group.settings.server.checkpoint_seconds
        self._checkpoint = CheckpointStatus(
            saved_at=note.saved_at, pause_seconds=now - started, bytes=self._ledger.size
        )


class Follower(Desk):
    """Whether an alert is live is the owner's to say, so each change in them means a new start."""

    @classmethod
    def run(cls, group: Group, board: Board, announce: Announce, pulse: Pulse) -> None:
        def alerts() -> str | None:
            return board.sums.alerts if board.sums else None

        known = alerts()
        desk = cls(group, board, read_checkpoint(group, group.size))
        with ExitStack() as stack:
            tail = desk._open(stack)
            for record in tail.until():
                desk._sums.add([record])
                if not pulse.beat():
                    return
            desk._publish()
            announce(desk, stack)
            while pulse.beat() and alerts() == known:
                desk._step(tail)

    def _check(self, health: dict[str, SourceHealth]) -> None:
        if note := self._board.sums:
            self._checkpoint = CheckpointStatus(saved_at=note.saved_at)
