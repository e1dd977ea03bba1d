"""The service as a single process: one thread ingests, and others ask it for what they need."""

import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from navtropy.alerts.delivery import Notifier
from navtropy.analysis.site import SiteAnalysis
from navtropy.analysis.snapshot import LinkSnapshot
from navtropy.clicks.reader import ClickReader
from navtropy.clicks.users import user_key
from navtropy.config.settings import Settings
from navtropy.pipeline.results import Status
from navtropy.service.analyst import Analyst
from navtropy.service.checkpoints import Checkpoints
from navtropy.service.errands import Errands
from navtropy.service.identity import hash_key, new_identity
from navtropy.service.ingestion import Ingestion
from navtropy.service.intake import Intake
from navtropy.service.live import Receipt
from navtropy.sessions.profile import Profile
from navtropy.sources.lines import chunks_of
from navtropy.sources.open import open_sources
from navtropy.sources.spool import Spool
from navtropy.state.folder import FolderStore
from navtropy.state.part import Parts
from navtropy.times import wall_clock

_IDLE_SECONDS = 0.1
_PUBLISH_SECONDS = 0.2
_STUCK_SECONDS = 120
_MOST_UNSAVED_USERS = 150_000  # Gathering more than these would make the pause too long.


class Service:
    share = None

    def __init__(self, settings: Settings) -> None:
        """Restores the saved state and opens the sources."""
        self._settings, server = settings, settings.server
        with contextlib.ExitStack() as opened:
            self._store = opened.enter_context(contextlib.closing(FolderStore(server.state)))
            saved = self._store.load() or {}
            self._identity = saved.get("identity") or new_identity(settings.input)
            self._key = hash_key(self._identity, settings.input)

            self._positions = saved["intake"].meta["positions"] if saved else {}
            sources = open_sources(
                server.sources, positions=self._positions, state=server.state, kafka=settings.kafka
            )
            intake = Intake(sources, settings.input, self._key, saved.get("intake"))
            opened.callback(intake.close)
            self._spool = next((s for s in sources.values() if isinstance(s, Spool)), None)
            self.takes_events = self._spool is not None

            self._ingestion = Ingestion(intake, settings, saved)
            self._pipeline = self._ingestion.pipeline
            assert self._pipeline.sites.watch
            self._watch = self._pipeline.sites.watch
            self.notifier = Notifier(settings.alerts)
            if saved:
                self.notifier.restore(saved["courier"])
            self._errands = Errands()
            self._analyst = Analyst(
                settings,
                self.status,
                lambda: self._errands.ask(self._pipeline.snapshot),
                saved.get("groups"),
            )

            self._checkpoints = Checkpoints(self._store, self._gather, server.checkpoint_seconds)
            opened.callback(self._checkpoints.close)
            # The key must be safe before any event is acknowledged under it.
            self._checkpoints.save_now()
            self._publish()
            self._stopping = False
            self._opened = opened.pop_all()

    def run(self) -> None:
        with self._opened as opened:
            opened.callback(self._errands.close)
            for helper in (self.notifier, self._analyst):
                helper.start()
                opened.callback(helper.stop)
            while not self._stopping:
                busy = self._ingestion.step()
                urgent = (
                    self._revisions() != self._saved_revisions
                    or self._pipeline.shard.users.state["unsaved"] > _MOST_UNSAVED_USERS
                )
                if self._checkpoints.ready(urgent=bool(urgent)):
                    self._checkpoints.begin()
                if time.monotonic() >= self._publish_at:
                    self._watch.sources(wall_clock(), self._ingestion.intake.health())
                    self._publish()
                self._errands.run(wait=0 if busy else _IDLE_SECONDS)
            self.notifier.stop()  # First, so that what it has delivered is saved as such.
            self._checkpoints.save_now()

    def stop(self) -> None:
        self._stopping = True
        self._errands.wake()

    def healthy(self) -> bool:
        return time.monotonic() < self._publish_at + _STUCK_SECONDS

    def status(self) -> Status:
        return self._status

    def links(self) -> LinkSnapshot:
        return self._errands.ask(self._pipeline.links)

    def analysis(self, site: str) -> SiteAnalysis:
        return self._analyst.analysis(site)

    def analyses(self) -> Mapping[str, SiteAnalysis]:
        return self._analyst.analyses()

    def profile(self, site: str, user: str) -> Profile | None:
        key = user_key(self._key, site, user)
        return self._errands.ask(lambda: self._pipeline.profile(key))

    def erase(self, site: str, user: str) -> None:
        self._errands.ask(lambda: self._erase(user_key(self._key, site, user)))
        self._analyst.forget(site)

    def submit(self, lines: bytes, idempotency_key: str | None) -> Receipt:
        """Events are parsed before they are spooled, so no plain id or raw URL reaches the disk."""
        assert self._spool
        chunk = chunks_of(lines)
        # The sender is told what was dropped, so nothing is logged.
        batch = ClickReader(self._settings.input, self._key, name="http").examine(chunk.data).batch
        batch.dropped.update(chunk.dropped)
        receipt = Receipt(len(batch.times), dict(batch.dropped), duplicate=False)
        # A refused body leaves its key free for the mended one.
        key = None if receipt.refused else idempotency_key
        return replace(receipt, duplicate=not self._spool.append(batch.to_part().to_bytes(), key))

    def _erase(self, user: int) -> None:
        if self._spool:
            self._spool.seal()
            self._ingestion.read_all("http")
        self._ingestion.erase(user)
        # Two checkpoints are kept, and the spool with them.
        self._checkpoints.save_now()
        self._checkpoints.save_now()
        self._publish()

    def _publish(self) -> None:
        started = time.thread_time()
        self._status = replace(self._ingestion.status(), checkpoint=self._checkpoints.status)
        rest = max(_PUBLISH_SECONDS, 40 * (time.thread_time() - started))
        self._publish_at = time.monotonic() + rest

    def _revisions(self) -> tuple[int, int]:
        return self._watch.revision, self.notifier.revision

    def _gather(self) -> tuple[Parts, Callable[[], None]]:
        self._saved_revisions = self._revisions()
        parts = self._ingestion.save()
        parts |= {
            "identity": self._identity,
            "courier": self.notifier.save(),
            "groups": self._analyst.save(),
        }
        positions, alerts = parts["intake"].meta["positions"], self._watch.view().alerts

        def on_safe() -> None:
            # Nothing leaves the process until a restart could no longer take it back.
            self.notifier.offer(alerts)
            self._ingestion.intake.saved(positions, self._positions)
            self._positions = positions

        return parts, on_safe
