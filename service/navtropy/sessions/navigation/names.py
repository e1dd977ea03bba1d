"""The names of pages that were dropped but may be needed again, since a Referer is only a key."""

from itertools import islice

import numpy as np

from navtropy.clicks.batch import PageName
from navtropy.sessions.navigation import verdicts
from navtropy.sessions.navigation.facts import Facts, find
from navtropy.sessions.navigation.findings import LearnedPath

_MOST = 20_000
_MOST_LEARNED = 1000


class DoubtedNames:
    def __init__(self, facts: Facts) -> None:
        self._pages = facts.pages
        self._names: dict[int, PageName] = {}
        self._learned: dict[int, PageName] = {}

    def get(self, key: int) -> PageName | None:
        return self._names.get(key) or self._learned.get(key)

    def add(self, key: int, name: PageName) -> None:
        self._names.pop(key, None)
        self._names[key] = name

    def add_learned(self, key: int, name: PageName) -> None:
        if len(self._learned) >= _MOST_LEARNED:
            busiest = sorted(self._learned, key=lambda key: -self._fact(key, "requests"))
            self._learned = {key: self._learned[key] for key in busiest[: _MOST_LEARNED // 2]}
        self._learned[key] = name

    def trim(self) -> None:
        if len(self._names) > _MOST:
            self._names = dict(islice(self._names.items(), len(self._names) - _MOST // 2, None))

    def learned(self) -> list[LearnedPath]:
        """The busiest first."""
        found = []
        for key in sorted(self._learned, key=lambda key: -self._fact(key, "requests")):
            if verdict := self._fact(key, "verdict"):
                reason = "frame" if verdict == verdicts.FRAME else "script_call"
                found.append(
                    LearnedPath(*self._learned[key], reason, verdicts.EXPLANATIONS[verdict])
                )
        return found

    def erase(self, user: int) -> None:
        """Forget the names that only this user has asked for, or that nobody is known to have."""
        for names in (self._names, self._learned):
            for key in list(names):
                if not self._fact(key, "is_shared") and (
                    self._fact(key, "visitor") in (0, user >> 33 | 1)
                ):
                    del names[key]

    def save(self) -> list[list[tuple[int, PageName]]]:
        return [list(self._names.items()), list(self._learned.items())]

    def restore(self, saved: list[list[tuple[int, PageName]]]) -> None:
        self._names, self._learned = (
            {key: (site, page) for key, (site, page) in names} for names in saved
        )

    def _fact(self, key: int, name: str) -> int:
        page = self._pages[find(self._pages, np.uint64(key))]
        return int(page[name]) if page["key"] == key else 0
