"""The first stage: from live sources to clicks in time order."""

import time
from collections import Counter
from collections.abc import Iterable

import numpy as np

from navtropy.clicks.batch import CLICK, ClickBatch, count_clicks
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.ordering import Ordering
from navtropy.config.settings import Settings
from navtropy.runtime.messages import InputReport, OrderedClicks
from navtropy.runtime.sources import OpenSources, SourceSet
from navtropy.state.part import Part, Parts
from navtropy.times import HOUR, NEVER, SECOND, wall_clock

_LONGEST_TICK = 2.0  # Seconds. A process that was frozen has not been watching its sources.
_SPARE_PAGES = 100_000


class Reader:
    def __init__(self, settings: Settings, key: bytes, opener: OpenSources, saved: Parts) -> None:
        self._pages, self._pages_in_use = PageDictionary(), 0
        self._ordering = Ordering(CLICK, int(settings.server.hold_seconds * SECOND))
        self._dropped, self._released, self._until = Counter[str](), 0, NEVER
        if saved:
            names = [(site, page) for site, page in saved["pages"].meta["names"]]
            self._pages.admit(saved["pages"].arrays["keys"], names)
            self._ordering.restore(saved["held"])
            totals = saved["totals"].meta
            self._dropped.update(totals["dropped"])
            self._released, self._until = totals["released"], totals["until"]
        self.sources = SourceSet(opener, settings.input, key, saved.get("sources"))
        self._stepped_at = time.monotonic()
        self._paused: set[str] = set()
        self._segment_names: dict[int, str] = {}
        self._caught_up = False
        self.busy = False
        """Whether the last step found anything to read."""

    @property
    def idle(self) -> bool:
        """Whether all that the sources have is released."""
        return self._caught_up and not len(self._ordering)

    def step(self, *, read: bool = True) -> OrderedClicks:
        """Read what is ready, and release the clicks that are due."""
        if len(self._pages) > 2 * self._pages_in_use + _SPARE_PAGES:
            self._drop_unused_pages()
        now, sources = time.monotonic(), self.sources
        self.busy = self._hold(sources.read(self._paused if read else sources.progress(now).keys()))
        passed, self._stepped_at = min(now - self._stepped_at, _LONGEST_TICK), now
        progress = sources.progress(now)
        self._caught_up = sources.reachable and not any(p.behind for p in progress.values())
        self._ordering.tick(int(passed * SECOND), caught_up=self._caught_up)
        rows, until = self._ordering.release(progress, wall_clock())
        self._paused = self._ordering.paused(progress)
        self._released, self._until = self._released + count_clicks(rows), max(self._until, until)
        names, self._segment_names = self._segment_names, {}
        return OrderedClicks(rows, self._pages, until, segment_names=names)

    def release_user(self, user: int) -> OrderedClicks:
        """All of one user's clicks that have been accepted, without waiting for their turn."""
        self._hold(self.sources.drain_spool())
        rows = self._ordering.release_user(user)
        self._released += count_clicks(rows)
        return OrderedClicks(rows, self._pages, NEVER)

    def checkpoint(self) -> OrderedClicks:
        """An empty batch that carries the position from which a restart would go on."""
        self._drop_unused_pages()
        totals = {"dropped": dict(self._dropped), "released": self._released, "until": self._until}
        position = {
            "totals": Part(meta=totals),
            "pages": Part({"keys": self._pages.keys}, {"names": self._pages.names.copy()}),
            "held": self._ordering.save(),
            "sources": self.sources.save(),
        }
        return OrderedClicks(np.zeros(0, CLICK), self._pages, NEVER, position)

    def report(self) -> InputReport:
        held = self._ordering.held["time"]
        believed = held[held <= np.median(held) + HOUR] if len(held) else held
        return InputReport(
            sources=self.sources.statuses(),
            dropped=self._dropped,
            released=self._released,
            held=count_clicks(self._ordering.held),
            late=self._ordering.late,
            until=self._until,
            newest=int(believed.max(initial=self._until)),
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
