"""The service as one process: all three stages are one task, saved in a folder."""

import time
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial

from navtropy.analysis.snapshot import Snapshot
from navtropy.clicks.batch import ClickBatch
from navtropy.clicks.reader import ClickReader
from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.runtime.commands import Command, EraseUser
from navtropy.runtime.commit_loop import Checkpoint, CommitLoop
from navtropy.runtime.messages import InputReport
from navtropy.runtime.naming import Naming
from navtropy.runtime.pipeline import Pipeline
from navtropy.runtime.publisher import Publisher
from navtropy.runtime.read_ahead import Delivery, ReadAhead
from navtropy.runtime.reader import Reader
from navtropy.runtime.results import CheckpointStatus, Status
from navtropy.runtime.service import STUCK_SECONDS, Receipt, Service
from navtropy.runtime.sources import OpenSources
from navtropy.runtime.store.folder import FolderStore
from navtropy.runtime.store.format import dump_message
from navtropy.runtime.store.identity import hash_key, new_identity
from navtropy.sessions.profile import Profile
from navtropy.sources.idempotency import NO_KEY, request_key
from navtropy.sources.lines import chunks_of
from navtropy.sources.open import BEACON, HTTP, open_sources
from navtropy.state.part import Parts, prefixed, under

_MOST_UNSAVED_USERS = 150_000  # Gathering more than these would make the pause too long.


class LocalTask:
    def __init__(self, settings: Settings, opener: OpenSources, saved: Parts) -> None:
        self._identity = saved.get("identity") or new_identity(settings.input)
        self.key = hash_key(self._identity, settings.input)
        self.pipeline = Pipeline(settings, live=True)
        if saved:
            self.pipeline.restore(saved)
        self.reader = Reader(settings, self.key, opener, under("reader", saved))
        self._naming = Naming(settings.input, self._identity.meta["input"])
        if saved and (renamer := self._naming.renamer(saved.get("naming"))):
            self.pipeline.rename(renamer)
            self.reader.rename(renamer)
        self._read_ahead, self._reading = ReadAhead(self.reader), self.reader.report()
        self.publisher = Publisher(self.pipeline.aggregator, self, settings, saved)

    @property
    def urgent(self) -> bool:
        unsaved = int(self.pipeline.sessionizer.shard.users.state["unsaved"])
        return self.publisher.urgent or unsaved > _MOST_UNSAVED_USERS

    def step(self, saving: CheckpointStatus) -> None:
        self.publisher.step(saving, busy=self.count_next())

    def count_next(self) -> bool:
        """Returns whether there may be more to read at once."""
        return self._count(self._read_ahead.next())

    def apply(self, command: Command) -> None:
        if isinstance(command, EraseUser):
            self._count(self._read_ahead.drain())
            self.pipeline.count(self.reader.release_user(command.user))
            self._reading = self.reader.report()
            self.pipeline.erase(command.user)
        else:
            command.apply(self.pipeline.aggregator)

    def checkpoint(self) -> Checkpoint:
        self._count(self._read_ahead.drain())
        position = self.reader.save()
        on_safe = partial(self.reader.sources.saved, position["sources"])
        published, deliver = self.publisher.checkpoint()
        parts = prefixed("reader", position) | self.pipeline.save() | published
        parts |= {"identity": self._identity, "naming": self._naming.to_part()}
        return Checkpoint(parts, on_safe, deliver)

    def reading(self) -> InputReport:
        return self._reading

    def status(self, reading: InputReport) -> Status:
        return self.pipeline.status(reading)

    def snapshot(self) -> Snapshot:
        return self.pipeline.snapshot()

    def close(self) -> None:
        self._read_ahead.close()
        self.reader.close()

    def _count(self, delivery: Delivery | None) -> bool:
        if delivery:
            self.pipeline.count(delivery.clicks)
            self._reading = delivery.reading
        return bool(delivery and delivery.more)


class SingleProcess(Service):
    def __init__(self, settings: Settings) -> None:
        """Restores the saved state and opens the sources."""
        self._settings, server = settings, settings.server
        opener = partial(open_sources, server.sources, state=server.state, kafka=settings.kafka)
        with ExitStack() as opened:
            store = opened.enter_context(closing(FolderStore(server.state)))
            saved = store.load() or {}
            self._task = opened.enter_context(closing(LocalTask(settings, opener, saved)))
            self._loop = opened.enter_context(
                closing(CommitLoop(self._task, store, server.checkpoint_seconds))
            )
            # A new key must be safe before any event is acknowledged under it. With a saved one,
            # a full disk is no reason not to start.
            with suppress(NavtropyError) if saved else nullcontext():
                self._loop.commit_now()
            self.publisher.publish(self._loop.status)
            self.takes_events = HTTP in self._task.reader.sources.spools
            self._stopping = False
            self._opened = opened.pop_all()

    @property
    def publisher(self) -> Publisher:
        return self._task.publisher

    @property
    def key(self) -> bytes:
        return self._task.key

    def run(self) -> None:
        with self._opened:
            with ExitStack() as threads:
                self.publisher.start(threads)
                self._loop.run(lambda: not self._stopping)
            # After the notifier has stopped, so that what it has delivered is saved as such.
            self._loop.commit_now()

    def stop(self) -> None:
        self._stopping = True
        self.publisher.requests.wake()

    def healthy(self) -> bool:
        return time.monotonic() < self.publisher.due + STUCK_SECONDS

    def find_user(self, user: int) -> Profile | None:
        return self.publisher.requests.ask(lambda: self._task.pipeline.sessionizer.profile(user))

    def execute(self, command: Command) -> None:
        def apply_and_save() -> None:
            self._task.apply(command)
            self._loop.commit_now()
            if isinstance(command, EraseUser):
                self._loop.commit_now()  # Two checkpoints are kept, and the spool with them.
            self.publisher.publish(self._loop.status)

        self.publisher.requests.ask(apply_and_save)
        if isinstance(command, EraseUser):
            self.publisher.analysis.forget(command.site)

    def submit(self, lines: bytes, idempotency_key: str | None) -> Receipt:
        """Events are parsed before they are spooled, so no plain id or raw URL reaches the disk."""
        spool, chunk = self._task.reader.sources.spools[HTTP], chunks_of(lines)
        # The sender is told what was dropped, so nothing is logged.
        batch = ClickReader(self._settings.input, self.key, name="http").examine(chunk.data).batch
        batch.dropped.update(chunk.dropped)
        receipt = Receipt(len(batch.times), dict(batch.dropped), duplicate=False)
        # A refused body leaves its key free for the mended one.
        key = NO_KEY
        if idempotency_key and not receipt.refused:
            key = request_key(idempotency_key, lines, self.key)
        return replace(receipt, duplicate=not spool.append(dump_message(batch.to_part()), key))

    def submit_reports(self, batch: ClickBatch) -> None:
        self._task.reader.sources.spools[BEACON].append(dump_message(batch.to_part()))
