"""Pushing live alerts to Alertmanagers and webhooks, in order, until each has them."""

import logging
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

import httpx
import xxhash

from navtropy.alerts.messages import Notice, for_alertmanager, for_webhook
from navtropy.alerts.models import Alert
from navtropy.config.alerts import AlertSettings
from navtropy.state.part import Part

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
RENEW_SECONDS = 60
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 1.0, 60.0
MAX_WAITING = 1000
REFUSALS = {400, 413, 422}
"""Answers that blame the message, which would otherwise block all those behind it for ever."""


@dataclass
class Receiver:
    name: str
    """Such as `webhook-1`. Logs and metrics use it, because a URL is often a secret."""
    url: str = field(repr=False)
    is_alertmanager: bool
    waiting: list[Notice] = field(default_factory=list)
    failures: int = 0

    @property
    def key(self) -> str:
        return xxhash.xxh3_64_hexdigest(self.url.encode())


class Notifier:
    """Each receiver has a thread, so that one that hangs delays no other."""

    def __init__(self, settings: AlertSettings) -> None:
        self.receivers = [
            Receiver(f"alertmanager-{number}", _alerts_endpoint(str(url.get_secret_value())), True)
            for number, url in enumerate(settings.alertmanagers, 1)
        ] + [
            Receiver(f"webhook-{number}", str(url.get_secret_value()), False)
            for number, url in enumerate(settings.webhooks, 1)
        ]
        self.revision = 0
        """Changes when there is something new to save."""
        self._dashboard = str(settings.dashboard_url) if settings.dashboard_url else None
        self._firing: dict[str, Notice] = {}
        self._resolved: set[str] = set()
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._serve, args=(receiver,), name=receiver.name, daemon=True)
            for receiver in self.receivers
        ]

    def start(self) -> None:
        # httpx logs each request's URL.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Waits for requests in flight, so that a `save` after it knows what was delivered."""
        with self._changed:
            self._stopping.set()
            self._changed.notify_all()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(TIMEOUT_SECONDS)

    def offer(self, alerts: Iterable[Alert]) -> None:
        """Take all alerts as of a committed checkpoint, so that a crash takes none back."""
        live = [alert for alert in alerts if alert.live]
        with self._changed:
            self._resolved &= {alert.id for alert in live}
            for alert in live:
                if alert.id in self._resolved:
                    continue
                earlier = self._firing.pop(alert.id, None)
                notice = Notice(alert=alert, since=earlier.since if earlier else datetime.now(UTC))
                if alert.ended:
                    self._resolved.add(alert.id)
                else:
                    self._firing[alert.id] = notice
                if alert.ended or not earlier:
                    self._post(notice)

    def save(self) -> Part:
        def dump(notices: Iterable[Notice]) -> list[object]:
            return [notice.model_dump(mode="json") for notice in notices]

        with self._changed:
            return Part(
                meta={
                    "firing": dump(self._firing.values()),
                    "resolved": sorted(self._resolved),
                    "waiting": {
                        receiver.key: dump(receiver.waiting) for receiver in self.receivers
                    },
                }
            )

    def restore(self, part: Part) -> None:
        """Call before `start`. A receiver that is new gets the alerts that are firing."""
        firing = [Notice.model_validate(notice) for notice in part.meta["firing"]]
        self._firing = {notice.alert.id: notice for notice in firing}
        self._resolved = set(part.meta["resolved"])
        for receiver in self.receivers:
            waiting = part.meta["waiting"].get(receiver.key, firing)
            receiver.waiting = [Notice.model_validate(notice) for notice in waiting]

    def _post(self, notice: Notice) -> None:
        alert = notice.alert
        state = "ended" if alert.ended else "started"
        log.warning(
            "alert %s %s on %r: %r", alert.id, state, alert.site or alert.source, alert.summary
        )
        for receiver in self.receivers:
            if len(receiver.waiting) >= MAX_WAITING:
                log.error(
                    "%s is %d messages behind: dropping the oldest", receiver.name, MAX_WAITING
                )
                del receiver.waiting[0]
            receiver.waiting.append(notice)
        self.revision += 1
        self._changed.notify_all()

    def _serve(self, receiver: Receiver) -> None:
        retry, renewal = FIRST_RETRY_SECONDS, time.monotonic()
        with httpx.Client(timeout=TIMEOUT_SECONDS, follow_redirects=False) as client:
            while not self._stopping.is_set():
                with self._changed:
                    due = renewal - time.monotonic()
                    self._changed.wait_for(lambda: receiver.waiting or self._stopping.is_set(), due)
                    head, firing = receiver.waiting[:1], list(self._firing.values())
                notices = head or (firing if receiver.is_alertmanager else [])
                if self._stopping.is_set():
                    return
                if notices and not self._send(client, receiver, notices):
                    self._stopping.wait(retry)
                    retry = min(2 * retry, LAST_RETRY_SECONDS)
                    continue
                retry = FIRST_RETRY_SECONDS
                with self._changed:
                    if not head:
                        renewal = time.monotonic() + RENEW_SECONDS
                    elif receiver.waiting[0] is head[0]:
                        del receiver.waiting[0]
                        self.revision += 1

    def _send(self, client: httpx.Client, receiver: Receiver, notices: list[Notice]) -> bool:
        """Whether the message is done with."""
        body: object = for_webhook(notices[0], self._dashboard)
        if receiver.is_alertmanager:
            body = [for_alertmanager(notice, self._dashboard) for notice in notices]
        try:
            with client.stream("POST", receiver.url, json=body) as response:
                if response.is_success:
                    return True
                problem, refused = (
                    f"status {response.status_code}",
                    response.status_code in REFUSALS,
                )
        except httpx.HTTPError as error:
            # Its text may hold the URL.
            problem, refused = type(error).__name__, False
        receiver.failures += 1
        outcome = "giving it up" if refused else "will try again"
        log.warning("%s did not take an alert (%s): %s", receiver.name, problem, outcome)
        return refused


def _alerts_endpoint(base: str) -> str:
    return base.rstrip("/").removesuffix("/api/v2/alerts") + "/api/v2/alerts"
