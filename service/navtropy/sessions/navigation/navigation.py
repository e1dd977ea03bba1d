"""The Python around the kernel: its tables, the names of pages, and what is rare."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from navtropy.arrays import Ints, Keys, Records
from navtropy.clicks.batch import CLICK, OTHER, NamedRows, PageName
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import SAME_USER
from navtropy.counts.transitions import FAILURE
from navtropy.sessions.navigation import output, saving
from navtropy.sessions.navigation.clients import IDLE, ClientTable
from navtropy.sessions.navigation.facts import Facts
from navtropy.sessions.navigation.findings import (
    FailureRows,
    LearnedPath,
    Mistake,
    NotAPage,
    Robot,
    Stretch,
    WrongReturns,
)
from navtropy.sessions.navigation.following import follow
from navtropy.sessions.navigation.names import DoubtedNames
from navtropy.sessions.navigation.output import CURSOR, NOTE, Output
from navtropy.sessions.navigation.referrers import sends_origin_only
from navtropy.state.part import Part, Parts, prefixed, under
from navtropy.times import NEVER

OpenSessions = Callable[[], tuple[Keys, Keys]]
"""The users with a session open, and the keys of each one's last pages, latest first."""

_BATCH = 1 << 15
_MOST_CLIENTS = 200_000
_MOST_GUESSING_HOSTS = 2000


