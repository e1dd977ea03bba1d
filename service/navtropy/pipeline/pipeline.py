"""One shard feeding the sites, with the pages that they share."""

from collections import Counter

from navtropy.analysis.snapshot import LinkSnapshot, Snapshot
from navtropy.analysis.totals import Totals
from navtropy.arrays import Ids, Records
from navtropy.clicks.batch import ClickBatch
from navtropy.config.settings import Settings
from navtropy.counts.pages import PageTable
from navtropy.pipeline.results import Status
from navtropy.pipeline.sites import Sites
from navtropy.sessions.profile import Profile
from navtropy.sessions.shard import Shard, numbered
from navtropy.sessions.summary import sample_users, tally_users
from navtropy.state.part import Part, Parts
from navtropy.times import NEVER

SAMPLED_USERS = 50_000


class Pipeline:
    def __init__(self, settings: Settings, *, live: bool, quick: bool = False) -> None:
        """A pipeline that is not `live` forgets no user, and analyses all of them."""
        self.settings = settings
        self.pages = PageTable(settings.counts.max_pages, settings.counts.max_sites)
        self.shard = Shard(self.pages, settings.counts, limited=live)
        self.sites = Sites(self.pages, settings, quick=quick)
        self.dropped = Counter[str]()
        self.first_click: int | None = None
        self._live = live

    def admit(self, batch: ClickBatch) -> Records:
        """The batch's clicks, to be put in order and then counted."""
        self.dropped += batch.dropped
        return numbered(batch, self.pages)

    def count(self, clicks: Records, until: int) -> None:
        """Count clicks that are in time order, and let the clock run on to `until`."""
        if self.first_click is None and len(clicks):
            self.first_click = int(clicks[0]["time"])
        self.sites.add(self.shard.count(clicks, until))
        self.sites.advance(self.shard.users.clock)

    def make_room(self, in_use: Ids) -> Ids | None:
        """Fold cold pages if need be, and return the new number of each old page."""
        renumbering = self.sites.make_room(self.shard.users.clock, in_use)
        if renumbering is None:
            return None
        self.shard.renumber(renumbering.pages, renumbering.sites)
        return renumbering.pages

    def erase(self, user: int) -> None:
        self.sites.add(self.shard.erase(user))

    def profile(self, user: int) -> Profile | None:
        return Profile.of(user, self.shard.users, self.pages)

    def status(self) -> Status:
        users, sites = self.shard.users, self.sites
        fewest = self.settings.counts.min_user_clicks
        tally = tally_users(users.records, len(self.pages.site_names), fewest)
        return Status(
            totals=Totals.of(self.pages, sites.links, tally),
            watch=sites.watch.view() if sites.watch else None,
            dropped=dict(sorted(self.dropped.items())),
            first_click=self.first_click,
            clock=None if users.clock == NEVER else users.clock,
            tables=sites.sizes() | {"users": len(users), "open_sessions": int(users.state["open"])},
            users_evicted=self.shard.evicted,
            sessions_cut_short=int(users.state["cut_short"]),
        )

    def links(self) -> LinkSnapshot:
        return LinkSnapshot(self.pages, self.sites.links)

    def snapshot(self) -> Snapshot:
        most = SAMPLED_USERS if self._live else None
        users = sample_users(self.shard.users, len(self.pages.site_names), most)
        return Snapshot(self.pages, self.sites.links, self.sites.histories, *users)

    def save(self) -> Parts:
        own = Part(meta={"dropped": dict(self.dropped), "first_click": self.first_click})
        return {"input": own, "pages": self.pages.save()} | self.shard.save() | self.sites.save()

    def restore(self, parts: Parts) -> None:
        self.dropped = Counter(parts["input"].meta["dropped"])
        self.first_click = parts["input"].meta["first_click"]
        self.pages.restore(parts["pages"])
        self.shard.restore(parts)
        self.sites.restore(parts)
