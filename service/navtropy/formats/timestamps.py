"""Times as logs and exports spell them. Spellings may be mixed, and none is guessed at."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from navtropy.arrays import Ids, Ints, Mask
from navtropy.config.input import InputSettings
from navtropy.formats.written_dates import LOWER_CASE, MONTHS, UTC_NAMES, as_rfc_3339, digits
from navtropy.native.kernels import kernel
from navtropy.native.texts import (
    COLON,
    COMMA,
    DASH,
    DOT,
    SLASH,
    SPACE,
    Bytes,
    Texts,
    is_repeat,
    wide,
)
from navtropy.times import DAY, HOUR, MINUTE, SECOND, from_datetime, to_datetime

NO_TIME = -1
EPOCH_FORMAT = "%s"
"""The `time_format` which says that every number is an epoch number."""

_PLUS, _E, _T, _UPPER_E = b"+etE"
_FIRST_YEAR, _LAST_YEAR = 1970, 2999
_MONTH_STARTS = (
    np.arange((_LAST_YEAR + 1 - _FIRST_YEAR) * 12 + 1)
    .astype("M8[M]")
    .astype("M8[D]")
    .view(np.int64)
)
_UNITS = np.array([10**18 // 10**decimal for decimal in range(20)])
_QUARTER = 15 * MINUTE
_DIGITS_ONLY_FROM = 19900101_000000 * 1000  # That date, taken for milliseconds, is the year 2600.


def read_times(times: Texts, dates: Texts | None, settings: InputSettings) -> Ints:
    """Event times, or `NO_TIME`. A time of day takes its date from `dates`."""
    if dates:
        short = np.flatnonzero((times.byte(1) == COLON) | (times.byte(2) == COLON))
        times = times.replaced(short, dates[short].joined(times[short])).otherwise(dates)
    if (pattern := settings.time_format) and pattern != EPOCH_FORMAT:
        times = times.rewritten(times.present, lambda text: _respell(text, pattern))
    result, local = _parsed(times)
    unread = (result == NO_TIME) | (result >= _DIGITS_ONLY_FROM)
    if unread.any() and len(rows := np.flatnonzero(unread & times.present)):
        again, local[rows] = _parsed(as_rfc_3339(times[rows]))
        result[rows] = np.where(again == NO_TIME, result[rows], again)
    if settings.timezone != "UTC" and local.any():
        quarters, which = np.unique(result[local] // _QUARTER, return_inverse=True)
        zone = ZoneInfo(settings.timezone)
        walls = (to_datetime(quarter * _QUARTER) for quarter in quarters)
        shifts = [from_datetime(wall.replace(tzinfo=zone)) - from_datetime(wall) for wall in walls]
        result[local] += np.array(shifts)[which]
    return np.maximum(result, NO_TIME)


def _parsed(times: Texts) -> tuple[Ints, Mask]:
    """The times, and which of them have no offset."""
    result, local = np.empty(len(times), np.int64), np.zeros(len(times), np.bool_)
    _parse(times.data, times.starts, times.ends, _MONTH_STARTS, result, local)
    return result, local


def _respell(text: bytes, pattern: str) -> bytes:
    try:
        return datetime.strptime(text.decode(), pattern).isoformat().encode()
    except ValueError:
        return text


@kernel
def _parse(data: Bytes, starts: Ids, ends: Ids, months: Ints, times: Ints, local: Mask) -> None:
    def fraction(at: int, end: int) -> tuple[int, int]:
        """The decimals that start here, in units of 10⁻¹⁸, and the place after them."""
        value, place = 0, at
        if at + 1 < end and (data[at] == DOT or data[at] == COMMA):
            place += 1
            while place < end and 0x30 <= data[np.uint64(place)] <= 0x39:
                value += _UNITS[min(place - at, 19)] * (data[np.uint64(place)] - 0x30)
                place += 1
        return value, place

    for row in range(len(starts)):
        start, end = wide(starts[row]), wide(ends[row])
        if is_repeat(data, starts, ends, row):  # A busy log has one time on many lines.
            times[row], local[row] = times[row - 1], local[row - 1]
            continue
        times[row] = NO_TIME
        number, at = digits(data, start, end, 19)
        if number < 0:
            continue

        if at == end or (data[at] != DASH and data[at] != SLASH):
            decimals, at = fraction(at, end)
            # `1.7E+09` is how a spreadsheet writes a number whose last digits it has lost.
            if at + 1 < end and data[at] | LOWER_CASE == _E:
                signed = data[at] != _UPPER_E and data[at + 1] == _PLUS
                power, at = digits(data, at + 1 + signed, end, 2)
                if not 0 <= power <= 18 or number > 8:
                    continue
                for _ in range(power):
                    number, decimals = number * 10 + decimals // 10**17, decimals % 10**17 * 10
            if at < end:
                continue
            # The size tells the unit: seconds, milliseconds, microseconds or nanoseconds.
            if number < 10**11:
                times[row] = number * SECOND + decimals // 10**12
            elif number < 10**14:
                times[row] = number * 1000 + decimals // 10**15
            else:
                times[row] = number if number < 10**17 else number // 1000
            continue

        mark = data[at]
        if at - start == 4:  # 2027-01-02
            year = number
            month, at = digits(data, at + 1, end, 2)
            if at >= end or data[at] != mark:
                continue
            day, at = digits(data, at + 1, end, 2)
        elif at + 4 < end and data[at + 4] == mark:  # 02/Jan/2027
            day, month = number, 0
            name = wide(data[at + 1]) << 16 | wide(data[at + 2]) << 8 | data[at + 3]
            for index in range(12):
                if MONTHS[index] == name | 0x202020:
                    month = index + 1
            year, at = digits(data, at + 5, end, 4)
        else:
            continue
        if not (_FIRST_YEAR <= year <= _LAST_YEAR and 1 <= month <= 12 and at < end):
            continue
        month += (year - _FIRST_YEAR) * 12
        if not 1 <= day <= months[month] - months[month - 1]:
            continue

        if data[at] | LOWER_CASE != _T and data[at] != SPACE and data[at] != COLON:
            continue
        hour, at = digits(data, at + 1, end, 2)
        if at >= end or data[at] != COLON:
            continue
        minute, at = digits(data, at + 1, end, 2)
        second = 0
        if at < end and data[at] == COLON:
            second, at = digits(data, at + 1, end, 2)
        decimals, at = fraction(at, end)
        if not (0 <= hour < 24 and 0 <= minute < 60 and 0 <= second <= 60):
            continue
        time = (months[month - 1] + day - 1) * DAY + hour * HOUR + minute * MINUTE
        time += second * SECOND + decimals // 10**12

        local[row] = at == end
        if at < end and data[at] == SPACE:
            at += 1
        if at < end and (data[at] == _PLUS or data[at] == DASH):
            sign = 1 if data[at] == DASH else -1
            hour, at = digits(data, at + 1, end, 2)
            minute = 0
            if at < end:
                minute, at = digits(data, at + (data[at] == COLON), end, 2)
            if not (0 <= hour < 24 and 0 <= minute < 60):
                continue
            time += sign * (hour * HOUR + minute * MINUTE)
        elif 0 < end - at <= 3:
            name = 0
            while at < end:
                name, at = name << 8 | data[at] | LOWER_CASE, at + 1
            if name not in UTC_NAMES:
                continue
        if at == end:
            times[row] = time
