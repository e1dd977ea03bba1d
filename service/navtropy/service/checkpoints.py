"""Checkpoints: ingestion stops only to gather the parts, and another thread writes them."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from navtropy.errors import NavtropyError
from navtropy.pipeline.results import CheckpointStatus
from navtropy.state.folder import FolderStore
from navtropy.state.part import Parts

log = logging.getLogger(__name__)

Gather = Callable[[], tuple[Parts, Callable[[], None]]]
"""Returns the state, and what to do once it is safe."""

_RETRY_SECONDS = 5


class Checkpoints:
    """One thread makes every call."""

    def __init__(self, store: FolderStore, gather: Gather, interval: float) -> None:
        self.status = CheckpointStatus(fell_back=store.fell_back)
        self._store, self._gather, self._interval = store, gather, interval
        self._writer = ThreadPoolExecutor(1, "checkpoint")
        self._pending: tuple[Future[None], Callable[[], None]] | None = None
        self._begun_at = time.monotonic()
        self._error: OSError | None = None

    def ready(self, *, urgent: bool) -> bool:
        """Whether to begin one now."""
        if self._pending and self._pending[0].done():
            self._finish()
        wait = min(self._interval, _RETRY_SECONDS) if self._error else self._interval * (not urgent)
        return not self._pending and time.monotonic() >= self._begun_at + wait

    def begin(self) -> None:
        self._begun_at = time.monotonic()
        parts, on_safe = self._gather()
        self._pending = self._writer.submit(self._store.commit, parts), on_safe
        self._update(pause_seconds=time.monotonic() - self._begun_at)

    def save_now(self) -> None:
        self._finish()
        self.begin()
        self._finish()
        if self._error:
            raise NavtropyError(f"cannot save the state: {self._error.strerror or self._error}")

    def close(self) -> None:
        self._writer.shutdown()

    def _finish(self) -> None:
        if not self._pending:
            return
        (write, on_safe), self._pending = self._pending, None
        try:
            write.result()
            on_safe()  # It may write too.
        except OSError as error:
            log.error("cannot save a checkpoint; the last good one stays: %s", error)
            self._error = error
            self._update(failures=self.status.failures + 1)
        else:
            self._error = None
            self._update(saved_at=time.time(), bytes=self._store.size)

    def _update(self, **changes: float) -> None:
        self.status = self.status.model_copy(update=changes)
