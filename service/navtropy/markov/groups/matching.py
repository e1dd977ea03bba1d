"""Ids that follow a group from one run to the next, by the pages that mark it."""

from collections.abc import Mapping, Sequence
from math import hypot

Signature = Mapping[str, float]
"""A weight for each of a group's main pages, by name, since page numbers change."""

_SAME = 0.5
_REMEMBERED = 30


def match(
    current: Sequence[Signature], known: Mapping[int, Signature]
) -> tuple[list[int], dict[int, Signature]]:
    """An id for each current group, and what to pass as `known` next time.

    The closest pairs are matched first, so that when a group splits, the part most like it keeps
    its id. A group that is gone is remembered, and has its id again if it comes back.

    >>> match([{"/b": 1}, {"/new": 1}], {1: {"/a": 1}, 2: {"/b": 3, "/c": 1}})[0]
    [2, 3]
    """
    pairs = [
        (-_cosine(signature, old), place, number)
        for place, signature in enumerate(current)
        for number, old in known.items()
    ]
    ids = [0] * len(current)
    for distance, place, number in sorted(pairs):
        if -distance >= _SAME and not ids[place] and number not in ids:
            ids[place] = number
    for place, number in enumerate(ids):
        ids[place] = number or max([*known, *ids]) + 1
    # The highest id is always kept, so that none is ever given out twice.
    gone = sorted(set(known) - set(ids))[-_REMEMBERED:]
    return ids, {number: known[number] for number in gone} | dict(zip(ids, current, strict=True))


def _cosine(one: Signature, other: Signature) -> float:
    product = sum(weight * other.get(page, 0.0) for page, weight in one.items())
    return product and product / (hypot(*one.values()) * hypot(*other.values()))
