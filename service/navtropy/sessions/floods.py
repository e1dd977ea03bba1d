"""A limit on how many pages one user may add in a day, so that none can fill the page table.

It applies only to rows with no HTTP status. `navigation.robots` judges the others.
"""

import numpy as np

from navtropy.arrays import Ints, Mask, Records
from navtropy.times import DAY, NEVER

NEW_PAGES = 500
NEW_PAGES_ALONE = 20_000
"""While there are hardly any other users, as in one long recorded trail."""
FEW_USERS = 20

_SLOTS = 1 << 20
_PIECE = 1 << 18


class FloodGuard:
    """The day's counts are not saved: a restart lets a flood add its share once more."""

    def __init__(self) -> None:
        self._day = NEVER
        self._added = np.zeros(0, np.int32)  # By the low bits of the user's hash.

    def excess(self, rows: Records, known: Mask, users: int, until: int) -> Ints:
        """The rows to drop. `known` says which pages are in the table, and is kept up to date."""
        found = [np.zeros(0, np.int64)]
        for start in range(0, len(rows), _PIECE):
            piece = rows[start : start + _PIECE]
            new = np.flatnonzero(~known.take(piece["page"]))
            new = new[(piece["status"][new] == 0) & (piece["drop"][new] == 0)]
            days = np.maximum.accumulate(np.minimum(piece["time"][new], until) // DAY)
            for day in np.unique(days).tolist():
                if not 0 <= self._day - day <= 1:  # Late clicks may be of the day before.
                    self._start_day(day)
                of_day = new[days == day]
                dropped = self._over_limit(piece, of_day, known, users)
                known[piece["page"][of_day[~dropped]]] = True
                found.append(start + of_day[dropped])
        return np.concatenate(found)

    def _start_day(self, day: int) -> None:
        """A flood that goes on past midnight gets no second share."""
        flooding = np.flatnonzero(self._added > 2 * NEW_PAGES)
        self._day, self._added = day, np.zeros(_SLOTS, np.int32)
        self._added[flooding] = NEW_PAGES

    def _over_limit(self, piece: Records, rows: Ints, known: Mask, users: int) -> Mask:
        pages, slots = piece["page"][rows], (piece["user"][rows] % _SLOTS).astype(np.int64)
        firsts = np.sort(np.unique(pages, return_index=True)[1])
        firsts = firsts[~known[pages[firsts]]]
        np.add.at(self._added, slots[firsts], 1)
        dropped = np.zeros(len(rows), np.bool_)
        for slot in np.unique(slots[firsts][self._added[slots[firsts]] > NEW_PAGES]).tolist():
            alone = users < FEW_USERS and len(np.unique(piece["user"])) < FEW_USERS
            if (excess := self._added[slot] - (NEW_PAGES_ALONE if alone else NEW_PAGES)) > 0:
                refused = pages[firsts[slots[firsts] == slot][-excess:]]
                dropped |= (slots == slot) & np.isin(pages, refused)
        return dropped
