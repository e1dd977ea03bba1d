"""Lines of text built from numpy columns of bytes, with no Python object for each line."""

from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from navtropy.arrays import Ints, Records
from navtropy.times import SECOND

Column = NDArray[np.bytes_]
"""Texts of one width. Zero bytes pad them, on either side, and `lines` leaves those out."""

_ROWS_AT_ONCE = 2048  # So few padded lines stay in the processor's cache.


def texts(values: Iterable[str]) -> Column:
    return np.array([value.encode() for value in values], np.bytes_)


_TWO_DIGITS = texts(f"{number:02}" for number in range(60))
_THREE_DIGITS = texts(f"{number:03}" for number in range(1000))


def decimals(numbers: Records) -> Column:
    """Of numbers that are not negative."""
    width = len(str(numbers.max(initial=0)))
    digits, rest = np.empty((len(numbers), width), np.uint8), numbers
    for place in range(width):
        shown = (rest > 0) | (place == 0)
        rest, digit = np.divmod(rest, 10)
        digits[:, -1 - place] = (digit + ord("0")) * shown
    return digits.view(f"S{width}")[:, 0]


def formatted_seconds(times: Ints, layout: str) -> tuple[Column, Column, str]:
    """The pieces of ordered times in a `strftime` layout that has only plain text after `%S`."""
    before, _, after = layout.partition("%S")
    minutes, seconds = np.divmod(times // SECOND, 60)
    # Formatting a date is slow, so each minute is formatted once.
    first = np.diff(minutes, prepend=minutes[:1] - 1) > 0
    moments = (datetime.fromtimestamp(60 * minute, UTC) for minute in minutes[first].tolist())
    heads = texts(moment.strftime(before) for moment in moments)
    return heads[np.cumsum(first) - 1], _TWO_DIGITS[seconds], after


def milliseconds(times: Ints) -> Column:
    return _THREE_DIGITS[times // 1000 % 1000]


def lines(*pieces: str | Column) -> bytes:
    """A line for each row of the columns. A string is the same in every line."""
    parts = [texts([piece]) if isinstance(piece, str) else piece for piece in (*pieces, "\n")]
    columns = np.broadcast_arrays(*parts)
    return b"".join(
        np.rec.fromarrays([column[start : start + _ROWS_AT_ONCE] for column in columns])
        .tobytes()
        .translate(None, b"\0")
        for start in range(0, len(columns[0]), _ROWS_AT_ONCE)
    )
