"""Whether no user, one or several have seen each page.

A page that only one user has seen may name that user, whatever the placeholders have missed.
"""

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Mask, Records, as_bytes, grown, joined
from navtropy.counts.pages import PageTable
from navtropy.counts.transitions import TRANSITION
from navtropy.markov.tables import UserLinks
from navtropy.state.part import Part, Parts

_BLOCK = 4096
SEVERAL = 2
VIEWERS = np.dtype([("count", "u4"), ("only", "u4")])
"""`count` stops at `SEVERAL`. While it is 1, `only` is the `short_key` of the user."""


def short_key(user: int) -> int:
    """A user as a transition has it."""
    return user & 0xFFFF_FFFF


class PageViewers:
    def __init__(self, pages: PageTable) -> None:
        self._pages = pages
        self._table = np.zeros(0, VIEWERS)
        self._saved: Parts = {}

    @property
    def table(self) -> Records:
        self._table = grown(self._table, len(self._pages))
        return self._table[: len(self._pages)]

    def public(self) -> Mask:
        """Which pages may be named where erasure cannot reach: in a label or a pushed message."""
        return np.asarray(self.table["count"] == SEVERAL)

    def sightings(self, time: int) -> Records:
        """A stand-in for what `add` has returned so far. The users of public pages are made up."""
        seen = np.flatnonzero(self.table["count"])
        rows = np.zeros(len(seen), TRANSITION)
        rows["time"], rows["target"] = time, seen
        rows["user"] = np.where(self.public()[seen], seen, self.table["only"][seen])
        return rows

    def seen_only_by(self, user: int) -> Ints:
        return np.flatnonzero((self.table["count"] == 1) & (self.table["only"] == short_key(user)))

    def add(self, transitions: Records) -> Records:
        """Returns the transitions that gave a page its first user or its second, in order."""
        counts = self.table["count"]
        rare = transitions.take(np.flatnonzero(counts[transitions["target"]] < SEVERAL))
        return rare.take(self._note(rare["target"], rare["user"]))

    def recall(self, users: Keys, links: UserLinks, views: Ints | None = None) -> None:
        """Learn from users' own counts, for a state that was saved without this table.

        Given each page's `views`, one that some missing user has seen too is left as unseen.
        """
        rows = np.zeros(len(links.targets), TRANSITION)
        rows["target"] = links.targets
        rows["user"] = np.repeat(users, np.diff(links.offsets)).astype(np.uint32)
        self.add(rows)
        if views is not None:
            known = np.bincount(links.targets, links.counts, len(views))
            self.table[(self.table["count"] == 1) & (known < views)] = (0, 0)

    def renumber(self, pages: Ids) -> None:
        old, self._table = grown(self._table, len(pages))[: len(pages)], np.zeros(0, VIEWERS)
        self.table["count"][pages[old["count"] == SEVERAL]] = SEVERAL
        rare = (old["count"] == 1) & (self.table["count"][pages] < SEVERAL)
        self._note(pages[rare], old["only"][rare])

    def save(self) -> Parts:
        """In blocks, so that a checkpoint writes only those that have changed."""
        table, parts = self.table, {}
        for name, start in enumerate(range(0, max(len(table), 1), _BLOCK)):
            block, part = table[start : start + _BLOCK], self._saved.get(str(name))
            if part is None or not np.array_equal(as_bytes(part.arrays["table"]), as_bytes(block)):
                part = Part({"table": block.copy()})
            parts[str(name)] = part
        self._saved = parts
        return parts

    def restore(self, parts: Parts) -> None:
        self._saved = parts
        self._table = joined([parts[str(name)].arrays["table"] for name in range(len(parts))])

    def _note(self, pages: Ids, users: Records) -> Ints:
        table = self.table
        firsts = _first_rows(pages, table["count"][pages] == 0)
        table["count"][pages[firsts]], table["only"][pages[firsts]] = 1, users[firsts]
        seconds = _first_rows(pages, table["only"][pages] != users)
        table[pages[seconds]] = (SEVERAL, 0)
        return np.sort(np.concatenate([firsts, seconds]))


def _first_rows(pages: Ids, where: Mask) -> Ints:
    rows = np.flatnonzero(where)
    return rows[np.unique(pages[rows], return_index=True)[1]]
