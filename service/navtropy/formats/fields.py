"""The fields of a record."""

from enum import IntEnum
from typing import NamedTuple


class Field(IntEnum):
    REQUEST = 0
    STATUS = 1
    METHOD = 2
    TIME = 3
    DATE = 4
    PAGE = 5
    QUERY = 6
    SITE = 7
    HOST = 8
    USER = 9
    CHOSEN_USER = 10
    """The configured field. Unlike `USER`, it outranks the address in an access log."""
    ADDRESS = 11
    FORWARDED = 12
    AGENT = 13
    COOKIES = 14
    PURPOSE = 15
    EVENT = 16
    REFERRER = 17
    DESTINATION = 18
    """`Sec-Fetch-Dest`."""
    MODE = 19
    """`Sec-Fetch-Mode`."""
    CONTENT_TYPE = 20
    """Of the response."""
    REQUESTED_WITH = 21
    ACCEPT = 22
    SET_COOKIE = 23
    DEVICE = 24
    BROWSER = 25
    """A browser's name or agent. Unlike `AGENT`, it decides only the click's segment."""
    SEGMENT_1 = 26
    SEGMENT_2 = 27
    SEGMENT_3 = 28
    EVENT_ID = 29
    ORIGINATOR = 30
    """Who made a request that a CDN logged: a visitor, or the CDN itself."""
    CACHE_CONTROL = 31
    """Of the request."""
    # The rest mean something only beside certain others: see `dialects.py` and `json_lines.py`.
    MESSAGE = 32
    PROPERTIES = 33
    FULL_URL = 34
    SCREEN = 35
    CODE = 36
    CLIENT = 37
    TRACKER_ID = 38
    UUID = 39
    REFERRER_HOST = 40
    EDGE = 41


SEGMENT_FIELDS = (Field.SEGMENT_1, Field.SEGMENT_2, Field.SEGMENT_3)


class Meaning(NamedTuple):
    field: Field
    rank: int
    """Of several names that a record has for one field, the lowest rank is used."""


CONFIGURED, OWN = 0, 1
OWN_KEYS = {
    "user": Field.USER,
    "page": Field.PAGE,
    "ts": Field.TIME,
    "site": Field.SITE,
    "referrer": Field.REFERRER,
    "device": Field.DEVICE,
    "browser": Field.BROWSER,
    "event_id": Field.EVENT_ID,
}
"""navtropy's own events. In a record with the first three, other names give only segments."""

OWN_NAMES = frozenset(key.encode() for key in OWN_KEYS)

FOLD = bytes(range(256)).lower().replace(b"-", b"_").replace(b" ", b"_")
"""A translation table under which `User Agent`, `user-agent` and `USER_AGENT` are one name."""
