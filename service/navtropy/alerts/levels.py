"""The same link is tested in many series. These say which readings are one change, and which of
them explains it best."""

from navtropy.clicks.segments import dimension
from navtropy.detect.signals import Reading

_VAGUER = 0.7
"""A family says less than a page, so it must have clearly more evidence. So must "any link"."""
_NARROWER = 2.0
"""The nats by which a narrower segment must beat a wider one. There are many to choose from."""


def same_place(one: Reading, other: Reading) -> bool:
    """On one page, or on a page and on its family."""
    return _nested(one.signal.place, one.family, other.signal.place, other.family)


def same_target(one: Reading, other: Reading) -> bool:
    if one.signal.onward or other.signal.onward:
        return False
    return _nested(one.signal.target, one.target_family, other.signal.target, other.target_family)


def same_link(one: Reading, other: Reading) -> bool:
    """Going on at all falls with any main link of its page."""
    onward = one.signal.onward or other.signal.onward
    return same_place(one, other) and (onward or same_target(one, other))


def merit(reading: Reading) -> float:
    """A run's score is the likelihood that its series is the one that has changed.

    A fault for everyone scores highest in everyone's series, which has the most trials. A fault on
    iPhones scores highest in theirs, since the others' hits count against it. So it is with a page
    and its family.
    """
    signal = reading.signal
    narrowing = bool(signal.segment) + (dimension(signal.segment) == "client")
    return reading.nats * _VAGUER ** (reading.families + 2 * signal.onward) - _NARROWER * narrowing


def _nested(one: int, ones_family: int, other: int, others_family: int) -> bool:
    return one in (other, others_family) or other == ones_family
