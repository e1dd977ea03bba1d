"""A Sessionizer that feeds an Aggregator directly, as in one process and in file commands."""

from navtropy.analysis.snapshot import Snapshot
from navtropy.clicks.clock.watermark import has_gone_back
from navtropy.clicks.renaming import Renamer
from navtropy.config.settings import Settings
from navtropy.counts.pages import PageTable
from navtropy.runtime.aggregator import Aggregator
from navtropy.runtime.messages import InputReport, OrderedClicks, UserReport
from navtropy.runtime.results import Status
from navtropy.runtime.sessionizer import Sessionizer
from navtropy.sessions.summary import SAMPLED_USERS, sample_users
from navtropy.state.part import Parts, prefixed, under


class Pipeline:
    """The two stages share one page table, so transitions pass between them as they are."""

    def __init__(self, settings: Settings, *, live: bool, quick: bool = False) -> None:
        """A pipeline that is not `live` forgets no user, and analyses all of them."""
        self.pages = PageTable(settings.counts.max_pages, settings.counts.max_sites)
        self.sessionizer = Sessionizer(self.pages, settings, limited=live)
        self.aggregator = Aggregator(self.pages, settings, quick=quick)
        self._live = live
        if live:
            self.aggregator.make_room()

    def count(self, clicks: OrderedClicks) -> None:
        self.aggregator.segments.learn(clicks.segment_names)
        if has_gone_back(self.aggregator.clock, clicks.until):
            self.aggregator.add(self.sessionizer.rewind(clicks.until))
            self.aggregator.rewind(clicks.until)
        self.aggregator.add(self.sessionizer.count(clicks))
        self.aggregator.advance(self.sessionizer.clock)
        if self._live and (numbers := self.aggregator.make_room()):
            self.sessionizer.renumber(*numbers)

    def finish(self) -> None:
        self.aggregator.add(self.sessionizer.finish())

    def erase(self, user: int) -> None:
        self.aggregator.add(self.sessionizer.erase(user))
        if numbers := self.aggregator.erase(user):
            self.sessionizer.renumber(*numbers)

    def rename(self, renamer: Renamer) -> None:
        self.sessionizer.renumber(*self.aggregator.rename(renamer))

    def status(self, reading: InputReport) -> Status:
        users = self.sessionizer
        report = UserReport(
            users.tally(), users.totals(), users.dropped, users.navigation.learned()
        )
        return self.aggregator.status(reading, report)

    def snapshot(self) -> Snapshot:
        users, most = self.sessionizer.shard.users, SAMPLED_USERS if self._live else None
        return self.aggregator.snapshot(*sample_users(users, len(self.pages.site_names), most))

    def save(self) -> Parts:
        return {
            **prefixed("pages", self.pages.save()),
            **prefixed("sessionizer", self.sessionizer.save()),
            **prefixed("aggregator", self.aggregator.save()),
        }

    def restore(self, parts: Parts) -> None:
        self.pages.restore(under("pages", parts))
        self.sessionizer.restore(under("sessionizer", parts))
        self.aggregator.restore(under("aggregator", parts))
        if "aggregator/viewers/0" not in parts:
            everyone, _ = sample_users(self.sessionizer.shard.users, 0, None)
            self.aggregator.recall_viewers(everyone)
