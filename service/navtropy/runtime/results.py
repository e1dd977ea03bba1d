"""What the outputs read, whether it comes from files or from the running service."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from pydantic import BaseModel

from navtropy.analysis.snapshot import LinkSnapshot
from navtropy.analysis.totals import Totals
from navtropy.counts.failures import FailureView
from navtropy.sessions.navigation.findings import LearnedPath

if TYPE_CHECKING:
    from navtropy.alerts.annotations import AnnotationView
    from navtropy.alerts.view import AlertView
    from navtropy.analysis.site import SiteAnalysis
    from navtropy.gate.sides import RecentSteps


class SourceStatus(BaseModel):
    name: str
    reachable: bool
    behind: bool
    lag: int
    lag_unit: str


class CheckpointStatus(BaseModel):
    saved_at: float | None = None
    """Epoch seconds."""
    pause_seconds: float = 0
    bytes: int = 0
    failures: int = 0
    fell_back: bool = False
    error: str | None = None
    """Why the latest checkpoint failed, if it did."""


@dataclass(frozen=True)
class Status:
    """The figures that are current as of the latest click."""

    totals: Totals
    alert_view: AlertView | None
    dropped: dict[str, int]
    first_click: int | None
    clock: int | None
    tables: dict[str, int]
    annotations: AnnotationView
    steps: RecentSteps
    users_evicted: int
    sessions_cut_short: int
    learned: list[LearnedPath] = field(default_factory=list)
    """The paths that have turned out to be no pages."""
    taken_back: int = 0
    """Clicks that were counted at first, and are now among the drops."""
    restored: dict[str, int] = field(default_factory=dict)
    """By reason, the records that were drops at first, and are now among the clicks."""
    failures: FailureView | None = None
    held: int = 0
    late: int = 0
    sources: list[SourceStatus] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What keeps navtropy from alerting now, as sentences."""
    checkpoint: CheckpointStatus | None = None
    """None when reading files."""

    @property
    def clicks(self) -> int:
        return int(self.totals.by_site["clicks"].sum())

    @property
    def lines(self) -> int:
        return self.clicks + self.held + sum(self.dropped.values())


class Results(Protocol):
    """Any thread may call."""

    def status(self) -> Status: ...

    def links(self) -> LinkSnapshot:
        """Link counts as they are now."""

    def analysis(self, site: str) -> SiteAnalysis:
        """The latest analysis of a site that `status` lists."""

    def analyses(self) -> Mapping[str, SiteAnalysis]:
        """Those that are ready."""
