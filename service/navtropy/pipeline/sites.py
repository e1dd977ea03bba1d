"""All that belongs to sites: the tables that fold the stream of transitions."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from navtropy.arrays import Ids, Records
from navtropy.config.settings import Settings
from navtropy.counts.histories import HistoryTable
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable, Renumbering
from navtropy.counts.retention import pages_to_keep
from navtropy.state.part import Parts, prefixed, under
from navtropy.times import HOUR, NEVER

if TYPE_CHECKING:
    from navtropy.alerts.watch import Watch


class Sites:
    def __init__(self, pages: PageTable, settings: Settings, *, quick: bool = False) -> None:
        """`quick` keeps link counts only."""
        self.pages = pages
        self.links = LinkTable(pages)
        self.histories = HistoryTable(settings.model.order, settings.counts.max_histories)
        self.watch: Watch | None = None
        self._max_links = settings.counts.max_links
        self._folded_at = NEVER
        if not quick:
            from navtropy.alerts import watch

            self.watch = watch.Watch(settings.alerts, pages, self.links)

    def add(self, batches: Iterable[Records]) -> None:
        for transitions in batches:
            links = self.links.add(transitions)
            if self.watch:
                self.histories.add(transitions)
                self.watch.add(transitions, links)

    def advance(self, clock: int) -> None:
        if self.watch and clock > NEVER:
            self.watch.advance(clock)

    def sizes(self) -> dict[str, int]:
        return {
            "sites": len(self.pages.site_names),
            "pages": self.pages.page_limit - self.pages.room,
            "links": len(self.links),
            "histories": len(self.histories),
        }

    def wants_room(self, clock: int) -> bool:
        return clock > self._folded_at + HOUR or len(self.links) > self._max_links

    def make_room(self, clock: int, in_use: Ids) -> Renumbering | None:
        """Fold cold pages and sites into `(other)`, if a limit has been reached."""
        self._folded_at = clock
        wanted = pages_to_keep(self.pages, self.links, self._max_links, clock, in_use)
        if wanted is None:
            return None
        pages, sites = self.pages.keep(wanted)
        renumbering = Renumbering(pages, sites, self.links.renumber(pages))
        self.histories.renumber(pages)
        if self.watch:
            self.watch.renumber(renumbering)
        return renumbering

    def save(self) -> Parts:
        parts = {"links": self.links.save(), "histories": self.histories.save()}
        return parts | (prefixed("watch", self.watch.save()) if self.watch else {})

    def restore(self, parts: Parts) -> None:
        """Call once the pages are restored."""
        self.links.restore(parts["links"])
        self.histories.restore(parts["histories"])
        if self.watch:
            self.watch.restore(under("watch", parts))
