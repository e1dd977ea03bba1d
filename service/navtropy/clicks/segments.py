"""What kind of visit a click belongs to, packed into 64 bits.

From the lowest bit up: the device, the browser, how the visitor arrived, and a hash for each field
that the settings name. A part that is 0 is unknown. The code depends on the record alone, so every
worker finds the same.
"""

from enum import IntEnum

import numpy as np
import xxhash

from navtropy.arrays import Ids, Keys

DEVICES = (
    "", "iPhone", "iPad", "Android", "Windows", "Mac", "Chromebook", "Linux",
    "mobile", "tablet", "desktop",
)  # fmt: skip
BROWSERS = (
    "", "in-app browser", "Edge", "Opera", "Samsung Internet", "Yandex Browser", "UC Browser",
    "Firefox", "Internet Explorer", "Chrome", "Safari",
)  # fmt: skip


class Arrival(IntEnum):
    UNKNOWN = 0
    DIRECT = 1
    SEARCH = 2
    SOCIAL = 3
    LINK = 4
    EMAIL = 5
    ADVERT = 6
    CAMPAIGN = 7


_ARRIVALS = (
    "", "with no referrer", "from a search engine", "from a social network", "from a link",
    "from an email", "from an advert", "from a campaign",
)  # fmt: skip

FIELDS = 3
BROWSER_SHIFT, ARRIVAL_SHIFT, _FIRST_FIELD_SHIFT, _FIELD_BITS = 4, 8, 11, 17
DIMENSIONS = ("device", "browser", "client", "arrival", *["field"] * FIELDS)
"""A client is a device and a browser together."""

# A segment's id is its part of the code, plus the first id of its dimension.
_FIRST_IDS = {"device": 0, "browser": 16, "arrival": 32, "client": 256, "field": 1 << _FIELD_BITS}


def split(codes: Keys) -> Ids:
    """The id of each code's segment in each of `DIMENSIONS`, or 0."""
    bits = codes.astype(np.int64)
    device, browser = bits & 15, bits >> BROWSER_SHIFT & 15
    parts = [device, browser, (bits & 255) * (device * browser > 0), bits >> ARRIVAL_SHIFT & 7]
    parts += [bits >> field_shift(n) & (1 << _FIELD_BITS) - 1 for n in range(FIELDS)]
    ids = np.stack(parts, axis=1)
    firsts = np.array([_FIRST_IDS[name] for name in DIMENSIONS])
    return np.where(ids > 0, ids + firsts, 0).astype(np.int32)


def dimension(segment: int) -> str:
    return [name for name, first in _FIRST_IDS.items() if first <= segment][-1]


def fixed_name(segment: int) -> str | None:
    """The name of any segment but a field's."""
    part = segment - _FIRST_IDS[kind := dimension(segment)]
    if kind == "client":
        return f"{DEVICES[part & 15]} {BROWSERS[part >> BROWSER_SHIFT]}"
    names = {"device": DEVICES, "browser": BROWSERS, "arrival": _ARRIVALS}.get(kind)
    return names[part] if names else None


def field_shift(field: int) -> int:
    return _FIRST_FIELD_SHIFT + _FIELD_BITS * field


def field_parts(codes: Keys, field: int) -> Keys:
    """What each code has in one field's place."""
    return codes >> np.uint64(field_shift(field)) & np.uint64((1 << _FIELD_BITS) - 1)


def field_part(name: str) -> int:
    """What stands in a code for a segment such as `release 42`."""
    return 1 + xxhash.xxh3_64_intdigest(name.encode()) % ((1 << _FIELD_BITS) - 1)


def field_id(part: int) -> int:
    return _FIRST_IDS["field"] + part
