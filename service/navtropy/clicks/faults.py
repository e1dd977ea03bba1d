"""The records that their syntax or their time already rules out."""

import time

import numpy as np

from navtropy.arrays import Records
from navtropy.clicks.drops import Drop
from navtropy.formats.parser import ParsedLines
from navtropy.formats.spans import Kind
from navtropy.formats.timestamps import AMBIGUOUS_TIME, NO_TIME
from navtropy.times import DAY, SECOND

FURTHEST_AHEAD = 1826 * DAY


def parsing_drops(records: ParsedLines) -> list[Records]:
    """Columns of drops, in the order in which they apply."""
    verdicts = [
        (records.spans.kinds == Kind.UNREAD.value, Drop.MALFORMED),
        (records.times == NO_TIME, Drop.BAD_TIME),
        (records.times == AMBIGUOUS_TIME, Drop.AMBIGUOUS_TIME),
        (records.times > int(time.time()) * SECOND + FURTHEST_AHEAD, Drop.FUTURE_TIME),
    ]
    found = [rows * np.uint8(drop) for rows, drop in verdicts if rows.any()]
    return found or [np.zeros(len(records), np.uint8)]
