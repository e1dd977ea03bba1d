"""One step of live ingestion: read, put in order, count."""

from dataclasses import replace

from navtropy.clicks.ordering import Ordering
from navtropy.config.settings import Settings
from navtropy.pipeline.pipeline import Pipeline
from navtropy.pipeline.results import Status
from navtropy.service.intake import Intake
from navtropy.service.pacing import Pacing
from navtropy.sessions.shard import CLICK
from navtropy.state.part import Parts
from navtropy.times import NEVER, SECOND


class Ingestion:
    def __init__(self, intake: Intake, settings: Settings, saved: Parts | None) -> None:
        self.intake = intake
        self.pipeline = Pipeline(settings, live=True)
        self._ordering = Ordering(CLICK, int(settings.server.hold_seconds * SECOND))
        self._pacing = Pacing(intake, self._ordering)
        if saved:
            self.pipeline.restore(saved)
            self._ordering.restore(saved["held"])

    def step(self) -> bool:
        """Returns whether there was anything to read."""
        pipeline, ordering, busy = self.pipeline, self._ordering, False
        for stream, batch in self.intake.read(self._pacing.paused):
            ordering.add(stream, pipeline.admit(batch))
            busy = True
        pipeline.count(*self._pacing.release())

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
