"""What has been learned about sites, hosts, pages and cohorts, in tables of a fixed size.

A key can be in one of a few neighbouring slots. When all are taken the weakest makes way, so what
is kept depends on the traffic alone, and no sweep is needed.
"""

from typing import NamedTuple

import numpy as np

from navtropy.arrays import Record, Records
from navtropy.native.index import mix
from navtropy.native.kernels import kernel

_WAYS = 8
_MOST_WEIGHT = 64


def _layout(*counters: str) -> np.dtype[np.void]:
    return np.dtype([("key", "u8"), *((name, "i4") for name in ("weight", *counters))], align=True)


SITE = _layout(
    *("has_clicks", "has_host", "sends_paths"),
    "has_subrequests",  # Its log has more than page views.
    *("linked_views", "loading_views"),  # Views of known pages, and those that loaded something.
    *("api_pages", "api_opened"),  # Paths like an API's, and those that proved to be pages.
    *("lone_data", "data_bursts"),  # A framework's requests for data, and those that began a burst.
    *(
        "event_links",
        "event_repeats",
    ),  # Events whose referrer was the last page, or the same again.
    *("same_delays", "other_delays"),  # Clicks that took as long as the last to that page, or not.
    *("proven_visits", "browsing_visits", "browsing_with_assets"),
    *(
        "steps",
        "linked_steps",
        "paused_steps",
        "paced_steps",
        "uneven_steps",
    ),  # Clients' first few.
)
HOST = _layout(
    "standing",
    "matches",  # Referers that named a page which the client had been on.
    "entries",  # Visits that began with it.
    *("has_paths", "bare_run"),
)
PAGE = _layout(
    "requests",  # The latest from the site's own pages. Of those, so many
    *("prompt", "instant"),  # came soon after their page, or at once;
    *("timed", "marked"),  # kept to a beat or a delay, or had a path like an API's;
    *("stayed", "ignored"),  # left the visitor where they were, and of those, came at once.
    *("named", "named_later"),  # Views that a Referer named, and those that it took a while to.
    "led",  # Links followed from it.
    "delay",  # How long after its page the last request came.
    *("views", "verdict", "settled", "is_api", "visitor", "is_shared"),
)
COHORT = _layout("visits", "proven")
"""`proven` are those that were like a person's."""


class Facts(NamedTuple):
    sites: Records
    hosts: Records
    pages: Records
    cohorts: Records

    @classmethod
    def empty(cls) -> "Facts":
        sizes = (SITE, 1 << 13), (HOST, 1 << 14), (PAGE, 1 << 17), (COHORT, 1 << 16)
        return cls(*(np.zeros(size, layout) for layout, size in sizes))


@kernel
def home(table: Records, key: np.uint64) -> int:
    """The slot in which a key is most likely to be."""
    return int(np.int64(mix(key) >> np.uint64(1)) & len(table) - 1)


@kernel
def find(table: Records, key: np.uint64) -> int:
    """A key's slot, or else the one that it would take."""
    first = weakest = home(table, key)
    for way in range(_WAYS):
        slot = first ^ way
        if table[slot]["key"] == key or not table[slot]["weight"]:
            return slot
        if table[slot]["weight"] < table[weakest]["weight"]:
            weakest = slot
    return weakest


@kernel
def claim(table: Records, key: np.uint64) -> int:
    """A key's slot. Each use adds weight, and each newcomer takes some from its neighbours."""
    slot = find(table, key)
    if table[slot]["key"] != key and table[slot]["weight"]:
        for other in range(slot & -_WAYS, (slot & -_WAYS) + _WAYS):
            table[other]["weight"] = max(table[other]["weight"] - 1, 1)
        zero(table, slot)
    entry: Record = table[slot]
    entry["key"], entry["weight"] = key, min(entry["weight"] + 1, _MOST_WEIGHT)
    return slot


@kernel
def zero(table: Records, slot: int) -> None:
    words = table[slot : slot + 1].view(np.uint32)
    for at in range(len(words)):
        words[at] = 0
