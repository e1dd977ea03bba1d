"""Which streams have handed over to a newer one, as a log does when it is rotated."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from navtropy.times import MINUTE

HANDOVER = 3 * MINUTE
"""A steady stream's successor begins within this time of its end."""
_OVERLAP = 10 * MINUTE  # A new server starts before the one that it replaces has stopped.


class End(NamedTuple):
    time: int
    stream: str
    latest_successor: int


def replaced(ends: Iterable[End], beginnings: Iterable[tuple[int, str]]) -> set[str]:
    """Each new stream replaces one other at most: the one that ended nearest to its beginning."""
    waiting, found = sorted(ends), set()
    for began, name in sorted(beginnings):
        at = bisect_left(waiting, (began,))
        near = [
            end
            for end in waiting[max(at - 2, 0) : at + 2]
            if end.stream != name and end.time - _OVERLAP <= began <= end.latest_successor
        ]
        if near:
            waiting.remove(nearest := min(near, key=lambda end: abs(end.time - began)))
            found.add(nearest.stream)
    return found
