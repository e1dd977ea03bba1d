"""How a running Aggregator's results leave its thread: status, analyses and alerts."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Protocol

from navtropy.alerts.delivery import Notifier
from navtropy.alerts.source_monitor import SourceHealth
from navtropy.analysis.snapshot import LinkSnapshot, Snapshot
from navtropy.config.settings import Settings
from navtropy.runtime.aggregator import Aggregator
from navtropy.runtime.analysis_thread import AnalysisThread
from navtropy.runtime.requests import Requests
from navtropy.runtime.results import CheckpointStatus, Status
from navtropy.state.part import Parts
from navtropy.times import wall_clock

_IDLE_SECONDS = 0.1
_PUBLISH_SECONDS = 0.2
_REST = 40  # Times the CPU time that a status takes to make.


class AggregatorHost(Protocol):
    """A task with an Aggregator. It knows where the figures on input and users come from."""

    def status(self) -> Status: ...

    def snapshot(self) -> Snapshot: ...

    def source_health(self) -> Mapping[str, SourceHealth] | None:
        """None where another worker decides on alerts."""


class Publisher:
    """The task's thread drives it. Any thread may call `status` and `links`."""

    def __init__(
        self, aggregator: Aggregator, host: AggregatorHost, settings: Settings, saved: Parts
    ) -> None:
        assert aggregator.watch
        self.watch = aggregator.watch
        self.requests = Requests()
        self.notifier = Notifier(settings.alerts)
        self.analysis = AnalysisThread(
            settings, self.status, lambda: self.requests.ask(host.snapshot), saved.get("groups")
        )
        if saved:
            self.notifier.restore(saved["notifier"])
        self.due = 0.0
        """When the status will next be renewed."""
        self._aggregator, self._host = aggregator, host
        self._saved_revisions = self._revisions()
        self._status = host.status()

    def status(self) -> Status:
        return self._status

    def links(self) -> LinkSnapshot:
        return self.requests.ask(self._aggregator.link_snapshot)

    def start(self, stack: ExitStack, *, delivering: bool) -> None:
        """Run the threads until the stack is closed."""
        stack.callback(self.requests.close)
        for thread in (self.analysis, self.notifier) if delivering else (self.analysis,):
            thread.start()
            stack.callback(thread.stop)

    def step(self, saving: CheckpointStatus, *, busy: bool) -> None:
        if time.monotonic() >= self.due:
            self.publish(saving)
        self.requests.run(wait=0 if busy else _IDLE_SECONDS)

    def publish(self, saving: CheckpointStatus) -> None:
        started = time.thread_time()
        if (health := self._host.source_health()) is not None:
            self.watch.sources(wall_clock(), health)
        self._status = replace(self._host.status(), checkpoint=saving)
        self.due = time.monotonic() + max(_PUBLISH_SECONDS, _REST * (time.thread_time() - started))

    @property
    def urgent(self) -> bool:
        """Whether an alert or its delivery has changed since the last checkpoint."""
        return self._revisions() != self._saved_revisions

    def checkpoint(self) -> tuple[Parts, Callable[[], None]]:
        """The parts, and how to deliver the alerts in them once they are safe."""
        self._saved_revisions, alerts = self._revisions(), self.watch.view().alerts
        parts = {"notifier": self.notifier.save(), "groups": self.analysis.save()}
        return parts, lambda: self.notifier.offer(alerts)

    def _revisions(self) -> tuple[int, int]:
        return self.watch.revision, self.notifier.revision
