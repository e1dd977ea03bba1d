"""What each recent visitor has done, so that one visitor is never more than a few trials.

The table has a fixed size. With more visitors at once than it holds, the newcomers are left out,
and the tests run on a sample.
"""

import numpy as np

from navtropy.arrays import Record, Records
from navtropy.detect.keys import combined
from navtropy.native.index import ABSENT
from navtropy.native.kernels import kernel
from navtropy.times import HOUR, MINUTE

MAX_VISITORS = 2**17
TRAIL = 3
"""How many earlier pages a trial's context may hold."""
ACTIVE = 30 * MINUTE
"""A visitor keeps their place for so long after a click."""
REMEMBERED = 7 * HOUR
"""By then a visitor who comes back has a new hash."""
_WORDS, _WAYS = 16, 4

VISITOR = np.dtype(
    [
        ("last_click", "i8"),
        ("hash", "u4"),
        ("rare_moves", "u4"),  # In a row, up to the latest.
        ("trial", "i8"),  # The serial number of the trial on the page that they are on, or 0.
        ("page", "u8"),
        ("family", "u8"),
        ("trail", "u4", TRAIL),  # The pages before that one, latest first, then how they arrived.
        ("salt", "u4"),  # From a time, not the hash, so that no result depends on the secret key.
        ("done", "u8", _WORDS),  # A Bloom filter. A crawler fills it, and then counts no more.
    ],
    align=True,
)


@kernel
def first_place(visitor: int) -> int:
    return visitor % (MAX_VISITORS // _WAYS) * _WAYS


@kernel
def place_of(visitors: Records, visitor: int, time: int) -> int:
    """Where a visitor's record is. A new one takes the place of the longest idle, if it can."""
    first = first_place(visitor)
    idlest, longest = ABSENT, ACTIVE
    for place in range(first, first + _WAYS):
        idle = min(time - visitors[place]["last_click"], REMEMBERED)
        if visitors[place]["hash"] == visitor and idle < REMEMBERED:
            return place
        if idle > longest:
            idlest, longest = place, idle
    if idlest != ABSENT:
        record = visitors[idlest]
        record["hash"], record["last_click"] = visitor, time
        record["salt"] = time // 1000
        record["trial"] = record["page"] = record["family"] = record["rare_moves"] = 0
        for word in range(_WORDS):
            record["done"][word] = 0
        for back in range(TRAIL):
            record["trail"][back] = 0
    return idlest


@kernel
def first_time(visitor: Record, action: np.uint64) -> bool:
    """Note that a visitor does something, and say whether it is new to them."""
    bits, new = combined(action, visitor["salt"]), False
    for _ in range(2):
        word, bit = bits % np.uint64(_WORDS), np.uint64(1) << (bits >> np.uint64(58))
        new |= not visitor["done"][word] & bit
        visitor["done"][word] |= bit
        bits = bits << np.uint64(32) | bits >> np.uint64(32)
    return new


@kernel
def nth_time(visitor: Record, action: np.uint64, most: int) -> int:
    """How many times a visitor has now done something; 0 if more than `most`."""
    for nth in range(1, most + 1):
        if first_time(visitor, action + np.uint64(nth)):
            return nth
    return 0
