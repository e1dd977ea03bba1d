"""JSON objects in an array, indented or run together. A document of any size is read in pieces."""

import re
from collections import Counter

import numpy as np

from navtropy.native.kernels import kernel
from navtropy.native.texts import (
    BACKSLASH,
    COLON,
    COMMA,
    NEWLINE,
    QUOTE,
    SPACE,
    Bytes,
    as_array,
    byte_set,
    seek,
)
from navtropy.sources.framing.layout import RecordLayout

_OPEN, _CLOSE, _OPEN_ARRAY, _CLOSE_ARRAY = b"{}[]"
_BETWEEN_RECORDS = byte_set(b" \t\r\n,[]\0\x1e\xef\xbb\xbf")
_VALUE_END = byte_set(b",\n{]")
_LONGEST_KEY = 256


def split_objects(
    text: bytes, layout: RecordLayout, dropped: Counter[str], *, most: int, last: bool
) -> tuple[bytes, int]:
    """An object a line, and how many bytes are used up. No more than `most` are left over."""
    data, lines = as_array(text), np.empty(2 * len(text), np.uint8)
    list_start = re.compile(rb'"%s"\s*:\s*\[' % layout.list_key.encode())
    used = written = 0
    while True:
        if layout.list_key and not layout.in_list:
            if not (found := list_start.search(text, used)):
                used = len(text) if last else max(used, len(text) - _LONGEST_KEY)
                break
            used, layout.in_list = found.end(), True
        used, written, others, too_long, layout.skipped_depth, layout.in_string, closed = _split(
            data, used, len(text), lines, written,
            layout.skipped_depth, layout.in_string, layout.in_list, most, last,
        )  # fmt: skip
        dropped += Counter(malformed=others, line_too_long=too_long)
        if not closed:
            break
        layout.in_list = False
    return lines[:written].tobytes(), used


@kernel
def _split(
    data: Bytes, at: int, size: int, lines: Bytes, written: int,
    depth: int, in_string: bool, in_list: bool, most: int, last: bool,
) -> tuple[int, int, int, int, int, bool, bool]:  # fmt: skip
    """Copy objects to `lines` until the data or the list ends. Other values are only counted."""
    used, others, too_long = at, 0, 0
    while True:
        skipping = depth > 0
        if not skipping:
            while at < size and _BETWEEN_RECORDS[data[at]]:
                if in_list and data[at] == _CLOSE_ARRAY:
                    return at + 1, written, others, too_long, 0, False, True
                at += 1
            # The position stays before a closing bracket, which a rewrite with more items moves.
            if at - used > most // 2 or last:
                used = at
            if at == size:
                break
        start, ended = at, False
        if not skipping and data[at] != _OPEN:
            while at < size and not _VALUE_END[data[at]]:
                at += 1
            if at == size and not last and size - used <= most:
                break
            used, others = at, others + 1
            continue

        # A bit for each open bracket, set for an array. With that, a torn object costs only itself.
        arrays, previous = -1, COLON
        while at < size and not ended:
            if in_string:
                at = seek(data, at, size, (QUOTE, BACKSLASH, NEWLINE))
                if at + (data[at] == BACKSLASH) >= size:
                    break
                in_string, ended = data[at] == BACKSLASH, data[at] == NEWLINE
                at += 2 if in_string and data[at + 1] != NEWLINE else 1
                continue
            byte = data[np.uint64(at)]
            if byte == _OPEN or byte == _OPEN_ARRAY:  # noqa: SIM109
                in_array = arrays & 1 and (previous == COMMA or previous == _OPEN_ARRAY)  # noqa: SIM109
                if previous != COLON and not in_array:
                    ended = True
                    break
                depth, arrays = depth + 1, arrays << 1 | (byte == _OPEN_ARRAY)
            elif byte == _CLOSE or byte == _CLOSE_ARRAY:  # noqa: SIM109
                depth, arrays = depth - 1, arrays >> 1
                ended = not depth
            in_string = byte == QUOTE
            previous = byte if byte > SPACE else previous
            at += 1

        if not (ended or last):
            if skipping or size - used > most:
                return at, written, others, too_long + (not skipping), depth, in_string, False
            break
        at = at if ended else size
        if not skipping:
            for offset in range(np.uint64(at - start)):
                byte = data[np.uint64(start) + offset]
                lines[np.uint64(written) + offset] = SPACE if byte == NEWLINE else byte
            written += at - start + 1
            lines[written - 1] = NEWLINE
        used, depth, in_string = at, 0, False
    return used, written, others, too_long, 0, False, False
