"""The one loop that runs a task and commits its checkpoints, to a folder or to Kafka."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

from navtropy.errors import NavtropyError
from navtropy.runtime.results import CheckpointStatus
from navtropy.state.part import Parts

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5
_HUNG_SECONDS = 120
_REST = 20  # Times the CPU time of a commit, so that a large state is saved less often.


@dataclass(frozen=True)
class Checkpoint:
    parts: Parts
    on_safe: Callable[[], None] = lambda: None
    """Tells the sources what they need no longer keep."""
    deliver: Callable[[], None] = lambda: None
    """Sends the alerts in the parts. It waits for the commit, so that a restart repeats none."""
    output: Sequence[Any] = ()
    """Records for other tasks, which a Kafka store writes in the same transaction."""


class Task(Protocol):
    """Stages that run on one thread and are saved together."""

    @property
    def urgent(self) -> bool:
        """Whether the next checkpoint should not wait for its time."""

    def step(self, saving: CheckpointStatus) -> None:
        """Do a little work, or wait a moment if there is none."""

    def checkpoint(self) -> Checkpoint: ...


class Store(Protocol):
    transactional: bool
    """If so, a failed commit has lost the task's output, and the task must start again."""
    fell_back: bool

    @property
    def size(self) -> int: ...

    def commit(self, parts: Parts, output: Sequence[Any]) -> None: ...


class CommitLoop:
    """The task pauses to gather its parts. A folder is then written by another thread."""

    def __init__(self, task: Task, store: Store, interval: float) -> None:
        self.status = CheckpointStatus(fell_back=store.fell_back)
        self._task, self._store, self._interval = task, store, interval
        self._writer = ThreadPoolExecutor(1, "checkpoint")
        self._pending: tuple[Future[None], Checkpoint] | None = None
        self._began = time.monotonic()
        self._due = self._began + interval

    def run(self, go_on: Callable[[], bool]) -> None:
        while go_on():
            self.step()

    def step(self) -> None:
        self._task.step(self.status)
        if self._pending and self._pending[0].done():
            self._finish()
        elif self._pending and time.monotonic() > self._began + _HUNG_SECONDS:
            self._update(error=f"a write has taken over {_HUNG_SECONDS} s")
        early = self._task.urgent and not self.status.error
        if not self._pending and (early or time.monotonic() >= self._due):
            self._begin()

    def commit_now(self) -> None:
        self._finish()
        self._begin()
        self._finish()
        if self.status.error:
            raise NavtropyError(f"cannot save the state: {self.status.error}")

    def close(self) -> None:
        self._writer.shutdown()

    def _begin(self) -> None:
        began = self._began = time.monotonic()
        cpu = time.thread_time()
        checkpoint, wait = self._task.checkpoint(), self._interval
        if self._store.transactional:
            self._store.commit(checkpoint.parts, checkpoint.output)
            self._confirm(checkpoint)
            wait = time.monotonic() - began + max(wait, _REST * (time.thread_time() - cpu))
        else:
            write = self._writer.submit(self._store.commit, checkpoint.parts, checkpoint.output)
            self._pending = write, checkpoint
        self._due = began + wait
        self._update(pause_seconds=time.monotonic() - began)

    def _finish(self) -> None:
        if not self._pending:
            return
        (write, checkpoint), self._pending = self._pending, None
        try:
            write.result()
            self._confirm(checkpoint)  # It may write too.
        except OSError as error:
            log.error("cannot save a checkpoint; the last good one stays: %s", error)
            self._due = min(self._due, time.monotonic() + _RETRY_SECONDS)
            self._update(failures=self.status.failures + 1, error=error.strerror or str(error))

    def _confirm(self, checkpoint: Checkpoint) -> None:
        checkpoint.deliver()
        checkpoint.on_safe()
        self._update(saved_at=time.time(), bytes=self._store.size, error=None)

    def _update(self, **changes: object) -> None:
        self.status = self.status.model_copy(update=changes)
