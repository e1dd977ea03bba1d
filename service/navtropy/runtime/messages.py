"""What the stages pass on. Transitions go as plain `TRANSITION` records."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import BaseModel

from navtropy.arrays import Floats, Records, joined
from navtropy.clicks.batch import CLICK
from navtropy.clicks.clock.watermark import Span, StreamTrouble
from navtropy.clicks.dictionary import PageDictionary
from navtropy.runtime.results import SourceStatus
from navtropy.sessions.navigation.findings import LearnedPath
from navtropy.times import NEVER


class SourceReport(BaseModel):
    """What shows whether a source still gives clicks."""

    records: int = 0
    unused: int = 0
    """Records since its last click."""
    unusable: int = 0
    """Records since the last one that could be understood."""
    top_drop: str | None = None
    advice: str | None = None
    """What is wrong with the unusable records and how to mend it, in `check`'s words."""
    fault: str | None = None
    """Why it cannot be read, if that is known."""


class InputReport(BaseModel):
    """Where the reading stands."""

    sources: list[SourceStatus] = []
    checks: list[SourceReport] = []
    """One for each of `sources`."""
    dropped: dict[str, int] = {}
    released: int = 0
    held: int = 0
    late: int = 0
    until: int = NEVER
    span: Span = Span()
    troubles: list[StreamTrouble] = []


@dataclass
class OrderedClicks:
    """From a Reader to a Sessionizer."""

    rows: Records
    """`CLICK` records in time order, whose pages are numbered by `pages`."""
    pages: PageDictionary
    until: int
    """Later batches have no earlier clicks, except for late ones."""
    segment_names: dict[int, str] = field(default_factory=dict)
    """For the Aggregator: those of the clicks that have been read, released or not."""

    @classmethod
    def join(cls, batches: "list[OrderedClicks]") -> "OrderedClicks":
        """Batches of one Reader, end to end. Their pages may be renumbered in place."""
        if not batches:
            return cls(np.zeros(0, CLICK), PageDictionary(), NEVER)
        pages = batches[-1].pages
        for batch in batches:
            if batch.pages is not pages:
                column = batch.rows["page"]
                reduced, numbers = batch.pages.reduced_to(column)
                column[:] = pages.admit(reduced.keys, reduced.names)[numbers[column]]
        return cls(joined([batch.rows for batch in batches]), pages, batches[-1].until)


@dataclass(frozen=True)
class UserReport:
    """From the Sessionizers to the Aggregator: the figures that only they can know."""

    tally: Floats
    """As `tally_users` gives it, by the Aggregator's numbers of sites."""
    totals: dict[str, int]
    """As `Sessionizer.totals` gives them."""
    dropped: dict[str, int]
    learned: list[LearnedPath]
