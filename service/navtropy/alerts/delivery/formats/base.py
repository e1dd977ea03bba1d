"""What the formats share."""

from abc import ABC, abstractmethod
from typing import ClassVar
from urllib.parse import urlencode

import httpx

from navtropy.alerts.delivery.notice import Notice
from navtropy.config.receivers import ReceiverSettings


class Format(ABC):
    known_urls: ClassVar[str | None] = None
    """A pattern for the start of `host/path`, for URLs that need no `format` setting."""

    def __init__(self, settings: ReceiverSettings, dashboard: str | None) -> None:
        self.url = httpx.URL(str(settings.url.get_secret_value()))
        self._dashboard = dashboard

    @abstractmethod
    def body(self, notice: Notice) -> object:
        """The JSON to post."""

    def renewal(self, firing: list[Notice]) -> object | None:
        """The JSON to post each minute, for a receiver that forgets what it is not reminded of."""
        return None

    def status(self, status: int, answer: str) -> int:
        """What the receiver means, for one that hides a failure under a status of success."""
        return status

    def link(self, notice: Notice) -> str | None:
        alert = notice.alert
        if self._dashboard and alert.site:
            return f"{self._dashboard}#/alerts?{urlencode({'site': alert.site, 'id': alert.id})}"
        return self._dashboard
