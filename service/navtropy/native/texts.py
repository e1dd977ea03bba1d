"""A column of byte strings that stay where they were read, so that no row becomes an object."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from navtropy.arrays import Ids, Ints, Mask
from navtropy.native.intrinsics import STRIDE, common_length, distance
from navtropy.native.kernels import kernel

Bytes = NDArray[np.uint8]

SPACE, QUOTE, BACKSLASH, COLON, COMMA, DASH, DOT, SLASH, NEWLINE = b' "\\:,-./\n'

wide = cast(Callable[[Any], int], np.int64)
"""In a kernel `int` keeps a number's width, and `np.int64` is no `int` to a type checker."""


def as_array(data: bytes) -> Bytes:
    """A copy that ends in `STRIDE` newlines, so that kernels can read a stride at a time."""
    array = np.empty(len(data) + STRIDE, np.uint8)
    array[:-STRIDE], array[-STRIDE:] = np.frombuffer(data, np.uint8), NEWLINE
    return array


@cache
def byte_set(members: bytes) -> Mask:
    table = np.zeros(256, np.bool_)
    table[list(members)] = True
    return table


@dataclass(frozen=True, slots=True)
class Texts:
    """Row i is `data[starts[i]:ends[i]]`. An empty row is a missing value.

    `data` goes on for at least `STRIDE` bytes after every row.
    """

    data: Bytes
    starts: Ids
    ends: Ids

    @staticmethod
    def of(values: Sequence[bytes]) -> "Texts":
        offsets = np.cumsum([0, *map(len, values)], dtype=np.int32)
        return Texts(as_array(b"".join(values)), offsets[:-1], offsets[1:])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Ints | slice) -> "Texts":
        if isinstance(rows, slice):
            return Texts(self.data, self.starts[rows], self.ends[rows])
        return Texts(self.data, self.starts.take(rows), self.ends.take(rows))

    @property
    def present(self) -> Mask:
        return self.ends > self.starts

    def byte(self, offset: int) -> Bytes:
        """Each row's byte at this offset, or 0 past its end."""
        places = self.starts + offset
        found: Bytes = self.data.take(places, mode="clip") * (places < self.ends)
        return found

    def tolist(self) -> list[bytes]:
        empty = Texts(self.data, self.starts, self.starts)
        packed = self.joined(empty)
        text = packed.data.tobytes()
        return [
            text[a:b] for a, b in zip(packed.starts.tolist(), packed.ends.tolist(), strict=True)
        ]

    def until(self, stops: bytes) -> "Texts":
        """Each row up to the first of these bytes, of which there are one to four."""
        ends = np.empty_like(self.ends)
        # Always four, or the kernel would be compiled again for each number.
        _find(self.data, self.starts, self.ends, tuple(stops.ljust(4, stops[:1])), ends)
        return Texts(self.data, self.starts, ends)

    def after(self, head: "Texts", gap: int) -> "Texts":
        """What is left of each row `gap` bytes past the end of its `head`."""
        return Texts(self.data, np.minimum(head.ends + gap, self.ends), self.ends)

    def parameter(self, name: str, separators: bytes) -> "Texts":
        """The first value of `name=value` in each row, as in a query or a Cookie header."""
        starts, ends = np.zeros_like(self.starts), np.zeros_like(self.ends)
        wanted = as_array(f"{name}=".encode())[:-STRIDE]
        _parameter(self.data, self.starts, self.ends, wanted, byte_set(separators), starts, ends)
        return Texts(self.data, starts, ends)

    def repeats(self) -> Mask:
        """Whether each row is the same as the one before it."""
        same = np.zeros(len(self), np.bool_)
        _compare(self.data, self.starts, self.ends, same)
        return same

    def joined(self, other: "Texts") -> "Texts":
        """Each row followed by the other's, with a space between them if both are present."""
        sizes = self.ends - self.starts + other.ends - other.starts + (self.present & other.present)
        ends = np.cumsum(sizes, dtype=np.int32)
        starts = ends - sizes
        data = np.full(int(sizes.sum()) + STRIDE, SPACE, np.uint8)
        _copy(self.data, self.starts, self.ends, data, starts)
        _copy(other.data, other.starts, other.ends, data, ends - (other.ends - other.starts))
        return Texts(data, starts, ends)

    def replaced(self, rows: Ints, values: "Texts") -> "Texts":
        """With `values` in place of these rows, which are distinct and in order."""
        if len(rows) in (0, len(self)):
            return values if len(rows) else self
        shared = values.data is self.data
        shift = 0 if shared else len(self.data)
        starts, ends = self.starts.copy(), self.ends.copy()
        starts[rows], ends[rows] = values.starts + shift, values.ends + shift
        return Texts(self.data if shared else np.append(self.data, values.data), starts, ends)

    def otherwise(self, other: "Texts") -> "Texts":
        """Each row, or the other's where it is missing."""
        rows = np.flatnonzero(~self.present & other.present)
        return self.replaced(rows, other[rows])

    def rewritten(self, where: Mask, function: Callable[[bytes], bytes]) -> "Texts":
        """With a function applied to some rows, once for each distinct value."""
        rows = np.flatnonzero(where)
        if not len(rows):
            return self
        return self.replaced(rows, Texts.of(list(map(cache(function), self[rows].tolist()))))


@kernel
def seek(data: Bytes, at: int, end: int, stops: tuple[int, ...]) -> int:
    """The place of the first of these bytes from `at` on, or `end`."""
    while at < end:
        gap = distance(data, at, stops)
        if gap < STRIDE:
            return min(at + gap, end)
        at += STRIDE
    return end


@kernel
def _find(data: Bytes, starts: Ids, ends: Ids, stops: tuple[int, ...], found: Ids) -> None:
    for row in range(len(starts)):
        found[row] = seek(data, wide(starts[row]), wide(ends[row]), stops)


@kernel
def is_repeat(data: Bytes, starts: Ids, ends: Ids, row: int) -> bool:
    """Whether a row is the same as the one before it."""
    here, above = np.uint64(row), np.uint64(max(row - 1, 0))
    at, end, earlier = wide(starts[here]), wide(ends[here]), wide(starts[above])
    if not row or end - at != ends[above] - earlier:
        return False
    while True:
        same = common_length(data, at, data, earlier)
        if at + same >= end or same < STRIDE:
            return at + same >= end
        at, earlier = at + STRIDE, earlier + STRIDE


@kernel
def _compare(data: Bytes, starts: Ids, ends: Ids, same: Mask) -> None:
    for row in range(len(starts)):
        same[row] = is_repeat(data, starts, ends, row)


@kernel
def _copy(data: Bytes, starts: Ids, ends: Ids, target: Bytes, places: Ids) -> None:
    for row in range(len(starts)):
        start, place = np.uint64(starts[row]), np.uint64(places[row])
        for offset in range(np.uint64(ends[row] - starts[row])):
            target[place + offset] = data[start + offset]


@kernel
def _parameter(
    data: Bytes, starts: Ids, ends: Ids, name: Bytes, separators: Mask, firsts: Ids, lasts: Ids
) -> None:
    for row in range(len(starts)):
        at, end = wide(starts[row]), ends[row]
        while at < end:
            start, same = at, 0
            while at < end and same < len(name) and data[at] == name[same]:
                at, same = at + 1, same + 1
            while at < end and not separators[data[at]]:
                at += 1
            if same == len(name):
                firsts[row], lasts[row] = start + same, at
                break
            at += 1
