"""What following a file's requests makes of them, for `navtropy check`."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from navtropy.arrays import Records, joined
from navtropy.clicks.batch import OUTSIDE, ClickBatch, PageName
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.limits import log_limits
from navtropy.clicks.ordering import believed_end, in_time_order
from navtropy.config.settings import Settings
from navtropy.runtime.messages import InputReport, OrderedClicks
from navtropy.runtime.pipeline import Pipeline
from navtropy.sessions.navigation.findings import LearnedPath


@dataclass(frozen=True)
class Followed:
    pages: Counter[PageName]
    dropped: Counter[str]
    """To add to the reader's drops. A count may be negative."""
    inferred: int
    learned: list[LearnedPath]
    limits: list[str]
    """What this log cannot show."""


class DryRun:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pages, self._rows = PageDictionary(), list[Records]()

    def add(self, batch: ClickBatch) -> None:
        self._rows.append(self._pages.number(batch))

    def finish(self) -> Followed | None:
        if not sum(map(len, self._rows)):
            return None
        rows, self._rows = in_time_order(joined(self._rows)), []
        pipeline = Pipeline(self._settings, live=False, quick=True)
        pipeline.count(OrderedClicks(rows, self._pages, believed_end(rows)))
        pipeline.finish()
        links, status = pipeline.aggregator.links, pipeline.status(InputReport())
        views = np.bincount(links.targets, links.counts - links.inferred).astype(np.int64)
        pages = {pipeline.pages.name(n): count for n, count in enumerate(views.tolist()) if count}
        dropped = pipeline.sessionizer.dropped.copy()
        dropped.update(links.taken_back)
        return Followed(
            Counter({name: count for name, count in pages.items() if name[1] != OUTSIDE}),
            dropped,
            int(links.by_site["inferred"].sum()),
            status.learned,
            list(log_limits(rows, origin_only=pipeline.sessionizer.navigation.origin_only())),
        )
