"""Clicks in columns: what reading a piece of input yields."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import xxhash

from navtropy.arrays import Ids, Ints, Keys, Records
from navtropy.state.part import Part

OUTSIDE = "(outside)"
OTHER = "(other)"
DEFAULT_SITE = "default"

PageName = tuple[str, str]
"""A site and one of its pages."""

CLICK = np.dtype(
    [
        ("time", "i8"),
        ("user", "u8"),
        ("segment", "u8"),
        ("referrer", "u8"),  # The `page_key` that the Referer's path would have here, or 0.
        ("page", "i4"),  # The only column that depends on how pages are numbered.
        ("site", "u4"),  # A hash, where the record is a request or has a referrer.
        ("origin", "u4"),  # A hash of the site and the Referer's host, or 0.
        ("agent_or_id", "u4"),  # A hash of a request's agent, or an event's id or sender (`marks`).
        ("url", "u2"),  # A hash of the path and query, which tells a reload from a like page.
        ("status", "u2"),  # 0 for an event.
        ("marks", "u2"),  # See `navtropy.clicks.marks`.
        ("method", "u1"),  # An index into `marks.METHODS`.
        ("drop", "u1"),  # Not 0: no click, and counted as a drop already. It is only evidence.
    ]
)
"""What passes from reading to sessions. With only a time, a user and a page it is a plain click."""


def count_clicks(rows: Records) -> int:
    """Of `CLICK` records, those that are not yet counted as a drop."""
    return len(rows) - int(np.count_nonzero(rows["drop"]))


def page_key(site: str, page: str) -> int:
    """A page's identity, the same on every machine."""
    return xxhash.xxh3_64_intdigest(f"{len(site)}:{site}{page}".encode())


class NamedRows(NamedTuple):
    """`CLICK` records, and the pages that their `page` is an index into."""

    rows: Records
    keys: Keys
    names: Sequence[PageName]


@dataclass
class ClickBatch:
    """Clicks in input order, with the records that were dropped on the way to them."""

    times: Ints
    users: Keys
    """A keyed hash of the site and the user's id."""
    pages: Ids
    """Indexes into `page_keys` and `page_names`."""
    page_keys: Keys
    """The `page_key` of each page clicked. A key may repeat."""
    page_names: Sequence[PageName]
    """Looked up only for pages that are new, so it may be lazy."""
    dropped: Counter[str] = field(default_factory=Counter)
    user_ids: dict[int, str] = field(default_factory=dict)
    """Plain ids by hash. Empty unless the reader was asked to keep them."""
    segments: Keys | None = None
    """Codes as `navtropy.clicks.segments` describes them."""
    segment_names: dict[int, str] = field(default_factory=dict)
    """By id, for the segments of named fields that these clicks are in."""
    detailed: NamedRows | None = None
    """Where there are requests or referrers: the clicks in full, and the evidence between them."""

    def named_rows(self) -> NamedRows:
        return self.detailed or NamedRows(self.rows(), self.page_keys, self.page_names)

    def rows(self) -> Records:
        """As `CLICK` records, whose pages index `page_keys` and `page_names`."""
        rows = np.zeros(len(self.times), CLICK)
        rows["time"], rows["user"], rows["page"] = self.times, self.users, self.pages
        if self.segments is not None:
            rows["segment"] = self.segments
        return rows

    def to_part(self) -> Part:
        arrays = {name: getattr(self, name) for name in ("times", "users", "pages", "page_keys")}
        if self.segments is not None:
            arrays["segments"] = self.segments
        meta = {"page_names": list(self.page_names), "dropped": dict(self.dropped)}
        if self.detailed:
            arrays |= {"detailed": self.detailed.rows, "detailed_keys": self.detailed.keys}
            meta["detailed_names"] = list(self.detailed.names)
        return Part(arrays, meta | {"segment_names": list(self.segment_names.items())})

    @classmethod
    def from_part(cls, part: Part) -> Self:
        times, users, pages, keys = (
            part.arrays[name] for name in ("times", "users", "pages", "page_keys")
        )
        names = [(site, page) for site, page in part.meta["page_names"]]
        dropped, segments = Counter(part.meta["dropped"]), part.arrays.get("segments")
        batch = cls(times, users, pages, keys, names, dropped, segments=segments)
        batch.segment_names = dict(part.meta.get("segment_names", ()))
        if "detailed" in part.arrays:
            names = [(site, page) for site, page in part.meta["detailed_names"]]
            batch.detailed = NamedRows(part.arrays["detailed"], part.arrays["detailed_keys"], names)
        return batch
