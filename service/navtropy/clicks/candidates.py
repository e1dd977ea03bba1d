"""The records of a batch that are still being read, with what is known of each."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from navtropy.arrays import Ints, Mask, Records
from navtropy.clicks.pages import PageColumn
from navtropy.clicks.sites import SiteColumn
from navtropy.native.texts import Texts


@dataclass
class Candidates:
    rows: Ints
    """Their places among the parsed lines."""
    methods: Records
    statuses: Records
    """0 for an event."""
    sites: SiteColumn
    pages: PageColumn
    paths: Texts
    queries: Texts
    marks: Records
    kinds: Records
    """The `Drop` that the URL or the headers give, whatever the method and the status."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def requests(self) -> Mask:
        return np.asarray(self.statuses > 0)

    def where(self, wanted: Mask) -> Self:
        if wanted.all():
            return self
        places = np.flatnonzero(wanted)
        return type(self)(*(getattr(self, field.name)[places] for field in fields(self)))
