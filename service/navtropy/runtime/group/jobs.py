"""Threads that meet every failure in one way: start again from what Kafka holds."""

import logging
import threading
import time
from collections.abc import Callable

from kafka.errors import KafkaError

from navtropy.errors import NavtropyError
from navtropy.runtime.heartbeat import Heartbeat
from navtropy.sources.kafka.connection import Cluster

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_STUCK_SECONDS = 90
_RECOVERED_SECONDS = 5  # A job that runs on for so long after a failure has got over it.
_MOST_UNEXPECTED = 5  # In a row. Then it is a fault of ours, which no retry will mend.


class Job:
    def __init__(self, name: str, run: Callable[[Heartbeat], None], cluster: Cluster) -> None:
        self._name, self._run, self._cluster = name, run, cluster
        self._failure: tuple[str, float] | None = None
        """The latest, and its time."""
        self._fatal: Exception | None = None
        self._start()

    @property
    def obstacle(self) -> str | None:
        """Why it is not doing its work, in the broker's words where there are any."""
        cause, failure = self._heartbeat.obstacle, self._failure
        if failure and self._heartbeat.at < failure[1] + _RECOVERED_SECONDS:
            cause = failure[0]
        return cause and f"{self._name}: {cause}"

    def check(self) -> None:
        """Raise what no retry can mend, and replace a thread that hangs."""
        if self._fatal:
            raise self._fatal
        if time.monotonic() > self._heartbeat.at + _STUCK_SECONDS:
            # The library waits for the end of a transaction without a time limit.
            log.warning("%s has made no progress for %d s", self._name, _STUCK_SECONDS)
            self.stop()
            self._start()

    def stop(self) -> None:
        self._heartbeat.stopping.set()

    def join(self, deadline: float) -> None:
        self._thread.join(max(deadline - time.monotonic(), 0))

    def _start(self) -> None:
        self._heartbeat = Heartbeat()
        self._thread = threading.Thread(
            target=self._keep_running, args=(self._heartbeat,), name=self._name, daemon=True
        )
        self._thread.start()

    def _keep_running(self, heartbeat: Heartbeat) -> None:
        logged_at, unexpected = None, 0
        while heartbeat.beat():
            began = heartbeat.at
            try:
                self._run(heartbeat)
            except Exception as error:
                expected = isinstance(error, KafkaError | OSError)
                unexpected = 0 if expected or heartbeat.at > began + 60 else unexpected + 1
                if isinstance(error, NavtropyError) or unexpected >= _MOST_UNEXPECTED:
                    self._fatal = error
                    return
                cause = self._cluster.explain(error)
                self._failure = cause, time.monotonic()
                if heartbeat.beat() and (logged_at is None or heartbeat.at > logged_at + 60):
                    logged_at = heartbeat.at
                    log.warning(
                        "%s failed, trying again: %s", self._name, cause, exc_info=not expected
                    )
            heartbeat.stopping.wait(_RETRY_SECONDS)
