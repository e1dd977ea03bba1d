"""Clicks in columns: what reading a piece of input yields."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import xxhash

from navtropy.arrays import Ids, Ints, Keys
from navtropy.state.part import Part

OUTSIDE = "(outside)"
OTHER = "(other)"
DEFAULT_SITE = "default"

PageName = tuple[str, str]
"""A site and one of its pages."""


def page_key(site: str, page: str) -> int:
    """A page's identity, the same on every machine."""
    return xxhash.xxh3_64_intdigest(f"{len(site)}:{site}{page}".encode())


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

    def to_part(self) -> Part:
        arrays = {name: getattr(self, name) for name in ("times", "users", "pages", "page_keys")}
        return Part(arrays, {"page_names": list(self.page_names), "dropped": dict(self.dropped)})

    @classmethod
    def from_part(cls, part: Part) -> Self:
        times, users, pages, keys = (
            part.arrays[name] for name in ("times", "users", "pages", "page_keys")
        )
        names = [(site, page) for site, page in part.meta["page_names"]]
        return cls(times, users, pages, keys, names, Counter(part.meta["dropped"]))
