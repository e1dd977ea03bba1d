"""The second stage: from clicks to transitions. It holds all that belongs to users."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from navtropy.analysis.recorder import SessionRecorder
from navtropy.arrays import Floats, Ids, Records
from navtropy.clicks.batch import NamedRows
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.drops import Drop
from navtropy.config.settings import Settings
from navtropy.counts import retention
from navtropy.counts.failures import FailureBatch
from navtropy.counts.pages import PageTable
from navtropy.native.index import ABSENT
from navtropy.runtime.messages import OrderedClicks
from navtropy.sessions import stretches
from navtropy.sessions.duplicates import Duplicates
from navtropy.sessions.floods import FloodGuard
from navtropy.sessions.mending import mend, open_sessions
from navtropy.sessions.navigation.navigation import Navigation
from navtropy.sessions.profile import Profile
from navtropy.sessions.shard import Shard
from navtropy.sessions.summary import tally_users
from navtropy.state.part import Part, Parts, prefixed, under

_PIECE = 1 << 18  # numpy copies indexes to a wider type, so a whole file's go in pieces.


class Sessionizer:
    def __init__(self, pages: PageTable, settings: Settings, *, limited: bool) -> None:
        """Transitions are numbered by `pages`. Unless `limited`, no user is ever forgotten."""
        self.pages = pages
        self.shard = Shard(pages, settings.counts, limited=limited)
        self.dropped = Counter[str]()
        self.navigation = Navigation(
            settings.counts.timeout,
            lambda: open_sessions(self.shard.users, pages),
            self.dropped,
            finds_robots=not settings.input.keep_bots,
        )
        self.recorder: SessionRecorder | None = None
        self._duplicates = Duplicates()
        self._floods = None if settings.input.keep_bots else FloodGuard()
        self._limited = limited
        self._min_clicks = settings.counts.min_user_clicks

    @property
    def clock(self) -> int:
        return self.shard.users.clock

    def count(self, clicks: OrderedClicks) -> Iterator[Records | FailureBatch]:
        """Yields transitions, and failures ahead of those of their time.

        The batch's pages may be renumbered in place.
        """
        rows = self._duplicates.remove(clicks.rows, self.clock)
        if copies := len(clicks.rows) - len(rows):
            self.dropped[Drop.DUPLICATE.reason] += copies
        for batch in self._count(replace(clicks, rows=rows)):
            if self.recorder and not isinstance(batch, FailureBatch):
                self.recorder.add(batch)
            yield batch

    def _count(self, clicks: OrderedClicks) -> Iterator[Records | FailureBatch]:
        rows = self._without_floods(clicks)
        plain, requests = np.split(rows, [self.navigation.plain_rows(rows)])
        if len(plain):
            numbers = self._admit(plain, clicks.pages)
            for piece in _pieces(plain, clicks.pages):
                piece["page"] = numbers.take(piece["page"])
        if not len(requests):
            yield from self.shard.count(plain, clicks.until)
            return
        yield from self.shard.count(plain, min(int(requests[0]["time"]), clicks.until))
        if not self._limited and len(clicks.pages) > self.pages.room:
            self._admit(requests, clicks.pages)
        named = NamedRows(requests, clicks.pages.keys, clicks.pages.names)
        self.shard.users.reserve(len(requests))
        for stretch in self.navigation.follow(named, clicks.until):
            stretches.number_clicks(stretch, self.pages)
            if failures := stretches.number_failures(stretch, self.pages, self.clock):
                yield failures
            yield from self.shard.count(stretch.clicks, stretch.until)
            if stretch.mistake:
                yield from mend(stretch.mistake, self.shard.users, self.pages)
        yield from self.shard.count(plain[:0], clicks.until)

    def _without_floods(self, clicks: OrderedClicks) -> Records:
        if not len(clicks.rows) or not self._floods:
            return clicks.rows
        known = self.pages.numbers(clicks.pages.keys) != ABSENT
        excess = self._floods.excess(clicks.rows, known, len(self.shard.users), clicks.until)
        if not len(excess):
            return clicks.rows
        self.dropped[Drop.FLOOD.reason] += len(excess)
        return np.delete(clicks.rows, excess)

    def _admit(self, rows: Records, offered: PageDictionary) -> Ids:
        """Let the most viewed pages in first."""
        views = np.zeros(len(offered), np.int64)
        for piece in _pieces(rows, offered):
            views += np.bincount(piece["page"][piece["drop"] == 0], minlength=len(views))
        return retention.admit(self.pages, offered, views)

    def finish(self) -> Iterator[Records]:
        """The input has ended, so all sessions do."""
        return self.shard.users.end_all_sessions()

    def erase(self, user: int) -> Iterator[Records]:
        self.navigation.erase(user)
        return self.shard.erase(user)

    def rewind(self, clock: int) -> Iterator[Records]:
        """Go on from an earlier clock, because wrong times had moved it."""
        self.navigation.rewind(clock)
        return self.shard.rewind(clock)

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
            **{f"restored {reason}": n for reason, n in self.navigation.restored.items()},
        }

    def save(self) -> Parts:
        own = prefixed("navigation", self.navigation.save())
        own["dropped"] = Part(meta=dict(self.dropped))
        return self.shard.save() | prefixed("event_ids", self._duplicates.save()) | own

    def restore(self, parts: Parts) -> None:
        """Call once the pages are restored."""
        self.shard.restore(parts)
        self._duplicates.restore(under("event_ids", parts))
        self.navigation.restore(under("navigation", parts))
        self.dropped.update(parts["dropped"].meta)


def _pieces(rows: Records, pages: PageDictionary) -> list[Records]:
    return np.array_split(rows, len(rows) // max(len(pages), _PIECE) + 1)
