"""One step of live ingestion: read, put in order, count."""

import time
from dataclasses import replace

from navtropy.clicks.ordering import Ordering
from navtropy.config.settings import Settings
from navtropy.counts.shard import CLICK
from navtropy.pipeline.pipeline import Pipeline
from navtropy.pipeline.results import Status
from navtropy.service.intake import Intake
from navtropy.state.part import Parts
from navtropy.times import NEVER, SECOND, wall_clock

_LONGEST_TICK = 2.0  # Seconds. A process that was frozen has not been watching its sources.


class Ingestion:
    def __init__(self, intake: Intake, settings: Settings, saved: Parts | None) -> None:
        self.intake = intake
        self.pipeline = Pipeline(settings, live=True)
        self._ordering = Ordering(CLICK, int(settings.server.hold_seconds * SECOND))
        self._paused: set[str] = set()
        self._stepped_at = time.monotonic()
        if saved:
            self.pipeline.restore(saved)
            self._ordering.restore(saved["held"])

    def step(self) -> bool:
        """Returns whether there was anything to read."""
        pipeline, ordering, busy = self.pipeline, self._ordering, False
        for stream, batch in self.intake.read(self._paused):
            ordering.add(stream, pipeline.admit(batch))
            busy = True

        now = time.monotonic()
        passed, self._stepped_at = min(now - self._stepped_at, _LONGEST_TICK), now
        progress = self.intake.progress(now)
        reachable = all(source.reachable for source in self.intake.sources.values())
        caught_up = reachable and not any(place.behind for place in progress.values())
        ordering.tick(int(passed * SECOND), caught_up=caught_up)
        pipeline.count(*ordering.release(progress, wall_clock()))
        self._paused = ordering.paused(progress)

        if pipeline.sites.wants_room(pipeline.shard.users.clock):
            pages = pipeline.make_room(in_use=ordering.held["page"])
            if pages is not None:
                ordering.renumber(pages)
        return busy

    def erase(self, user: int) -> None:
        """The user's held clicks still count for the site."""
        self.pipeline.count(self._ordering.release_user(user), NEVER)
        self.pipeline.erase(user)

    def read_all(self, key: str) -> None:
        """Take in all that one source holds now, without counting it yet."""
        for stream, batch in self.intake.drain(key):
            self._ordering.add(stream, self.pipeline.admit(batch))

    def status(self) -> Status:
        return replace(
            self.pipeline.status(),
            held=len(self._ordering),
            late=self._ordering.late,
            sources=self.intake.statuses(),
        )

    def save(self) -> Parts:
        return self.pipeline.save() | {"held": self._ordering.save(), "intake": self.intake.save()}
