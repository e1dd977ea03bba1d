"""The names behind the detector's keys."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from navtropy.arrays import Keys
from navtropy.clicks.batch import OTHER


@dataclass(frozen=True)
class Names:
    """The tables behind it only grow, or are replaced, so any thread may keep and read one."""

    tables: Sequence[tuple[Keys, Sequence[str]]]
    sites: Sequence[str]
    segment: Callable[[int], str]

    def places(self, keys: Iterable[int]) -> dict[int, str]:
        """Of pages and families. One that has been folded away is `(other)`."""
        found = dict.fromkeys(keys, OTHER)
        wanted = np.fromiter(found, np.uint64)
        for known, names in self.tables:
            for number in np.flatnonzero(np.isin(known, wanted)).tolist():
                found[int(known[number])] = names[number]
        return found
