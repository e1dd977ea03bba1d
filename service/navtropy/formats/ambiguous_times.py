"""Numbers that may be dates, and would pass for epoch times of the 1970s."""

import re

import numpy as np

from navtropy.arrays import Ints
from navtropy.formats.fields import Field
from navtropy.formats.spans import Spans
from navtropy.times import DAY, SECOND

AMBIGUOUS_TIME = -2

_EARLY = 3000 * DAY  # After any date of twelve digits that is taken for milliseconds.
_SPREADSHEET_DAYS = 36_526 * SECOND, 51_136 * SECOND  # The years 2000 to 2039.
_BARE_DATE = re.compile(rb"(199|20[0-4])\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4})?")


def mark_ambiguous(times: Ints, spans: Spans) -> bool:
    """Mark times such as `20270102`, and a spreadsheet's counts of days.

    Some streams count seconds from
    zero, so marking stops at the first small number that is neither. True if there is one.
    """
    first_day, last_day = _SPREADSHEET_DAYS
    if times.min(initial=_EARLY) >= _EARLY:
        return False
    rows = np.flatnonzero((times >= 0) & (times < _EARLY))
    texts = spans[Field.TIME][rows].otherwise(spans[Field.DATE][rows])
    for row, text in zip(rows, texts.tolist(), strict=True):
        if b":" in text:
            continue
        if not (first_day <= times[row] < last_day or _BARE_DATE.fullmatch(text)):
            return True
        times[row] = AMBIGUOUS_TIME
    return False
