"""The records that their syntax, their time or their origin already rules out."""

import time

import numpy as np

from navtropy.arrays import Mask, Records
from navtropy.clicks.drops import Drop
from navtropy.clicks.memo import Verdicts
from navtropy.formats.ambiguous_times import AMBIGUOUS_TIME
from navtropy.formats.fields import Field
from navtropy.formats.parser import ParsedLines
from navtropy.formats.spans import Kind
from navtropy.formats.timestamps import NO_TIME
from navtropy.times import DAY, SECOND

FURTHEST_AHEAD = 1826 * DAY

# What Cloudflare's `ClientRequestSource`, `ParentRayID` and `WorkerSubrequest` say of a visitor.
_VISITORS = {b"", b"eyeball", b"orangetoorange", b"unknown", b"1", b"9", b"0", b"00", b"false"}
_by_originator = Verdicts(lambda text: Drop.SUBREQUEST * (text.lower() not in _VISITORS))


def parsing_drops(records: ParsedLines) -> list[Records]:
    """Columns of drops, in the order in which they apply."""
    unread = records.spans.kinds == Kind.UNREAD.value
    verdicts = [
        (_other_output(records, unread), Drop.OTHER_OUTPUT),
        (unread, Drop.MALFORMED),
        (records.times == NO_TIME, Drop.BAD_TIME),
        (records.times == AMBIGUOUS_TIME, Drop.AMBIGUOUS_TIME),
        (records.times > int(time.time()) * SECOND + FURTHEST_AHEAD, Drop.FUTURE_TIME),
    ]
    found = [rows * np.uint8(drop) for rows, drop in verdicts if rows.any()]
    if records.has(Field.ORIGINATOR):
        found.append(_by_originator(records[Field.ORIGINATOR]))
    return found or [np.zeros(len(records), np.uint8)]


def _other_output(records: ParsedLines, unread: Mask) -> Mask:
    """A container also logs its start, its errors and whatever else it likes."""
    wrapped: Mask = records.spans.has_sure_prefix | (records.spans.envelopes > 0)
    if wrapped.any():
        is_json = records.spans.kinds == Kind.JSON.value
        wrapped &= unread | (is_json & ~records[Field.PAGE].present & ~records[Field.EVENT].present)
    return wrapped
