"""From the records inside batches to lines, with no Python object for each record.

A record's value holds one event, several lines or a JSON array. Its end always ends a line.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from navtropy.arrays import Ints
from navtropy.native.kernels import kernel
from navtropy.native.texts import NEWLINE, SPACE, Bytes, wide
from navtropy.sources.lines import LineCutter, chunks_of

_BRACE, _BRACKET, _RETURN = b"{[\r"
_SMALLEST_RECORD = 7
_SCHEMA_PREFIX = 5
"""A Schema Registry serializer puts a zero byte and a four-byte schema id before each value."""

# What the kernel counts, by index.
_BYTES, _ARRAYS, _EMPTY, _BINARY = range(4)


class BrokenBatchError(Exception):
    def __init__(self, index: int) -> None:
        self.index = index


def values_as_lines(
    batches: Sequence[bytes], counts: Sequence[int], skip: int
) -> tuple[bytes, Counter[str]]:
    """The lines of batches with so many records each, and what was dropped, by reason.

    In the first batch, records whose offset delta is below `skip` have been read already.
    """
    data = np.frombuffer(b"".join(batches), np.uint8)
    ends = np.cumsum(np.fromiter(map(len, batches), np.int64, len(batches)))
    lines = np.empty(len(data), np.uint8)  # A value and its newline are shorter than their record.
    arrays = np.empty((len(data) // _SMALLEST_RECORD, 2), np.int64)
    totals = np.zeros(4, np.int64)
    whole = _copy_values(data, ends, np.array(counts, np.int64), skip, lines, arrays, totals)
    if whole < len(batches):
        raise BrokenBatchError(whole)

    dropped = +Counter(empty_record=int(totals[_EMPTY]), binary_record=int(totals[_BINARY]))
    pieces: list[bytes | memoryview] = []
    done = 0
    for start, end in arrays[: totals[_ARRAYS]].tolist():
        events = chunks_of(lines[start:end].tobytes())
        pieces += lines[done:start].data, events.data
        dropped += events.dropped
        done = end
    chunk = LineCutter("").cut(b"".join([*pieces, lines[done : totals[_BYTES]].data]))
    return chunk.data, dropped + chunk.dropped


@kernel
def _copy_values(
    data: Bytes, ends: Ints, counts: Ints, skip: int, lines: Bytes, arrays: Ints, totals: Ints
) -> int:
    """Returns the number of batches before the first one whose records do not fill it exactly."""
    at = 0
    for batch in range(len(ends)):
        for _ in range(counts[batch]):
            length, at = _varint(data, at, ends[batch])
            if not 0 < length <= ends[batch] - at:
                return batch
            end = at + length
            _, at = _varint(data, at + 1, end)  # Past the attributes, and the timestamp.
            offset_delta, at = _varint(data, at, end)
            key_size, at = _varint(data, at, end)
            if key_size > end - at:
                return batch
            value_size, at = _varint(data, at + max(key_size, 0), end)
            if max(value_size, 0) >= end - at:  # The headers follow, in one byte at least.
                return batch
            if batch > 0 or offset_delta >= skip:
                _append(data, at, at + value_size, lines, arrays, totals)
            at = end
        if at != ends[batch]:
            return batch
    return len(ends)


@kernel
def _varint(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """A zigzag number and the place after it, which is past `end` if the number is broken."""
    bits = shift = 0
    while at < end and shift < 64:
        byte = wide(data[at])
        bits, shift, at = bits | (byte & 0x7F) << shift, shift + 7, at + 1
        if byte < 0x80:
            return (bits >> 1) ^ -(bits & 1), at
    return 0, end + 1


@kernel
def _append(data: Bytes, start: int, end: int, lines: Bytes, arrays: Ints, totals: Ints) -> None:
    """Add one value to `lines`, and note where it lies if it is a JSON array."""
    if end <= start:
        totals[_EMPTY] += 1
        return
    if data[start] == 0 and end - start > _SCHEMA_PREFIX:
        first = data[start + _SCHEMA_PREFIX]
        if first not in (_BRACE, _BRACKET):  # Avro or Protobuf.
            totals[_BINARY] += 1
            return
        start += _SCHEMA_PREFIX
    while end > start and data[end - 1] == NEWLINE:
        end -= 1
    at, size = totals[_BYTES], end - start
    for byte in range(np.uint64(size)):  # Unsigned indexes let the compiler copy whole words.
        lines[np.uint64(at) + byte] = data[np.uint64(start) + byte]
    lines[at + size] = NEWLINE
    totals[_BYTES] += size + 1

    if size < 2:
        return
    first, second = data[start], data[start + 1]
    if first == _BRACE and second in (NEWLINE, _RETURN):  # Indented JSON becomes one line.
        for place in range(at, at + size):
            if lines[place] == NEWLINE:
                lines[place] = SPACE
    elif first == _BRACKET and second in (_BRACE, NEWLINE, _RETURN, SPACE):
        arrays[totals[_ARRAYS], 0], arrays[totals[_ARRAYS], 1] = at, at + size + 1
        totals[_ARRAYS] += 1
