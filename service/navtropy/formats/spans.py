"""Where the fields of each line lie. Every syntax has one scanner, which fills this in.

The scanners are kernels of our own because the columnar readers of polars and pyarrow refuse a
whole batch for one malformed line, or let an open quote swallow the lines after it.
"""

from enum import IntEnum
from typing import Protocol, Self

import numpy as np

from navtropy.arrays import Ids, Ints, Mask
from navtropy.formats.fields import Field
from navtropy.native.intrinsics import STRIDE
from navtropy.native.kernels import kernel
from navtropy.native.texts import DASH, NEWLINE, Bytes, Texts, as_array, seek

FIELDS = len(Field)
UNRANKED = 255
_LAST_KEEPING_A_DASH = int(Field.STATUS)


class Kind(IntEnum):
    """What a line was read as."""

    UNREAD = 0
    EVENT = 1
    JSON = 2
    TABLE = 3
    COMBINED = 4
    VIRTUAL_HOST = 5
    LOAD_BALANCER = 6
    HAPROXY = 7
    CUSTOM = 8
    ENVOY = 9
    PROXY_MANAGER = 10
    # These two last only until the line has been scanned again, without its wrapper.
    PREFIXED = 254
    ENVELOPE = 255


class Spans:
    """The lines of a batch that are not blank, and what has been found in them."""

    def __init__(self, lines: Texts) -> None:
        """Each line must be followed by a newline, perhaps after blanks."""
        self.lines, count = lines, len(lines)
        self.bounds: Ids = np.empty((2, FIELDS, count), np.int32)
        """Starts, then ends, by field and line."""
        self.in_use: Mask = np.zeros(FIELDS, np.bool_)
        """A format has few of the fields, so a field's bounds are zeroed only on its first use."""
        self.kinds: Bytes = np.zeros(count, np.uint8)
        self.escapes: Bytes = np.zeros(count, np.uint8)
        """The escape character met in a line, if any."""
        self.outer_starts: Ids = lines.starts.copy()
        """Where each line started before its prefixes were removed."""
        self.prefixes: Bytes = np.zeros(count, np.uint8)
        self.envelopes: Bytes = np.zeros(count, np.uint8)
        """How many of each have been removed. Prefixes count from the last envelope."""
        self.has_sure_prefix: Mask = np.zeros(count, np.bool_)
        """A prefix was one that only a container runtime or syslog writes."""

    @classmethod
    def of(cls, data: bytes) -> Self:
        # A crash or a copytruncate leaves runs of NULs in a log.
        text = as_array(data.replace(b"\0", b""))
        # Room for the most lines that there could be. Memory that is never touched is free.
        starts, ends = np.empty((2, len(text) // 2), np.int32)
        count = _find_lines(text, starts, ends)
        return cls(Texts(text, starts[:count], ends[:count]))

    @classmethod
    def inside(cls, values: Texts) -> Self:
        """With a field's values as the lines. The byte after each is overwritten."""
        values.data[values.ends[values.present]] = NEWLINE
        return cls(values)

    def use(self, *fields: Field) -> None:
        for field in fields:
            if not self.in_use[field]:
                self.bounds[:, field], self.in_use[field] = 0, True

    def __getitem__(self, field: Field) -> Texts:
        self.use(field)
        return Texts(self.lines.data, self.bounds[0, field], self.bounds[1, field])

    def has(self, field: Field) -> bool:
        return bool(self.in_use[field] and self.bounds[1, field].any())

    def fields_in_use(self) -> list[Field]:
        return list(map(Field, np.flatnonzero(self.in_use).tolist()))

    def put(self, field: Field, values: Texts, where: Mask) -> None:
        """`values` must lie in the same data as the lines."""
        np.copyto(self[field].starts, values.starts, where=where)
        np.copyto(self[field].ends, values.ends, where=where)

    def fill(self, field: Field, source: Field, where: Mask, *, overwrite: bool = False) -> None:
        """Give a field the values of another, where it has none."""
        if self.has(source):
            where = where & self[source].present & (overwrite | ~self[field].present)
            self.put(field, self[source], where)

    def clear(self, field: Field, where: Mask) -> None:
        self[field].starts[where] = self[field].ends[where] = 0

    def arrays(self) -> tuple[Bytes, Ids, Ids, Ids, Mask, Bytes, Bytes]:
        """The first arguments of every scanner's kernel."""
        data, starts, ends = self.lines.data, self.lines.starts, self.lines.ends
        return data, starts, ends, self.bounds, self.in_use, self.kinds, self.escapes

    def forget(self, rows: slice) -> None:
        """Undo the scanning of these lines. An envelope stays open, as no header affects it."""
        self.bounds[:, self.in_use, rows] = 0
        self.kinds[rows] = self.escapes[rows] = self.prefixes[rows] = 0
        self.lines.starts[rows], self.has_sure_prefix[rows] = self.outer_starts[rows], False


class Scanner(Protocol):
    def scan(self, spans: Spans, rows: Ints) -> None:
        """Fill in those of the rows that have this syntax, and leave no mark on the others."""


@kernel
def _find_lines(data: Bytes, starts: Ids, ends: Ids) -> int:
    count, following, size = 0, 0, len(data) - STRIDE
    while following < size:
        start = following
        end = seek(data, start, size, (NEWLINE,))
        following = end + 1
        # A byte-order mark may begin any line, because files get concatenated.
        if data[start] == 0xEF and data[start + 1] == 0xBB and data[start + 2] == 0xBF:
            start += 3
        while end > start and (data[end - 1] == 0x0D or data[end - 1] == 0x20):
            end -= 1
        while start < end and data[start] == 0x20:
            start += 1
        if start < end:
            starts[count], ends[count] = start, end
            count += 1
    return count


@kernel
def is_value(field: int, size: int, first: int) -> bool:
    """Logs write `-` for no value. For a request or a status, that itself says what happened."""
    return size > 1 or (size == 1 and (first != DASH or field <= _LAST_KEEPING_A_DASH))


@kernel
def store(bounds: Ids, in_use: Mask, field: int, row: int, start: int, end: int) -> None:
    if not in_use[np.uint64(field)]:
        in_use[field] = True
        for side in range(2):
            for other in range(bounds.shape[2]):
                bounds[side, np.uint64(field), np.uint64(other)] = 0
    bounds[0, np.uint64(field), np.uint64(row)] = start
    bounds[1, np.uint64(field), np.uint64(row)] = end


@kernel
def erase(bounds: Ids, fields: int, row: int) -> None:
    """Take back what was stored for a line. `fields` has a bit for each."""
    field = 0
    while fields >> field:
        if fields >> field & 1:
            bounds[0, field, row] = bounds[1, field, row] = 0
        field += 1
