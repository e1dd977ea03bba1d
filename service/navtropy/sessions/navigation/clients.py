"""What each client has lately asked for."""

import numpy as np

from navtropy.arrays import Ids, Keys, Mask, Record, Records, as_bytes, grown
from navtropy.native.index import Index
from navtropy.native.kernels import kernel
from navtropy.times import DAY, MINUTE, NEVER

VIEWS, REQUESTS, DOUBTS = 8, 6, 20
NOWHERE = -1
IDLE = 65 * MINUTE
"""Long enough to see the beat of an hourly monitor."""

# A page in 32 bits is the low half of its key. Moments are milliseconds that wrap around.
CLIENT = np.dtype(
    [
        ("expires", "i8"),
        ("started", "i8"),
        ("last_click", "i8"),
        ("segment", "u8"),
        ("page", "u8"),  # The page that the client is on,
        ("source", "u8"),  # and the one that its Referer named.
        ("entry", "u8"),  # The session's first page.
        ("live", "u8"),  # The page that was last seen to be running.
        ("url", "u2"),
        ("clicks", "i4"),
        ("last_referrer", "u4"),
        ("first_referrer", "u4"),  # For as long as every event repeats it.
        ("landing", "u8"),  # A first page that is in doubt.
        ("data_at", "i4"),  # The latest request for a framework's data.
        ("data_source", "u4"),
        ("data_burst", "u1"),
        ("part_at", "i4"),  # The latest request for a part of a page.
        ("redirected_at", "i4"),
        ("redirects", "u1"),
        ("call_redirected", "u1"),
        ("sends_referers", "u1"),
        ("robot", "u1"),  # A `Drop`.
        ("flags", "u1"),
        ("pages", "i4"),  # The rest of the counters are for `robots`.
        ("page_at", "i4"),
        ("gap", "i4"),
        ("backlog", "i4"),
        ("last_url", "u2"),
        ("even_run", "u2"),
        ("steady_run", "u2"),
        ("repeat_run", "u2"),
        ("fast_run", "u2"),
        ("unlinked_run", "u2"),
        ("refused_url", "u2"),
        ("errors", "u2"),
        ("feeds", "u2"),
        ("walk", "u8"),
        ("cohorts", "i4", 4),
        ("views", "u4"),  # How many pages have gone into this ring:
        ("viewed", "u8", VIEWS),
        ("viewed_at", "i4", VIEWS),
        ("viewed_from", "u4", VIEWS),
        ("viewed_urls", "u2", VIEWS),
        ("viewed_flags", "u1", VIEWS),
        ("requests", "u4"),  # The same for requests, each with the page that it came from.
        ("asked", "i4", REQUESTS),  # Slots of the table of pages.
        ("asked_from", "u4", REQUESTS),
        ("asked_at", "i4", REQUESTS),
        ("asked_gap", "i4", REQUESTS),
        ("asked_flags", "u1", REQUESTS),
        ("doubts", "u4"),  # The same for what was dropped, but may yet turn out to be opened.
        ("in_doubt", "u4", DOUBTS),
        ("doubted_at", "i4", DOUBTS),
        ("doubt_urls", "u2", DOUBTS),
        ("doubt_sources", "i1", DOUBTS),  # Places in `viewed`.
        ("doubt_drops", "u1", DOUBTS),
    ],
    align=True,
)


@kernel
def since(moment: int, earlier: int) -> int:
    return abs(np.int64(np.int32(moment - earlier)))  # type: ignore[return-value]


@kernel
def place_of(ring: Records, filled: int, page: np.uint64) -> int:
    for place in range(min(filled, len(ring))):
        if np.uint32(ring[place]) == np.uint32(page):
            return place
    return NOWHERE


@kernel
def note_view(client: Record, page: np.uint64, source: np.uint64, url: int, moment: int) -> int:
    place = place_of(client["viewed"], client["views"], page)
    if place == NOWHERE:
        # A page from which tabs are being opened keeps its place.
        if client["views"] >= VIEWS:
            client["views"] += client["viewed"][client["views"] % VIEWS] == source
        place = client["views"] % VIEWS
        client["views"] += 1
    client["viewed"][place], client["viewed_at"][place] = page, moment
    client["viewed_from"][place], client["viewed_urls"][place] = source, url
    return place


@kernel
def is_repeat(client: Record, page: np.uint64, source: np.uint64, url: int) -> bool:
    """Whether the client's latest view of a page had this Referer and this URL."""
    place = place_of(client["viewed"], client["views"], page)
    if place == NOWHERE or client["viewed_urls"][place] != url:
        return False
    return bool(client["viewed_from"][place] == np.uint32(source))


@kernel
def led_here(client: Record, page: np.uint64) -> bool:
    """Whether the links that led to the client's page passed through this one."""
    earlier = client["page"]
    for _ in range(VIEWS):
        place = place_of(client["viewed"], client["views"], earlier)
        if place == NOWHERE:
            break
        earlier = np.uint64(client["viewed_from"][place])
        if earlier == np.uint32(page):
            return True
    return False


@kernel
def note_doubt(
    client: Record, page: np.uint64, url: int, moment: int, view: int, drop: int
) -> None:
    place = place_of(client["in_doubt"], client["doubts"], page)
    if place == NOWHERE:
        place = client["doubts"] % DOUBTS
        client["doubts"] += 1
    client["in_doubt"][place], client["doubt_drops"][place] = page, drop
    client["doubted_at"][place], client["doubt_urls"][place] = moment, url
    client["doubt_sources"][place] = view


@kernel
def lifetime(client: Record, timeout: int) -> int:
    return max(timeout, DAY if client["robot"] else IDLE)


class ClientTable:
    """The kernel takes a client that has expired for a new one, so sweeps change no result."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.hold(np.zeros(0, np.uint64), np.zeros(0, CLIENT))

    def __len__(self) -> int:
        return len(self.index)

    def hold(self, keys: Keys, records: Records) -> None:
        self.index, self.records = Index(), records
        self.index.add(keys)
        self._kept = len(keys)

    def rows(self, users: Keys) -> Ids:
        rows = self.index.add(users)
        self.records = grown(self.records, len(self), factor=4)
        return rows

    def _current(self, clock: int) -> tuple[Keys, Records]:
        """A copy of the clients that have not expired, or of the latest if they are too many."""
        expiries = self.records["expires"][: len(self)]
        kept: Mask = expiries >= clock
        if kept.sum() > self._limit:
            kept[np.argsort(-expiries, kind="stable")[self._limit :]] = False
        return self.index.keys[kept], self.records[: len(self)].compress(kept)

    def seen_since(self, time: int, clock: int, timeout: int) -> tuple[Keys, Records]:
        """A copy of those that have not expired, and have made a request at or after a time."""
        records = self.records[: len(self)]
        lifetimes = np.maximum(timeout, np.where(records["robot"], DAY, IDLE))
        seen = (records["expires"] >= clock) & (records["expires"] - lifetimes >= time)
        return self.index.keys[seen], records.compress(seen)

    def sweep(self, clock: int) -> None:
        if len(self) > 2 * self._kept + (1 << 14):
            # In place, since fresh memory costs more than all the rest.
            size, table, (keys, records) = len(self), self.records, self._current(clock)
            as_bytes(table)[: records.nbytes] = as_bytes(records)
            table["expires"][len(keys) : size] = NEVER
            self.hold(keys, table)

    def erase(self, user: int) -> None:
        self.records[: len(self)][self.index.keys == np.uint64(user)] = np.zeros((), CLIENT)
