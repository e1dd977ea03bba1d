"""How many different pages, seen by how many users, each pattern has had."""

import numpy as np
from xxhash import xxh3_64_intdigest

from navtropy.counts.patterns import PathPattern
from navtropy.state.part import Part

ENOUGH = 60
"""The weight that each wildcard's different values must reach: 10 long slugs, or 60 plain words."""
USERS = 3
"""So that no one visitor makes a family, and no family's name holds what one alone has seen."""
_MOST_ENTRIES = 200_000


class PatternEvidence:
    """It holds only hashes. When it is full it starts again, which can only delay a family."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._totals: dict[int, int] = {}

    def add(self, key: int, pattern: PathPattern, user: int) -> bool:
        """Count a page of the pattern with this key. Returns whether that proves the pattern."""
        if len(self._seen) > _MOST_ENTRIES:
            self._seen, self._totals = set(), {}
        # Plain words are counted apart, so that slugs prove nothing about `/products/search`.
        key ^= pattern.plain << 2
        proven = self._count(key, str(user), 1, USERS)
        for tally, (value, weight) in enumerate(zip(pattern.values, pattern.weights, strict=True)):
            proven &= self._count(key ^ tally + 1, value, weight, ENOUGH)
        return proven

    def save(self) -> Part:
        columns = {"seen": self._seen, "keys": self._totals, "totals": self._totals.values()}
        return Part({name: np.fromiter(column, np.uint64) for name, column in columns.items()})

    def restore(self, part: Part) -> None:
        seen, keys, totals = (part.arrays[name].tolist() for name in ("seen", "keys", "totals"))
        self._seen, self._totals = set(seen), dict(zip(keys, totals, strict=True))

    def _count(self, tally: int, value: str, weight: int, enough: int) -> bool:
        total = self._totals.get(tally, 0)
        if total >= enough:
            return True
        if (entry := xxh3_64_intdigest(value.encode(), tally)) not in self._seen:
            self._seen.add(entry)
            total = self._totals[tally] = total + weight
        return total >= enough
