"""Alerts on inputs that cannot be reached or deliver nothing. These go by the wall clock."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import BaseModel

from navtropy.alerts.incident import alert_id
from navtropy.alerts.models import Alert
from navtropy.config.alerts import AlertSettings
from navtropy.times import MINUTE, to_datetime

MAX_ENDED = 100


class SourceHealth(NamedTuple):
    reachable: bool
    caught_up: bool
    delivered: bool
    """Whether it gave any data since it was last asked."""


class SourceAlerts(BaseModel):
    """What is saved. Timers are not, so time spent stopped counts against no source."""

    open: dict[str, Alert] = {}
    unreachable: set[str] = set()
    """Those whose alert ends once they can be reached, with or without data."""
    ended: list[Alert] = []


class SourceMonitor:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self.alerts = SourceAlerts()
        self.revision = 0
        self.names: tuple[str, ...] = ()
        self._reached: dict[str, int] = {}
        self._heard: dict[str, int] = {}

    def check(self, now: int, sources: Mapping[str, SourceHealth], explained: bool) -> None:
        """`explained` says that a site's silence has an alert, which a second would only repeat."""
        self.names = tuple(sources)
        for name in self.alerts.open.keys() - sources.keys():
            self._end(name, now)
        for name, (reachable, _, delivered) in sources.items():
            if reachable or name not in self._reached:
                self._reached[name] = now
            if delivered or not reachable or name not in self._heard:
                self._heard[name] = now
            reached, heard = self._reached[name], self._heard[name]
            if name in self.alerts.open:
                if delivered or (reachable and name in self.alerts.unreachable):
                    self._end(name, now)
            elif now - reached >= self._settings.source_unreachable_minutes * MINUTE:
                self.alerts.unreachable.add(name)
                self._open(name, "has been unreachable", reached, now)
            elif now - heard >= self._settings.source_silent_minutes * MINUTE and not explained:
                self._open(name, "has delivered nothing", heard, now)

    def _open(self, name: str, trouble: str, since: int, now: int) -> None:
        self.alerts.open[name] = Alert(
            id=alert_id(name, now),
            site=None,
            source=name,
            kind="silence",
            live=True,
            began=to_datetime(since),
            started=to_datetime(now),
            summary=f"Source {name} {trouble} since {to_datetime(since):%Y-%m-%d %H:%M} UTC",
        )
        self.revision += 1

    def _end(self, name: str, now: int) -> None:
        ended = self.alerts.open.pop(name).model_copy(update={"ended": to_datetime(now)})
        self.alerts.unreachable.discard(name)
        self.alerts.ended = [*self.alerts.ended[1 - MAX_ENDED :], ended]
        self.revision += 1
