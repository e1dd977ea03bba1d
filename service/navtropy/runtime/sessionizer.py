"""The second stage: from clicks to transitions. It holds all that belongs to users."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from navtropy.arrays import Floats, Ids, Records
from navtropy.config.counts import CountSettings
from navtropy.counts import retention
from navtropy.counts.pages import PageTable
from navtropy.runtime.messages import OrderedClicks
from navtropy.sessions.profile import Profile
from navtropy.sessions.shard import Shard
from navtropy.sessions.summary import tally_users
from navtropy.state.part import Part, Parts

_PIECE = 1 << 18  # numpy copies indexes to a wider type, so a whole file's go in pieces.


class Sessionizer:
    def __init__(self, pages: PageTable, settings: CountSettings, *, limited: bool) -> None:
        """Transitions are numbered by `pages`. Unless `limited`, no user is ever forgotten."""
        self.pages = pages
        self.shard = Shard(pages, settings, limited=limited)
        self.dropped = Counter[str]()
        self._min_clicks = settings.min_user_clicks

    @property
    def clock(self) -> int:
        return self.shard.users.clock

    def count(self, clicks: OrderedClicks) -> Iterator[Records]:
        """Yields transitions. The batch's pages are renumbered in place."""
        column, views = clicks.rows["page"], np.zeros(len(clicks.pages), np.int64)
        pieces = np.array_split(column, len(column) // max(len(views), _PIECE) + 1)
        if len(column):
            for piece in pieces:
                views += np.bincount(piece, minlength=len(views))
            numbers = retention.admit(self.pages, clicks.pages, views)
            for piece in pieces:
                piece[:] = numbers.take(piece)
        return self.shard.count(clicks.rows, clicks.until)

    def finish(self) -> Iterator[Records]:
        """The input has ended, so all sessions do."""
        return self.shard.users.end_all_sessions()

    def erase(self, user: int) -> Iterator[Records]:
        return self.shard.erase(user)

    def renumber(self, pages: Ids, sites: Ids) -> None:
        self.shard.renumber(pages, sites)

    def profile(self, user: int) -> Profile | None:
        return Profile.of(user, self.shard.users, self.pages)

    def tally(self) -> Floats:
        return tally_users(self.shard.users.records, len(self.pages.site_names), self._min_clicks)

    def totals(self) -> dict[str, int]:
        """Figures that add up across Sessionizers."""
        users = self.shard.users
        return {
            "users": len(users),
            "open": int(users.state["open"]),
            "evicted": self.shard.evicted,
            "cut_short": int(users.state["cut_short"]),
        }

    def save(self) -> Parts:
        return self.shard.save() | {"dropped": Part(meta=dict(self.dropped))}

    def restore(self, parts: Parts) -> None:
        """Call once the pages are restored."""
        self.shard.restore(parts)
        self.dropped = Counter(parts["dropped"].meta)
