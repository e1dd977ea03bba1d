"""Models and groups, refreshed on their own thread from snapshots of the counts."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from navtropy.analysis.site import SiteAnalysis
from navtropy.analysis.snapshot import Snapshot
from navtropy.clicks.batch import OTHER
from navtropy.config.settings import Settings
from navtropy.runtime.results import Status
from navtropy.state.part import Part, Parts

log = logging.getLogger(__name__)

_REST = 9  # Times the length of a round, so that analysis takes a tenth of a core at most.
_WAIT_WHILE_BEHIND = 60.0
_CHEAP_SECONDS = 0.25


@dataclass(frozen=True)
class _Finished:
    analysis: SiteAnalysis
    transitions: int
    seconds: float
    at: float


class AnalysisThread:
    def __init__(
        self,
        settings: Settings,
        status: Callable[[], Status],
        snapshot: Callable[[], Snapshot],
        saved: Part | None = None,
    ) -> None:
        self._settings, self._status, self._snapshot = settings, status, snapshot
        self._done: dict[str, _Finished] = {}
        self._groups: Parts = saved.unbundled() if saved else {}
        self._saved = saved
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name="analysis", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def analyses(self) -> Mapping[str, SiteAnalysis]:
        return {site: done.analysis for site, done in self._done.copy().items()}

    def analysis(self, site: str) -> SiteAnalysis:
        """The latest, after waiting for a new one if there is none or that costs little."""
        done = self._done.get(site)
        if done and not (
            done.seconds < _CHEAP_SECONDS and done.at + 1 < time.monotonic() and self._stale(site)
        ):
            return done.analysis
        with self._lock:
            if (newer := self._done.get(site)) and newer is not done:
                return newer.analysis
            started = time.monotonic()
            return self._analyse(site, self._snapshot(), started)

    def forget(self, site: str) -> None:
        """Drop every copy of a site's users, who may have been counted under `(other)`."""
        with self._lock:
            self._done.pop(site, None)
            self._done.pop(OTHER, None)

    def save(self) -> Part:
        """What keeps the groups' ids stable."""
        saved = self._saved = self._saved or Part.bundle(self._groups.copy())
        return saved

    def _run(self) -> None:
        interval = self._settings.server.analysis_seconds
        last, took = time.monotonic(), 0.0
        while not self._stopping.wait(min(interval, 1)):
            behind = any(source.behind for source in self._status().sources)
            wait = max(interval, _REST * took, _WAIT_WHILE_BEHIND * behind)
            if time.monotonic() >= last + wait:
                started = time.thread_time()
                try:
                    self._round()
                except Exception:
                    if not self._stopping.is_set():
                        log.exception("an analysis round failed; counts and alerts go on")
                last, took = time.monotonic(), time.thread_time() - started

    def _round(self) -> None:
        totals = self._status().totals
        sites = totals.sites
        for gone in self._done.keys() - sites.keys():
            self._done.pop(gone, None)
            self._groups.pop(gone, None)
        if stale := [site for site in sites if site not in totals.negligible and self._stale(site)]:
            with self._lock:
                snapshot = self._snapshot()
                for site in stale:
                    try:
                        if site in snapshot.sites:
                            self._analyse(site, snapshot, time.monotonic())
                    except Exception:
                        log.exception("the analysis of %s failed; all else goes on", site)

    def _stale(self, site: str) -> bool:
        totals, done = self._status().totals, self._done.get(site)
        return not done or done.transitions < totals.by_site[totals.sites[site]]["transitions"]

    def _analyse(self, site: str, snapshot: Snapshot, started: float) -> SiteAnalysis:
        analysis = SiteAnalysis(snapshot.site(site), self._settings, self._groups.get(site))
        analysis.model.summary()
        analysis.groups.summary()
        self._groups[site], self._saved = analysis.groups.memory(), None
        transitions, now = int(analysis.counts.links.data.sum()), time.monotonic()
        self._done[site] = _Finished(analysis, transitions, now - started, now)
        return analysis
