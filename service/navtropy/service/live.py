"""What the HTTP server needs of a running service, beyond its results."""

from dataclasses import dataclass
from typing import Protocol

from navtropy.alerts.delivery import Notifier
from navtropy.clicks.drops import FAULTS
from navtropy.pipeline.results import Results
from navtropy.sessions.profile import Profile


@dataclass(frozen=True)
class Receipt:
    clicks: int
    dropped: dict[str, int]
    duplicate: bool
    """The idempotency key was known, so nothing was counted again."""

    @property
    def refused(self) -> bool:
        """Not one record could be understood."""
        return not self.clicks and self.dropped.keys() <= FAULTS


@dataclass(frozen=True)
class Share:
    """A worker's part in its group."""

    partitions: int
    owns_sites: bool
    connected: bool


class Live(Results, Protocol):
    takes_events: bool

    @property
    def notifier(self) -> Notifier: ...

    @property
    def share(self) -> Share | None:
        """None for a single process."""

    def run(self) -> None:
        """Ingest until `stop` is called, and then save."""

    def stop(self) -> None: ...

    def healthy(self) -> bool: ...

    def profile(self, site: str, user: str) -> Profile | None: ...

    def erase(self, site: str, user: str) -> None:
        """Returns once neither memory nor saved state holds the user."""

    def submit(self, lines: bytes, idempotency_key: str | None) -> Receipt:
        """Returns once the events would survive a crash."""
