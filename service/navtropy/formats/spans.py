"""Where the fields of each line lie. Every syntax has one scanner, which fills this in.

The scanners are kernels of our own because the columnar readers of polars and pyarrow refuse a
whole batch for one malformed line, or let an open quote swallow the lines after it.
"""

from enum import IntEnum
from typing import Protocol

import numpy as np

from navtropy.arrays import Ids, Ints
from navtropy.formats.fields import Field
from navtropy.native.intrinsics import STRIDE
from navtropy.native.kernels import kernel
from navtropy.native.texts import DASH, NEWLINE, Bytes, Texts, as_array, seek

FIELDS = len(Field)
UNRANKED = 255
_LAST_DASHED = int(Field.STATUS)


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


class Spans:
    """The lines of a batch that are not blank, and what has been found in them."""

    def __init__(self, data: bytes) -> None:
        # A crash or a copytruncate leaves runs of NULs, and concatenated files leave marks.
        text = as_array(data.replace(b"\0", b""))
        starts, ends = np.empty((2, len(text) // 2), np.int32)  # Little of this is ever touched.
        count = _find_lines(text, starts, ends)
        self.lines = Texts(text, starts[:count], ends[:count])
        self.bounds: Ids = np.zeros((2, FIELDS, count), np.int32)
        """Starts, then ends, by field and line."""
        self.kinds: Bytes = np.zeros(count, np.uint8)
        self.escapes: Bytes = np.zeros(count, np.uint8)
        """The escape character met in a line, if any."""

    def __getitem__(self, field: Field) -> Texts:
        return Texts(self.lines.data, self.bounds[0, field], self.bounds[1, field])

    def arrays(self) -> tuple[Bytes, Ids, Ids, Ids, Bytes, Bytes]:
        lines = self.lines
        return lines.data, lines.starts, lines.ends, self.bounds, self.kinds, self.escapes

    def forget(self, rows: slice) -> None:
        self.bounds[:, :, rows] = self.kinds[rows] = self.escapes[rows] = 0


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
    return size > 1 or (size == 1 and (first != DASH or field <= _LAST_DASHED))
