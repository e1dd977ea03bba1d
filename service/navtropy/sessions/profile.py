"""One user's counts with pages by name, so that they can be set against any analysis."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from navtropy.clicks.batch import OUTSIDE
from navtropy.counts.pages import PageTable
from navtropy.counts.running import entropy
from navtropy.counts.view import UserCounts
from navtropy.markov.tables import UserLinks
from navtropy.sessions.users import UserTable


@dataclass(frozen=True)
class Profile:
    key: int
    clicks: int
    sessions: int
    last_click: int
    entropy: float | None
    links: list[tuple[str, str, int]]
    trail: list[str]
    session_open: bool

    @classmethod
    def of(cls, key: int, users: UserTable, pages: PageTable) -> "Profile | None":
        if (row := users.find(key)) is None:
            return None
        packed = users.pack(np.array([row]))
        user, links = packed.users[0], packed.links(np.arange(len(pages), dtype=np.int32))
        trail = [pages.names[page] for page in user["trail"]]
        if OUTSIDE in trail:
            del trail[trail.index(OUTSIDE) + 1 :]
        return cls(
            key=key,
            clicks=int(user["clicks"]),
            sessions=int(user["sessions"]),
            last_click=int(user["last_click"]),
            entropy=entropy(user["cost"], user["transitions"], user["clicks"]),
            links=[
                (pages.names[source], pages.names[target], int(count))
                for source, target, count in zip(
                    links.sources, links.targets, links.counts, strict=True
                )
            ],
            trail=trail[::-1],
            session_open=bool(user["step"]),
        )

    def numbered(self, states: Mapping[str, int]) -> UserCounts:
        """Leaves out the pages that are too new to have a state."""
        known = [(states[a], states[b], n) for a, b, n in self.links if a in states and b in states]
        sources, targets, counts = np.array(known, np.int64).reshape(-1, 3).T
        ends = sources.astype(np.int32), targets.astype(np.int32)
        links = UserLinks(np.array([0, len(known)]), *ends, counts)
        trail: list[int] = []
        for page in self.trail:
            trail = [*trail, states[page]] if page in states else []
        return UserCounts(self.key, self.clicks, self.entropy, links, trail, self.session_open)
