"""Pushing live alerts to every receiver, until each has them."""

import logging
from collections import Counter
from collections.abc import Iterable

from navtropy.alerts.delivery.formats.registry import format_name
from navtropy.alerts.delivery.receiver import Receiver
from navtropy.alerts.models import Alert
from navtropy.config.alerts import AlertSettings
from navtropy.config.receivers import ReceiverSettings
from navtropy.errors import NavtropyError
from navtropy.state.part import Part

log = logging.getLogger(__name__)


class Notifier:
    """One thread calls its methods. Any may read the figures of its `receivers`."""

    def __init__(self, settings: AlertSettings) -> None:
        dashboard = str(settings.dashboard_url) if settings.dashboard_url else None
        self.receivers = [Receiver(*entry, dashboard) for entry in _named(settings).items()]
        self._open: set[str] = set()
        self._ended: set[str] = set()
        self._revision = 0

    @property
    def revision(self) -> int:
        """Changes when there is something new to save."""
        return self._revision + sum(receiver.revision for receiver in self.receivers)

    def start(self) -> None:
        for receiver in self.receivers:
            receiver.start()

    def stop(self) -> None:
        """Waits for requests in flight, so that a `save` after it knows what was delivered."""
        for receiver in self.receivers:
            receiver.stop()
        for receiver in self.receivers:
            receiver.join()

    def offer(self, alerts: Iterable[Alert]) -> None:
        """Take all the alerts that there are. One that has vanished is sent as ended."""
        live = [alert for alert in alerts if alert.live]
        current = {alert.id: alert for alert in live if alert.id not in self._ended}
        for alert in current.values():
            if alert.ended or alert.id not in self._open:
                self._log(alert)
                self._revision += 1
        were_open, self._open = self._open, {alert.id for alert in live if not alert.ended}
        self._ended = {alert.id for alert in live if alert.ended}
        for receiver in self.receivers:
            receiver.update(current, were_open)

    def save(self) -> Part:
        return Part(
            meta={
                "open": sorted(self._open),
                "ended": sorted(self._ended),
                "receivers": {receiver.key: receiver.save() for receiver in self.receivers},
            }
        )

    def restore(self, part: Part) -> None:
        """Call before `start`. A receiver that is new hears of open alerts at the next `offer`."""
        self._open, self._ended = set(part.meta["open"]), set(part.meta["ended"])
        for receiver in self.receivers:
            if saved := part.meta["receivers"].get(receiver.key):
                receiver.restore(saved)

    def _log(self, alert: Alert) -> None:
        level = logging.INFO if alert.severity == "info" else logging.WARNING
        state, place = "ended" if alert.ended else "started", alert.site or alert.source
        log.log(level, "alert %s %s on %r: %r", alert.id, state, place, alert.summary)


def _named(settings: AlertSettings) -> dict[str, ReceiverSettings]:
    entries = [
        *(
            ("alertmanager", ReceiverSettings(url=url, format="alertmanager"))
            for url in settings.alertmanagers
        ),
        *(("webhook", ReceiverSettings(url=url)) for url in settings.webhooks),
        *((format_name(entry), entry) for entry in settings.receivers),
    ]
    numbers, named = Counter[str](), {}
    for kind, entry in entries:
        numbers[kind] += 1
        name = entry.name or f"{kind}-{numbers[kind]}"
        if name in named:
            raise NavtropyError(f"two receivers of alerts are named {name}")
        named[name] = entry
    return named
