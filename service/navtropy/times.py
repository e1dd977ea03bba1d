"""Event time: whole microseconds since the Unix epoch."""

from datetime import UTC, datetime, timedelta
from time import time_ns

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

NEVER = -(1 << 62)
"""Before every time: what a clock shows until its first event."""

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_datetime(time: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(time))


def from_datetime(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def wall_clock() -> int:
    return time_ns() // 1000
