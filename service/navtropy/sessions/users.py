"""The table of users: their open sessions and their own counts."""

from collections.abc import Iterator

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Mask, Records, grown
from navtropy.clicks.marks import SAME_USER
from navtropy.config.counts import CountSettings
from navtropy.counts.pages import PageTable
from navtropy.counts.transitions import TRANSITION
from navtropy.native.index import ABSENT, Index
from navtropy.sessions.cells import END, SPARE, new_cells, release_all
from navtropy.sessions.counting import (
    NOBODY,
    SESSIONS,
    USER,
    clear_user,
    count_clicks,
    end_sessions,
)
from navtropy.sessions.packing import PackedUsers, pack, unpack
from navtropy.times import NEVER

_BATCH = 1 << 16  # Transitions at a time: few enough to stay in the processor's cache.
_UNLIMITED = 1 << 62


class UserTable:
    """A row with no clicks is no user. One is left by a robot, and by a user who got a cookie."""

    def __init__(self, pages: PageTable, settings: CountSettings, *, limited: bool) -> None:
        self._pages = pages
        self._index = Index()
        self._records = np.zeros(0, USER)
        self._cells, self._free = new_cells()
        self._sessions = np.zeros(1, SESSIONS)
        self.state = self._sessions[0]
        self.state["clock"] = NEVER
        self.state["oldest"] = self.state["newest"] = NOBODY
        self.state["timeout"] = settings.timeout
        self.state["open_limit"] = settings.max_open_sessions if limited else _UNLIMITED
        self.state["cell_limit"] = settings.max_user_bytes // 8 if limited else _UNLIMITED

    def __len__(self) -> int:
        return len(self._index)

    @property
    def keys(self) -> Keys:
        return self._index.keys

    @property
    def records(self) -> Records:
        return self._records[: len(self)]

    @property
    def clock(self) -> int:
        return int(self.state["clock"])

    @property
    def table_bytes(self) -> int:
        return 8 * int(self._free[END] - self._free[SPARE])

    def rows(self, keys: Keys) -> Ids:
        return self._index.find(keys)

    def find(self, key: int) -> int | None:
        row = int(self.rows(np.array([key], np.uint64))[0])
        return None if row == ABSENT or not self._records[row]["clicks"] else row

    def reserve(self, clicks: int) -> None:
        """A guess at the room needed saves copies, and memory that is not touched costs nothing."""
        self._records = grown(self._records, len(self) + clicks // 8, factor=4)
        self._cells = grown(self._cells, int(self._free[END]) + 3 * clicks, factor=4)

    def count(self, clicks: Records, until: int) -> Iterator[Records]:
        """Count clicks that are in time order, and let the clock run on to `until`."""
        self.reserve(len(clicks))
        for start in range(0, len(clicks), _BATCH // 2):
            yield from self._count_batch(clicks[start : start + _BATCH // 2], until)
        self.state["clock"] = max(self.clock, until)
        yield from self._end_sessions(self.clock - int(self.state["timeout"]), forced=False)

    def end_all_sessions(self) -> Iterator[Records]:
        return self._end_sessions(self.clock + 1, forced=True)

    def end_session(self, row: int) -> Iterator[Records]:
        if self._records[row]["step"]:
            self._records[row]["last_seen"] = NEVER
            self._link_sessions()
            yield from self._end_sessions(NEVER + 1, forced=True)

    def clear(self, row: int) -> None:
        """Leave a user with no clicks, and end an open session without a transition."""
        clear_user(row, self._records, self._cells, self._sessions)

    def pack(self, rows: Ints) -> PackedUsers:
        return pack(self.keys[rows], self._records.take(rows), self._cells)

    def keep(self, wanted: Mask) -> None:
        """Forget all other users, whose sessions must have ended, and free their memory."""
        release_all(self._cells, self._free, self.records.compress(~wanted))
        self._hold(self.keys[wanted], self.records.compress(wanted))
        # Free blocks serve only tables of their own size, so they can pile up.
        if 2 * self._free[SPARE] > self._free[END]:
            self.replace(self.pack(np.arange(len(self))))

    def renumber(self, pages: Ids, sites: Ids) -> None:
        packed = self.pack(np.arange(len(self)))
        packed.users["trail"] = pages[packed.users["trail"]]
        packed.users["site"] = sites[packed.users["site"]]
        packed.users["saved_in"] = 0
        self.replace(packed, pages)

    def replace(self, packed: PackedUsers, pages: Ids | None = None) -> None:
        """Hold these users and no others, with page p called `pages[p]`."""
        self._hold(packed.keys, packed.users)
        self._cells, self._free = new_cells()
        # A block is at most 16/7 of its cells. Memory that is never touched costs nothing.
        self._cells = grown(self._cells, 3 * int(packed.users["cells"].sum()) + 8 * len(self) + 8)
        numbers = np.arange(len(self._pages), dtype=np.int32) if pages is None else pages
        outside = self._pages.outside
        unpack(
            packed.users, packed.offsets, packed.cells, numbers, outside, self._cells, self._free
        )

    def _hold(self, keys: Keys, records: Records) -> None:
        self._index, self._records = Index(), records
        self._index.add(keys)
        self._link_sessions()

    def _count_batch(self, clicks: Records, until: int) -> Iterator[Records]:
        rows = self._index.add(clicks["user"])
        self._records = grown(self._records, len(self))
        joins = (np.bitwise_or.reduce(clicks["marks"]) & SAME_USER) != 0
        earlier_rows = self._index.find(clicks["referrer"]) if joins else rows
        while len(clicks):
            out = self._start_output(2 * len(clicks) + int(self.state["open"]) + 2)
            done = count_clicks(
                clicks,
                rows,
                earlier_rows,
                until,
                self._records,
                self._cells,
                self._free,
                self._sessions,
                self._pages.site_of,
                self._pages.outside,
                out,
            )
            clicks, rows, earlier_rows = clicks[done:], rows[done:], earlier_rows[done:]
            if len(rows):
                larger = 16 + (2 << int(self._records[rows[0]]["bits"]))
                self._cells = grown(self._cells, int(self._free[END]) + larger)
            if self.state["emitted"]:
                yield out[: self.state["emitted"]]

    def _end_sessions(self, idle_since: int, *, forced: bool) -> Iterator[Records]:
        while self.state["open"] and self._records[self.state["oldest"]]["last_seen"] < idle_since:
            out = self._start_output(int(self.state["open"]))
            outside = self._pages.outside
            end_sessions(
                idle_since, forced, self._records, self._cells, self._sessions, outside, out
            )
            yield out[: self.state["emitted"]]

    def _start_output(self, most: int) -> Records:
        self.state["emitted"] = 0
        return np.empty(min(most, _BATCH), TRANSITION)

    def _link_sessions(self) -> None:
        rows = np.flatnonzero(self.records["step"])
        rows = rows[np.argsort(self._records["last_seen"][rows], kind="stable")]
        chain = np.concatenate([[NOBODY], rows, [NOBODY]])
        self._records["older"][rows], self._records["newer"][rows] = chain[:-2], chain[2:]
        self.state["oldest"], self.state["newest"] = chain[1], chain[-2]
        self.state["open"] = len(rows)
