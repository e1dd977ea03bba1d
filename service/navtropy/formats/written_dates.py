"""Dates as people, spreadsheets and JavaScript write them, rewritten in the order of RFC 3339.

Only spellings with one reading are taken: `2 Mar 2026 10:00`, `Monday, March 2nd, 2026 at 10:00
AM`, `02.03.2026 10:00` or `20260302T100000Z`, but not `02/03/2026`.
"""

import numpy as np

from navtropy.arrays import Ids
from navtropy.native.intrinsics import STRIDE
from navtropy.native.kernels import kernel
from navtropy.native.texts import COLON, COMMA, DASH, DOT, SPACE, Bytes, Texts, wide


def packed_words(words: bytes) -> tuple[int, ...]:
    """Words of up to seven letters as numbers, which a kernel compares in one step."""
    return tuple(map(int.from_bytes, words.split()))


MONTHS = np.array(packed_words(b"jan feb mar apr may jun jul aug sep oct nov dec"))
UTC_NAMES = packed_words(b"z utc gmt")
LOWER_CASE = 0x20

_IGNORED = packed_words(b"mon tue wed thu fri sat sun at of t st nd rd th")
_AM, _PM = packed_words(b"am pm")
_PLUS, _ZERO, _NINE, _A, _Z = b"+09az"
_WIDTH = len("2026-03-02 10:00:00.000000+0000")


def as_rfc_3339(texts: Texts) -> Texts:
    """A row that cannot be read comes out empty. The ranges of numbers are not checked."""
    data = np.zeros(len(texts) * _WIDTH + STRIDE, np.uint8)
    starts = np.arange(len(texts), dtype=np.int32) * _WIDTH
    ends = starts.copy()
    _rewrite(texts.data, texts.starts, texts.ends, data, ends)
    return Texts(data, starts, ends)


@kernel
def digits(data: Bytes, at: int, end: int, most: int) -> tuple[int, int]:
    """The number that starts here, or -1, and the place after it."""
    value, place, stop = 0, at, min(end, at + most)
    while place < stop and _ZERO <= data[np.uint64(place)] <= _NINE:
        value, place = value * 10 + data[np.uint64(place)] - _ZERO, place + 1
    return value if place > at else -1, place


@kernel
def _put(target: Bytes, at: int, number: int, width: int, then: int) -> int:
    rest = np.uint64(number)
    for place in range(at + width - 1, at - 1, -1):
        target[np.uint64(place)], rest = _ZERO + wide(rest % np.uint64(10)), rest // np.uint64(10)
    target[at + width] = then
    return at + width + 1


@kernel
def _rewrite(data: Bytes, starts: Ids, ends: Ids, target: Bytes, places: Ids) -> None:
    for row in range(len(starts)):
        at, end = wide(starts[row]), wide(ends[row])
        year = month = day = hour = -1
        minute = second = micros = half_day = sign = offset = 0
        sound, has_offset = True, False
        while at < end and sound:
            start, byte = at, data[np.uint64(at)]
            if _A <= byte | LOWER_CASE <= _Z:
                word, named = 0, 0
                while at < end and _A <= data[np.uint64(at)] | LOWER_CASE <= _Z:
                    if at < start + 3:
                        word = word << 8 | data[np.uint64(at)] | LOWER_CASE
                    at += 1
                for index in range(12):
                    named = index + 1 if MONTHS[index] == word else named
                if has_offset:  # What follows an offset names the zone.
                    continue
                if named:
                    sound, month = month < 0, named
                elif word == _AM or word == _PM:  # noqa: SIM109
                    half_day = word
                elif word in UTC_NAMES:
                    sign = _PLUS
                else:
                    sound = word in _IGNORED
            elif (byte == _PLUS or byte == DASH) and hour >= 0:  # noqa: SIM109
                offset, at = digits(data, at + 1, end, 4)
                if at - start <= 3:
                    minutes = 0
                    if at < end and data[at] == COLON:
                        minutes, at = digits(data, at + 1, end, 2)
                    offset = offset * 100 + minutes if minutes >= 0 else -1
                sound, sign, has_offset = offset >= 0 and not has_offset, wide(byte), True
            elif _ZERO <= byte <= _NINE:
                number, at = digits(data, at, end, 15)
                size, following = at - start, data[at] if at < end else SPACE
                if size in (8, 14) and year < 0:
                    date = number if size == 8 else number // 10**6
                    year, month, day = date // 10_000, date // 100 % 100, date % 100
                if size == 8:
                    continue
                if hour < 0 and (size in (6, 14) or (size <= 2 and following == COLON)):
                    if size > 2:
                        hour, minute = number // 10_000 % 100, number // 100 % 100
                        second = number % 100
                    else:
                        hour = number
                        minute, at = digits(data, at + 1, end, 2)
                        if at < end and data[at] == COLON:
                            second, at = digits(data, at + 1, end, 2)
                    if at + 1 < end and (data[at] == DOT or data[at] == COMMA):
                        unit, at = 100_000, at + 1
                        while at < end and _ZERO <= data[at] <= _NINE:
                            micros += unit * (data[at] - _ZERO)
                            unit, at = unit // 10, at + 1
                    sound = minute >= 0 and second >= 0
                elif size == 4 and year < 0:
                    year = number
                elif size > 2:
                    sound = False
                elif month < 0 and (year >= 0 if day < 0 else year < 0 and following == DOT):
                    month = number  # After the year, or between dots and after the day.
                elif day < 0:
                    day = number
                else:  # A spreadsheet's 02-Mar-26.
                    sound = year < 0 and month >= 0 and data[start - 1] == DASH
                    year = 2000 + number
            else:
                at += 1

        if not sound or min(year, month, day, hour) < 0 or (half_day and not 1 <= hour <= 12):
            continue
        if half_day:
            hour = hour % 12 + 12 * (half_day == _PM)
        at = _put(target, wide(places[row]), year, 4, DASH)
        at = _put(target, _put(target, at, month, 2, DASH), day, 2, SPACE)
        at = _put(target, _put(target, at, hour, 2, COLON), minute, 2, COLON)
        at = _put(target, _put(target, at, second, 2, DOT), micros, 6, sign)
        places[row] = (_put(target, at, offset, 4, SPACE) if sign else at) - 1
