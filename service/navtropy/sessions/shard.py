"""All that belongs to users. A shard takes clicks in time order and yields transitions."""

from collections.abc import Iterator

import numpy as np

from navtropy.arrays import Ids, Mask, Records
from navtropy.config.counts import CountSettings
from navtropy.counts.pages import PageTable
from navtropy.sessions.journal import Journal
from navtropy.sessions.users import UserTable
from navtropy.state.part import Part, Parts, prefixed, under
from navtropy.times import DAY, NEVER

_KEPT = 0.9  # Of a limit, so that making room is rare.


class Shard:
    """With `limited` off, as for files, no user is forgotten and no session cut short."""

    def __init__(self, pages: PageTable, settings: CountSettings, *, limited: bool) -> None:
        self.users = UserTable(pages, settings, limited=limited)
        self.evicted = 0
        self._settings = settings
        self._limited = limited
        self._journal = Journal(self.users)
        self._swept_at = NEVER
        self._swept_size = (0, 0)

    def count(self, clicks: Records, until: int) -> Iterator[Records]:
        """Count clicks, let the clock run on to `until`, and yield `TRANSITION` records."""
        yield from self.users.count(clicks, until)
        if self._limited and self._needs_sweep():
            self._sweep()

    def erase(self, key: int) -> Iterator[Records]:
        """Forget one user, here and in all later checkpoints. An open session ends first."""
        if (row := self.users.find(key)) is not None:
            yield from self.users.end_session(row)
            self.users.keep(self.users.keys != key)
        self._journal.start_over()

    def rewind(self, clock: int) -> Iterator[Records]:
        """Go on from an earlier clock. The open sessions end."""
        yield from self.users.end_all_sessions()
        for column in ("last_click", "last_seen"):
            np.minimum(self.users.records[column], clock, out=self.users.records[column])
        self.users.state["clock"] = self._swept_at = clock
        self._journal.start_over()

    def renumber(self, pages: Ids, sites: Ids) -> None:
        self.users.renumber(pages, sites)
        self._journal.start_over()

    def save(self) -> Parts:
        meta = {
            "clock": self.users.clock,
            "cut_short": int(self.users.state["cut_short"]),
            "evicted": self.evicted,
            "swept_at": self._swept_at,
        }
        return {"shard": Part(meta=meta), **prefixed("users", self._journal.save())}

    def restore(self, parts: Parts) -> None:
        meta = parts["shard"].meta
        self.users.state["clock"], self.users.state["cut_short"] = meta["clock"], meta["cut_short"]
        self.evicted, self._swept_at = meta["evicted"], meta["swept_at"]
        self._journal.restore(under("users", parts))

    def _needs_sweep(self) -> bool:
        # Open sessions can keep the table over a limit; then wait until it has grown again.
        users, size = (last / _KEPT for last in self._swept_size)
        return (
            self.users.clock > self._swept_at + DAY
            or len(self.users) > max(self._settings.max_users, users)
            or self.users.table_bytes > max(self._settings.max_user_memory_mb << 20, size)
        )

    def _sweep(self) -> None:
        kept = self._users_to_keep()
        if not kept.all():
            self.evicted += int((self.users.records["clicks"][~kept] > 0).sum())
            self._journal.forget(self.users.keys[~kept])
            self.users.keep(kept)
        self._swept_at = self.users.clock
        self._swept_size = len(self.users), self.users.table_bytes

    def _users_to_keep(self) -> Mask:
        users, settings = self.users.records, self._settings
        kept: Mask = users["last_seen"] >= self.users.clock - int(settings.user_idle_days * DAY)
        kept &= users["clicks"] > 0
        sizes = 8 << users["bits"].astype(np.int64)
        most_users = max(int(_KEPT * settings.max_users), 1)
        most_bytes = _KEPT * (settings.max_user_memory_mb << 20)
        if kept.sum() > most_users or sizes[kept].sum() > most_bytes:
            latest_first = np.argsort(-users["last_seen"])
            kept[latest_first[most_users:]] = False
            kept[latest_first[np.cumsum(sizes[latest_first]) > most_bytes]] = False
        kept[users["step"] > 0] = True
        return kept
