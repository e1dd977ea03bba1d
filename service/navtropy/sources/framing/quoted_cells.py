"""Rows of a table in which a quoted cell holds a line break."""

from navtropy.native.kernels import kernel
from navtropy.native.texts import NEWLINE, QUOTE, SPACE, Bytes, as_array, byte_set, seek

MAX_BREAKS = 200
"""A quote that is still open after so many lines was a stray one, and costs only its own row."""

_TAB, _RETURN = b"\t\r"
_CELL_EDGE = byte_set(b",;|\t\r\n")


def join_rows(lines: bytes, *, last: bool) -> tuple[bytes, int]:
    """The whole rows, with spaces for the line breaks in their cells, and their size."""
    if b'"' not in lines:
        return lines, len(lines)
    data = as_array(lines)
    end = _join(data, len(lines), last)
    return data[:end].tobytes(), end


@kernel
def _join(data: Bytes, size: int, last: bool) -> int:
    at = 0
    while True:
        opening = seek(data, at, size, (QUOTE,))
        if opening == size:
            return size
        at, before = opening + 1, opening - 1
        while before >= 0 and data[before] == SPACE:
            before -= 1
        if before >= 0 and not _CELL_EDGE[data[before]]:
            continue

        closing, breaks = at, 0
        while breaks <= MAX_BREAKS:
            closing = seek(data, closing, size, (QUOTE, NEWLINE))
            if closing == size or (data[closing] == QUOTE and data[closing + 1] != QUOTE):
                break
            breaks += data[closing] == NEWLINE
            closing += 1 if data[closing] == NEWLINE else 2
        if not breaks:
            at = min(closing + 1, size)
            continue
        # Many programs write TSV without quoting, so a tab shows that the cell had ended.
        stray = breaks > MAX_BREAKS or (
            before >= 0 and data[before] == _TAB and seek(data, at, closing, (_TAB,)) < closing
        )
        if closing == size and not (stray or last):
            while before >= 0 and data[before] != NEWLINE:
                before -= 1
            return before + 1

        after = closing + 1
        while after < size and data[after] == SPACE:
            after += 1
        if stray or closing == size or not _CELL_EDGE[data[after]]:
            at = seek(data, at, size, (NEWLINE,))
            continue
        for place in range(at, closing):
            if data[place] == NEWLINE or data[place] == _RETURN:
                data[place] = SPACE
        at = after
