"""Users in their compact form: their records, and their links with no gaps between.

This is how users are saved, sampled for analysis and renumbered.
"""

from dataclasses import dataclass

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Record, Records, joined
from navtropy.counts.running import term
from navtropy.markov.tables import UserLinks
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel
from navtropy.sessions import cells as table
from navtropy.sessions.cells import (
    ANY_PAGE,
    FIRST_BLOCK_BITS,
    IN_SESSION,
    LINK_SHIFT,
    MAX_COUNT,
    PAGE_BITS,
)
from navtropy.sessions.counting import FULL


@dataclass(frozen=True)
class PackedUsers:
    keys: Keys
    users: Records
    offsets: Ints
    cells: Ints

    def links(self, numbers: Ids | None = None) -> UserLinks:
        """The users' links, with page p called `numbers[p]`."""
        sources = ((self.cells >> (LINK_SHIFT + PAGE_BITS)) & ANY_PAGE).astype(np.int32)
        targets = ((self.cells >> LINK_SHIFT) & ANY_PAGE).astype(np.int32)
        if numbers is not None:
            sources, targets = numbers[sources], numbers[targets]
        return UserLinks(self.offsets, sources, targets, self.cells & MAX_COUNT)

    def select(self, rows: Ints) -> "PackedUsers":
        lengths = np.diff(self.offsets)[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        cells = np.repeat(self.offsets[rows] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return PackedUsers(self.keys[rows], self.users.take(rows), offsets, self.cells[cells])

    @classmethod
    def join(cls, groups: list["PackedUsers"]) -> "PackedUsers":
        lengths = np.concatenate([[0], *(np.diff(group.offsets) for group in groups)])
        return cls(
            np.concatenate([group.keys for group in groups]),
            joined([group.users for group in groups]),
            np.cumsum(lengths),
            np.concatenate([group.cells for group in groups]),
        )


def pack(keys: Keys, users: Records, cells: Ints) -> PackedUsers:
    offsets = np.zeros(len(users) + 1, np.int64)
    packed = np.empty(int(users["cells"].sum()) + 1, np.int64)
    _gather(users, cells, offsets, packed)
    return PackedUsers(keys, users, offsets, packed[: offsets[-1]])


@kernel
def _gather(users: Records, cells: Ints, offsets: Ints, packed: Ints) -> None:
    end = 0
    for at, user in enumerate(users):
        soon = users[min(at + 8, len(users) - 1)]["block"]
        prefetch(cells, soon)
        prefetch(cells, soon + 8)
        for cell in cells[user["block"] : user["block"] + (1 << user["bits"])]:
            # Written always and kept sometimes: a branch here would be mispredicted half the time.
            packed[end] = cell
            end += (cell != 0) & (table.ends_of(cell)[0] != ANY_PAGE)
        offsets[at + 1] = end


@kernel
def unpack(
    users: Records,
    offsets: Ints,
    packed: Ints,
    pages: Ids,
    outside: Ids,
    cells: Ints,
    free: Ints,
) -> None:
    """Give each user a table of its packed links, with page p called `pages[p]`.

    Views and the running entropy are derived again, since renumbering can merge pages.
    """
    for at, user in enumerate(users):
        bits = FIRST_BLOCK_BITS
        while not table.fits(user["cells"] + 1, bits):
            bits += 1
        block = table.allocate(cells, free, bits)
        user["block"], user["bits"], user["cells"] = block, bits, 0
        for cell in packed[offsets[at] : offsets[at + 1]]:
            source, target = table.ends_of(cell)
            _merge(user, cells, table.link_of(pages[source], pages[target]), cell)
            if pages[target] != outside[user["site"]]:
                _merge(user, cells, table.link_of(ANY_PAGE, pages[target]), cell)

        user["cost"] = term(user["sessions"])
        for cell in cells[block : block + (1 << bits)]:
            source, target = table.ends_of(cell)
            count = cell & MAX_COUNT
            if source != ANY_PAGE:
                user["cost"] -= term(count)
            elif user["step"] and target == user["trail"][0]:
                user["departures"] = count - 1
                user["cost"] += term(count - 1)
            else:
                user["cost"] += term(count)


@kernel
def _merge(user: Record, cells: Ints, link: int, cell: int) -> None:
    at = table.find(cells, user["block"], user["bits"], link)
    user["cells"] += cells[at] == 0
    count = (cells[at] & MAX_COUNT) + (cell & MAX_COUNT)
    if count >= MAX_COUNT:
        user["flags"] |= FULL
    cells[at] = link | ((cells[at] | cell) & IN_SESSION) | min(count, MAX_COUNT)
