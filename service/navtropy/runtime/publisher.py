"""How a running Aggregator's results leave its thread: status, analyses and alerts."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from typing import Protocol

from navtropy.alerts.delivery import Notifier
from navtropy.alerts.health import HealthMonitor, Problem
from navtropy.analysis.snapshot import LinkSnapshot, Snapshot
from navtropy.config.settings import Settings
from navtropy.runtime import problems
from navtropy.runtime.aggregator import Aggregator
from navtropy.runtime.analysis_thread import AnalysisThread
from navtropy.runtime.liveness import Liveness
from navtropy.runtime.messages import InputReport
from navtropy.runtime.requests import TaskRequests
from navtropy.runtime.results import CheckpointStatus, Status
from navtropy.state.part import Parts
from navtropy.times import to_datetime, wall_clock

_IDLE_SECONDS = 0.1
_PUBLISH_SECONDS = 0.2
_REST = 40  # Times the CPU time that a status takes to make.


class AggregatorHost(Protocol):
    """A task with an Aggregator. It knows where the figures on input and users come from."""

    def reading(self) -> InputReport: ...

    def status(self, reading: InputReport) -> Status: ...

    def snapshot(self) -> Snapshot: ...


class Publisher:
    """The task's thread drives it. Any thread may call `status` and `links`."""

    def __init__(
        self,
        aggregator: Aggregator,
        host: AggregatorHost,
        settings: Settings,
        saved: Parts,
        *,
        delivering: bool = True,
    ) -> None:
        """Unless `delivering`, another worker decides which alerts are live, and sends them."""
        assert aggregator.alerting
        self.requests = TaskRequests()
        self.notifier = Notifier(settings.alerts)
        self.analysis = AnalysisThread(
            settings, self.status, lambda: self.requests.ask(host.snapshot), saved.get("groups")
        )
        if saved:
            self.notifier.restore(saved["notifier"])
        self.due = 0.0
        """When the status will next be renewed."""
        self._aggregator, self._alerting, self._host = aggregator, aggregator.alerting, host
        self._settings, self._delivering = settings, delivering
        self._health, self._liveness = HealthMonitor(saved.get("health")), Liveness()
        self._saved_revisions = self._revisions()
        self._deliveries, self._delivered = count(1), 0
        self._status = self._new_status(host.reading(), CheckpointStatus())

    def status(self) -> Status:
        return self._status

    def links(self) -> LinkSnapshot:
        return self.requests.ask(self._aggregator.link_snapshot)

    def start(self, stack: ExitStack) -> None:
        """Run the threads until the stack is closed."""
        stack.callback(self.requests.close)
        for thread in (self.analysis, self.notifier) if self._delivering else (self.analysis,):
            thread.start()
            stack.callback(thread.stop)

    def step(self, saving: CheckpointStatus, *, busy: bool) -> None:
        if time.monotonic() >= self.due:
            self.publish(saving)
        self.requests.run(wait=0 if busy else _IDLE_SECONDS)

    def publish(self, saving: CheckpointStatus) -> None:
        started, now, reading = time.thread_time(), wall_clock(), self._host.reading()
        self._aggregator.annotations.expire(to_datetime(now))
        if self._delivering:
            if (since := self._liveness.check(reading, self._aggregator.clock, now)) is not None:
                self._alerting.go_live(since)
            self._health.check(now, self._problems(reading, saving, now))
            if saving.error:  # A repeat after a restart is better than no alert.
                deliver = self._delivery()
                deliver()
        self._status = self._new_status(reading, saving)
        self.due = time.monotonic() + max(_PUBLISH_SECONDS, _REST * (time.thread_time() - started))

    @property
    def revision(self) -> int:
        """Changes whenever an alert does."""
        return self._alerting.revision + self._health.revision

    @property
    def urgent(self) -> bool:
        """Whether an alert or its delivery has changed since the last checkpoint."""
        return self._revisions() != self._saved_revisions

    def checkpoint(self) -> tuple[Parts, Callable[[], None]]:
        """The parts, and how to deliver the alerts in them."""
        self._saved_revisions, deliver = self._revisions(), self._delivery()
        parts = {"notifier": self.notifier.save(), "groups": self.analysis.save()}
        return parts | {"health": self._health.save()}, deliver

    def _delivery(self) -> Callable[[], None]:
        """Offers the alerts as they are now, unless later ones have been offered by then."""
        alerts = (*self._aggregator.alert_view().alerts, *self._health.alerts)
        number = next(self._deliveries)

        def deliver() -> None:
            if number > self._delivered:
                self._delivered = number
                self.notifier.offer(alerts)

        return deliver

    def _revisions(self) -> tuple[int, ...]:
        return self.revision, self.notifier.revision, self._aggregator.annotations.revision

    def _new_status(self, reading: InputReport, saving: CheckpointStatus) -> Status:
        status, health = self._host.status(reading), self._health
        assert status.alert_view
        view = replace(status.alert_view, alerts=(*status.alert_view.alerts, *health.alerts))
        return replace(status, alert_view=view, problems=health.sentences, checkpoint=saving)

    def _problems(
        self, reading: InputReport, saving: CheckpointStatus, now: int
    ) -> Iterator[Problem]:
        view, settings = self._status.alert_view, self._settings.alerts
        assert view
        # A site's silence has its own alert, which one on the only source would only repeat.
        explained = len(reading.sources) == 1 and any(
            alert.kind == "silence" and not alert.ended and alert.site for alert in view.alerts
        )
        idle = {
            name
            for name in self._liveness.idle
            if not explained or self._health.is_open(f"silent {name}")
        }
        yield from problems.of_input(reading, now - self._aggregator.clock, idle, settings)
        yield from problems.of_learning(self._status)
        yield from problems.of_saving(saving)
        yield from problems.of_delivery(self.notifier.receivers)
