"""What the HTTP server needs of a running service, be it one process or a worker."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from navtropy.alerts.delivery import Notifier
from navtropy.analysis.site import SiteAnalysis
from navtropy.analysis.snapshot import LinkSnapshot
from navtropy.clicks.batch import ClickBatch
from navtropy.clicks.users import user_key
from navtropy.errors import NavtropyError
from navtropy.runtime.commands import Command, EraseUser
from navtropy.runtime.publisher import Publisher
from navtropy.runtime.results import Status
from navtropy.runtime.sources import UNUSABLE
from navtropy.sessions.profile import Profile

STUCK_SECONDS = 120


@dataclass(frozen=True)
class Receipt:
    clicks: int
    dropped: dict[str, int]
    duplicate: bool
    """The idempotency key was known, so nothing was counted again."""

    @property
    def refused(self) -> bool:
        """Not one record could be understood."""
        return not self.clicks and self.dropped.keys() <= UNUSABLE


@dataclass(frozen=True)
class Share:
    """A worker's part in its group."""

    partitions: int
    owns_sites: bool
    connected: bool


class Service(ABC):
    """The `Results` of live input. Any thread may call."""

    takes_events = False

    @property
    @abstractmethod
    def publisher(self) -> Publisher: ...

    @property
    @abstractmethod
    def key(self) -> bytes:
        """The key under which user ids are hashed."""

    @abstractmethod
    def run(self) -> None:
        """Ingest until `stop` is called, and then save."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def healthy(self) -> bool: ...

    def obstacles(self) -> list[str]:
        """Why it is not ready, though it has started. A single process always is."""
        return []

    @abstractmethod
    def find_user(self, user: int) -> Profile | None: ...

    @abstractmethod
    def execute(self, command: Command) -> None:
        """Returns once the change would survive a crash."""

    def submit(self, lines: bytes, idempotency_key: str | None) -> Receipt:
        """Returns once the events would survive a crash."""
        raise NavtropyError("this service takes no events by HTTP")

    def submit_reports(self, batch: ClickBatch) -> None:
        """The same for the page views that browsers have reported."""
        raise NavtropyError("this service takes no reports from browsers")

    @property
    def share(self) -> Share | None:
        """None for a single process."""
        return None

    @property
    def notifier(self) -> Notifier:
        return self.publisher.notifier

    def status(self) -> Status:
        return self.publisher.status()

    def links(self) -> LinkSnapshot:
        return self.publisher.links()

    def analysis(self, site: str) -> SiteAnalysis:
        return self.publisher.analysis.analysis(site)

    def analyses(self) -> Mapping[str, SiteAnalysis]:
        return self.publisher.analysis.analyses()

    def profile(self, site: str, user: str) -> Profile | None:
        return self.find_user(user_key(self.key, site, user))

    def erase(self, site: str, user: str) -> None:
        """Returns once neither memory nor saved state holds the user."""
        self.execute(EraseUser(site=site, user=user_key(self.key, site, user)))
