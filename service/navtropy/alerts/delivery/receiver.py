"""One receiver's queue, and the thread that sends it in order."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import xxhash

from navtropy.alerts.delivery.endpoint import TIMEOUT_SECONDS, Endpoint, Refusal
from navtropy.alerts.delivery.formats.registry import FORMATS, format_name
from navtropy.alerts.delivery.notice import Labels, Notice
from navtropy.alerts.models import SEVERITIES, Alert
from navtropy.config.receivers import ReceiverSettings

log = logging.getLogger(__name__)

RENEW_SECONDS = 60
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 1.0, 60.0
LONGEST_ASKED_WAIT_SECONDS = 600
MAX_WAITING = 1000


@dataclass(frozen=True)
class Failure:
    since: datetime
    reason: str


class Receiver:
    """Each has a thread, so that one that hangs delays no other."""

    def __init__(self, name: str, settings: ReceiverSettings, dashboard: str | None) -> None:
        self.name = name
        """Such as `webhook-1`. Logs and metrics use it, because a URL is often a secret."""
        self.format = FORMATS[format_name(settings)](settings, dashboard)
        self.min_severity = settings.min_severity
        self.key = _key(settings, str(self.format.url))
        """Finds its saved messages, even if the receivers are listed in another order."""
        self.waiting: list[Notice] = []
        self.failure: Failure | None = None
        """Set from an attempt that fails until one that succeeds."""
        self.failures = 0
        self.dropped = 0
        self.revision = 0
        self._firing: dict[str, Notice] = {}
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def update(self, current: dict[str, Alert], were_open: set[str]) -> None:
        """Queue what it has yet to hear. `current` has the open alerts and those just ended."""
        now = datetime.now(UTC)
        with self._changed:
            for gone in [told.alert for id, told in self._firing.items() if id not in current]:
                self._update(gone.model_copy(update={"ended": max(now, gone.began)}), now)
            for alert in current.values():
                # If it was not told of an alert while that was open, the end is no news to it.
                if alert.id in self._firing or not (alert.ended and alert.id in were_open):
                    self._update(alert, now)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with self._changed:
            self._stopping.set()
            self._changed.notify()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join(TIMEOUT_SECONDS)

    def save(self) -> dict[str, Any]:
        with self._changed:
            return {
                "firing": [notice.model_dump(mode="json") for notice in self._firing.values()],
                "waiting": [notice.model_dump(mode="json") for notice in self.waiting],
            }

    def restore(self, saved: dict[str, Any]) -> None:
        self._firing = {told.alert.id: told for told in map(Notice.model_validate, saved["firing"])}
        self.waiting = [Notice.model_validate(notice) for notice in saved["waiting"]]

    def _update(self, alert: Alert, now: datetime) -> None:
        is_severe = SEVERITIES.index(alert.severity) >= SEVERITIES.index(self.min_severity)
        wanted = is_severe and not alert.muted_until
        told = self._firing.pop(alert.id, None)
        if not told and not wanted:
            return
        since, labels = (told.since, told.labels) if told else (now, Labels.of(alert))
        notice = Notice(alert=alert, labels=labels, since=since)
        if alert.ended or not wanted:
            self._queue(notice.model_copy(update={"until": now}))
            return
        if alert.severity != labels.severity:
            notice = notice.model_copy(update={"labels": Labels.of(alert)})
            self._queue(notice.model_copy(update={"replaces": labels}))
        elif not told:
            self._queue(notice)
        self._firing[alert.id] = notice

    def _queue(self, notice: Notice) -> None:
        if len(self.waiting) >= MAX_WAITING:
            log.error("%s is %d messages behind: dropping the oldest", self.name, MAX_WAITING)
            del self.waiting[0]
            self.dropped += 1
        self.waiting.append(notice)
        self.revision += 1
        self._changed.notify()

    def _run(self) -> None:
        retry, renewal = FIRST_RETRY_SECONDS, time.monotonic()
        with closing(Endpoint(self.format)) as endpoint:
            while True:
                with self._changed:
                    due = renewal - time.monotonic()
                    self._changed.wait_for(lambda: self.waiting or self._stopping.is_set(), due)
                    head, firing = self.waiting[:1], list(self._firing.values())
                if self._stopping.is_set():
                    return
                if head:
                    problem = self._attempt(endpoint, self.format.body, head[0])
                else:
                    problem = self._attempt(endpoint, self.format.renewal, firing)
                if problem and not problem.refused:
                    asked = min(problem.retry_seconds, LONGEST_ASKED_WAIT_SECONDS)
                    self._stopping.wait(max(retry, asked))
                    retry = min(2 * retry, LAST_RETRY_SECONDS)
                    continue
                retry = FIRST_RETRY_SECONDS
                with self._changed:
                    if not head:
                        renewal = time.monotonic() + RENEW_SECONDS
                    elif self.waiting[0] is head[0]:
                        del self.waiting[0]
                        self.dropped += problem is not None
                        self.revision += 1

    def _attempt(
        self, endpoint: Endpoint, write: Callable[[Any], object], subject: object
    ) -> Refusal | None:
        try:
            body = write(subject)
        except Exception as error:  # A fault in one message must not end the thread.
            log.exception("cannot write a message for %s", self.name)
            problem: Refusal | None = Refusal(f"navtropy raised {type(error).__name__}", True)
        else:
            if body is None:
                return None
            problem = endpoint.post(body)
        if problem:
            self.failures += 1
            since = self.failure.since if self.failure else datetime.now(UTC)
            self.failure = Failure(since, problem.reason)
            if problem.refused:
                log.error("%s refused an alert (%s): giving it up", self.name, problem.reason)
            else:
                log.warning("%s did not take an alert (%s): will retry", self.name, problem.reason)
        else:
            self.failure = None
        return problem


def _key(settings: ReceiverSettings, url: str) -> str:
    """All of PagerDuty's services share one URL, and differ by their key."""
    secret = settings.key.get_secret_value() if settings.key else ""
    return xxhash.xxh3_64_hexdigest((url + secret).encode())