class Navigation:
    def __init__(
        self,
        timeout: int,
        open_sessions: OpenSessions,
        dropped: Counter[str],
        *,
        finds_robots: bool,
    ) -> None:
        """A count in `dropped` is negative if it restores more of a reader's drops than it adds."""
        self._dropped = dropped
        self.restored = Counter[str]()
        """The drops that turned out to be clicks, which `dropped` no longer has."""
        self._finds_robots = finds_robots
        self._open_sessions = open_sessions
        self._cursor = np.zeros(1, CURSOR)
        self._cursor["clock"], self._cursor["timeout"] = NEVER, timeout
        self._clients = ClientTable(_MOST_CLIENTS)
        self._facts = Facts.empty()
        self._names = DoubtedNames(self._facts)
        self._guesses: dict[int, list[list[int]]] = {}
        self._is_needed = False
        self._changes = saving.ChangeLog()
        self._saved: Parts = {}
        """Empty if anything has changed since."""

    def plain_rows(self, rows: Records) -> int:
        """How many of these need not be followed: events, until one has a referrer."""
        if self._is_needed:
            return 0
        for start in range(0, len(rows), _BATCH):
            some = rows[start : start + _BATCH]
            if len(telling := np.flatnonzero(some["referrer"] | some["status"])):
                return start + int(telling[0])
        return len(rows)

    def follow(self, batch: NamedRows, until: int) -> Iterator[Stretch]:
        """Take rows in time order, once all rows before them are counted."""
        for first in range(0, len(batch.rows), _BATCH):
            if not self._is_needed:
                self._start(min(int(batch.rows[0]["time"]), until))
            self._clients.sweep(int(self._cursor["clock"][0]))
            yield from self._follow(batch._replace(rows=batch.rows[first : first + _BATCH]), until)
            self._names.trim()

    def learned(self) -> list[LearnedPath]:
        return self._names.learned()

    def origin_only(self) -> bool:
        """Whether the Referers of one of the sites hold nothing but its origin."""
        hosts = self._facts.hosts
        return any(map(sends_origin_only, hosts[hosts["bare_run"] > 0]))

    def erase(self, user: int) -> None:
        self._clients.erase(user)
        self._names.erase(user)
        self._changes.start_over()
        self._saved = {}

    def rewind(self, clock: int) -> None:
        """Go back to an earlier clock. What was learned stays, and the clients are forgotten."""
        self._cursor["clock"], self._saved = clock, {}
        self._changes.start_over()
        self._clients = ClientTable(_MOST_CLIENTS)

    def save(self) -> Parts:
        if self._is_needed and not self._saved:
            clock, timeout, *_ = self._cursor[0].item()
            meta = {"clock": clock, "restored": dict(self.restored), "names": self._names.save()}
            meta["guesses"] = [(origin, steps.copy()) for origin, steps in self._guesses.items()]
            tables = self._changes.save(self._clients, self._facts, clock, timeout)
            self._saved = prefixed("tables", tables) | {"own": Part(meta=meta)}
        return self._saved

    def restore(self, parts: Parts) -> None:
        if not (part := parts.get("own")):
            return
        self._is_needed, self._cursor["clock"] = True, part.meta["clock"]
        saving.restore(under("tables", parts), self._clients, self._facts)
        self._names.restore(part.meta["names"])
        self.restored = Counter(part.meta["restored"])
        self._guesses = dict(part.meta["guesses"])

    def _start(self, time: int) -> None:
        """Take up the sessions that were opened before anything had to be followed."""
        self._is_needed = True
        idle = max(IDLE, int(self._cursor["timeout"][0]))
        users, trails = self._open_sessions()
        rows = self._clients.rows(users)
        clients = self._clients.records[: len(rows)]
        clients["expires"], clients["started"], clients["last_click"] = time + idle, time, time
        clients["page"], clients["viewed"][:, : trails.shape[1]] = trails[:, 0], trails
        clients["views"], clients["clicks"] = trails.shape[1], 1
        clients["viewed_at"] = np.int64((time - IDLE) // 1000).astype(np.int32)

    def _follow(self, batch: NamedRows, until: int) -> Iterator[Stretch]:
        rows, done, self._saved = batch.rows, 0, {}
        clients = earlier = self._clients.rows(rows["user"])
        if np.bitwise_or.reduce(rows["marks"]) & SAME_USER:
            earlier = self._clients.index.find(rows["referrer"])
        while done < len(rows):
            room = len(rows) * 5 // 4 + output.MOST_PER_ROW
            out = Output(
                self._cursor,
                np.empty(room, CLICK), np.empty(room, np.uint64), np.empty(room, NOTE),
                np.zeros(len(rows), np.uint8), np.zeros(len(rows), np.bool_),
                np.zeros(256, np.int64),
            )  # fmt: skip
            self._cursor["clicks"] = self._cursor["notes"] = 0
            done = follow(
                rows, done, batch.keys, clients, earlier, until, self._finds_robots,
                self._clients.records, self._facts, out,
            )  # fmt: skip
            self._dropped.update(_by_reason(np.bincount(out.drops)))
            self._dropped.subtract(restored := _by_reason(out.restored))
            self.restored.update(restored)
            for page in np.unique(rows["page"][out.doubts]).tolist():
                self._names.add(int(batch.keys[page]), batch.names[page])
            yield from self._stretches(batch, out)

    def _stretches(self, batch: NamedRows, out: Output) -> Iterator[Stretch]:
        clock, _, clicks, notes = self._cursor[0].item()
        are_failures = out.notes["kind"][:notes] == output.FAILED
        failed, start, first_failure = out.notes[:notes][are_failures], 0, 0

        def stretch(end: int, last_failure: int, until: int, mistake: Mistake | None) -> Stretch:
            rows, keys = out.clicks[start:end], out.keys[start:end]
            pages = rows["page"].copy()

            def name_of(at: int) -> PageName:
                """A page that has no name here was counted before, if only as `(other)`."""
                name: PageName = batch.names[pages[at]]
                if batch.keys[pages[at]] == keys[at]:
                    return name
                return self._names.get(int(keys[at])) or (name[0], OTHER)

            failures = _failures(failed[first_failure:last_failure], batch)
            return Stretch(rows, keys, name_of, until, failures, mistake)

        for note in out.notes[:notes][~are_failures]:
            if mistake := self._mistake(note, batch):
                end, last = int(note["place"]), int(np.searchsorted(failed["row"], note["row"]))
                yield stretch(end, last, min(int(batch.rows[note["row"]]["time"]), clock), mistake)
                start, first_failure = end, last
        yield stretch(clicks, len(failed), clock, None)

    def _mistake(self, note: np.void, batch: NamedRows) -> Mistake | None:
        row = batch.rows[note["row"]]
        kind, page, origin = note["kind"], int(note["page"]), int(row["origin"])
        if kind == output.ROBOT:
            robot = Robot(int(row["user"]), int(note["number"]), Drop(note["detail"]))
            return robot if robot.clicks else None
        if kind == output.LEARNED:
            self._names.add_learned(page, batch.names[row["page"]])
            return NotAPage(page, Drop(note["detail"])) if note["detail"] else None
        if kind == output.GUESSED_RETURN:
            if origin in self._guesses or len(self._guesses) < _MOST_GUESSING_HOSTS:
                step = [page, int(row["referrer"]), int(batch.keys[row["page"]])]
                self._guesses.setdefault(origin, []).append(step)
            return None
        steps = self._guesses.pop(origin, None)
        return WrongReturns(steps) if steps and kind == output.ORIGIN_ONLY else None


def _by_reason(counts: Ints) -> dict[str, int]:
    return {
        Drop(code).reason: int(counts[code]) for code in np.flatnonzero(counts).tolist() if code
    }


def _failures(notes: Records, batch: NamedRows) -> FailureRows:
    rows, failures = batch.rows.take(notes["row"]), np.zeros(len(notes), FAILURE)
    for name in ("time", "status", "method"):
        failures[name] = rows[name]
    failures["segment"], failures["visitor"] = notes["segment"], notes["number"]
    failures["flags"] = notes["detail"]
    pages, failures["path"] = np.unique(rows["page"], return_inverse=True)
    return FailureRows(failures, notes["page"], [batch.names[page] for page in pages.tolist()])
