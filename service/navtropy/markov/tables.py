"""The shapes in which counts reach the mathematics. State 0 is always `(outside)`."""

from dataclasses import dataclass
from typing import TypeAlias

from scipy import sparse

from navtropy.arrays import Ids, Ints

OUTSIDE_STATE = 0
UNKNOWN = -1

Counts: TypeAlias = sparse.csr_array
"""Square: entry (i, j) is the number of transitions from state i to state j."""


@dataclass(frozen=True)
class Histories:
    """How often each page followed each run of pages. Rows are distinct, and in no order."""

    contexts: Ids
    """A row a history, latest page first. From a session's start on it holds `OUTSIDE_STATE`.

    Where memory ran short, the older end of a rare history is `UNKNOWN`.
    """
    targets: Ids
    fitted: Ints
    """Counts from the four sessions in five that a model may learn from."""
    held_out: Ints


@dataclass(frozen=True)
class UserLinks:
    """Several users' own counts. User u has the links from `offsets[u]` to `offsets[u + 1]`.

    A user's views of a page are the counts of the links that lead to it.
    """

    offsets: Ints
    sources: Ids
    targets: Ids
    counts: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1
