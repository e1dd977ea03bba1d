"""The first stage: from live sources to clicks in time order."""

from collections import Counter
from collections.abc import Iterable

from navtropy.clicks.batch import ClickBatch
from navtropy.clicks.clock.watermark import Span
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.ordering import Ordering
from navtropy.clicks.renaming import Renamer
from navtropy.config.settings import Settings
from navtropy.runtime.messages import InputReport, OrderedClicks
from navtropy.runtime.naming import renamed
from navtropy.runtime.sources import OpenSources, SourceSet
from navtropy.state.part import Part, Parts
from navtropy.times import MINUTE, NEVER, SECOND, wall_clock

_LONGEST_TICK = 20 * SECOND  # A process that was frozen has not been watching its sources.
_SPARE_PAGES = 100_000


class Reader:
    def __init__(self, settings: Settings, key: bytes, opener: OpenSources, saved: Parts) -> None:
        server = settings.server
        self._pages, self._pages_in_use = PageDictionary(), 0
        self._ordering = Ordering(
            int(server.hold_seconds * SECOND), int(server.max_wait_minutes * MINUTE)
        )
        self._dropped = Counter[str]()
        if saved:
            names = [(site, page) for site, page in saved["pages"].meta["names"]]
            self._pages.admit(saved["pages"].arrays["keys"], names)
            self._ordering.restore(saved["held"])
            self._dropped.update(saved["dropped"].meta)
        self.sources = SourceSet(opener, settings.input, key, saved.get("sources"))
        self._stepped_at = wall_clock()
        self._uptime = 0
        self._paused: set[str] = set()
        self._segment_names: dict[int, str] = {}
        self.busy = False
        """Whether the last step found anything to read."""

    def step(self, *, read: bool = True, peers: Iterable[Span] = ()) -> OrderedClicks:
        """Read what is ready, and release the clicks that are due. `peers` are other Readers'."""
        if len(self._pages) > 2 * self._pages_in_use + _SPARE_PAGES:
            self._drop_unused_pages()
        sources, ordering, now = self.sources, self._ordering, wall_clock()
        passed, self._stepped_at = min(max(now - self._stepped_at, 0), _LONGEST_TICK), now
        self._uptime += passed
        ordering.watermark.tick(passed if sources.any_reachable else 0, now, peers)
        self.busy = self._hold(
            sources.read(self._paused if read else sources.progress(self._uptime).keys())
        )
        progress = sources.progress(self._uptime)
        rows = ordering.release(progress, now)
        self._paused = ordering.paused(progress)
        names, self._segment_names = self._segment_names, {}
        return OrderedClicks(rows, self._pages, ordering.until, segment_names=names)

    def release_user(self, user: int) -> OrderedClicks:
        """All of one user's clicks that have been accepted, without waiting for their turn."""
        self._hold(self.sources.drain_spool())
        return OrderedClicks(self._ordering.release_user(user), self._pages, NEVER)

    def rename(self, renamer: Renamer) -> None:
        """Bring all the clicks that were accepted under other page rules to today's."""
        self._hold(self.sources.drain_spool())
        old, self._pages = self._pages, PageDictionary()
        self._ordering.renumber(self._pages.admit(*renamed(old.names, renamer)))

    def save(self) -> Parts:
        """The position after the last batch. That batch must be in the same checkpoint."""
        self._drop_unused_pages()
        return {
            "dropped": Part(meta=dict(self._dropped)),
            "pages": Part({"keys": self._pages.keys}, {"names": self._pages.names.copy()}),
            "held": self._ordering.save(),
            "sources": self.sources.save(),
        }

    def report(self) -> InputReport:
        ordering = self._ordering
        return InputReport(
            sources=self.sources.statuses(),
            checks=self.sources.reports(),
            dropped=self._dropped,
            released=ordering.released_clicks,
            held=ordering.held_clicks,
            late=ordering.late,
            until=ordering.until,
            span=ordering.watermark.span,
            # An unreachable source is reported as such.
            troubles=[t for t in ordering.watermark.troubles() if self.sources.reaches(t.stream)],
        )

    def close(self) -> None:
        self.sources.close()

    def _hold(self, batches: Iterable[tuple[str, ClickBatch]]) -> bool:
        """Returns whether there were any."""
        some = False
        for stream, batch in batches:
            self._dropped += batch.dropped
            self._segment_names |= batch.segment_names
            self._ordering.add(stream, self._pages.number(batch))
            some = True
        return some

    def _drop_unused_pages(self) -> None:
        self._pages, numbers = self._pages.reduced_to(self._ordering.held["page"])
        self._ordering.renumber(numbers)
        self._pages_in_use = len(self._pages)
