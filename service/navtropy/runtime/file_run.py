"""The stages run over files: sorting takes the place of a Reader, and nothing is saved."""

from __future__ import annotations

import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_128_intdigest

from navtropy.analysis.recorder import SessionRecorder
from navtropy.analysis.snapshot import LinkSnapshot, Snapshot
from navtropy.arrays import Records, as_bytes, grown
from navtropy.clicks.batch import CLICK, count_clicks
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.files import display_name, read_file
from navtropy.clicks.ordering import believed_end, in_time_order
from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.runtime.messages import InputReport, OrderedClicks
from navtropy.runtime.pipeline import Pipeline
from navtropy.runtime.results import Status

if TYPE_CHECKING:
    from navtropy.alerts.models import Marker
    from navtropy.analysis.site import SiteAnalysis

log = logging.getLogger(__name__)

_KEY = bytes(16)  # No hash outlives the run, and a fixed key makes every run give the same result.
_FIRST_ROOM = 256 << 20


class FileRun:
    """The `Results` of some files."""

    def __init__(
        self,
        paths: Sequence[Path],
        settings: Settings,
        *,
        quick: bool = False,
        keep_ids: bool = False,
        recorder: SessionRecorder | None = None,
        progress: Callable[[int], None] = lambda size: None,
    ) -> None:
        # A report must be able to show the days of all its alerts.
        alerts = settings.alerts.model_copy(update={"keep_days": sys.maxsize})
        settings = settings.model_copy(update={"alerts": alerts})
        self.pipeline = Pipeline(settings, live=False, quick=quick)
        self.pipeline.sessionizer.recorder = recorder
        self.user_ids: dict[int, str] = {}
        self._settings = settings
        self._pages, self._dropped = PageDictionary(), Counter[str]()
        self._analyses: dict[str, SiteAnalysis] = {}
        rows = in_time_order(self._read(paths, keep_ids, progress))
        # As one batch, so that the most viewed pages get in whatever the order of the files.
        self.pipeline.count(OrderedClicks(rows, self._pages, believed_end(rows)))
        self.pipeline.finish()
        self._status = self.pipeline.status(InputReport(dropped=self._dropped))
        if not self._status.clicks:
            raise NavtropyError(self._why_no_clicks(paths, Counter(self._status.dropped)))

    def status(self) -> Status:
        return self._status

    def mark(self, markers: Iterable[Marker]) -> None:
        self.pipeline.aggregator.annotations.mark(markers)
        self._status = self.pipeline.status(InputReport(dropped=self._dropped))

    def links(self) -> LinkSnapshot:
        return self.pipeline.aggregator.link_snapshot()

    def analysis(self, site: str) -> SiteAnalysis:
        from navtropy.analysis.site import SiteAnalysis

        if site not in self._analyses:
            self._analyses[site] = SiteAnalysis(self._snapshot.site(site), self._settings)
        return self._analyses[site]

    def analyses(self) -> Mapping[str, SiteAnalysis]:
        return {site: self.analysis(site) for site in self._status.totals.sites}

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self.pipeline.snapshot()

    def _read(
        self, paths: Sequence[Path], keep_ids: bool, progress: Callable[[int], None]
    ) -> Records:
        # Joining batches at the end would hold them twice. Memory that is not touched is free.
        read, size = np.zeros(_FIRST_ROOM, np.uint8), 0
        seen: dict[int, Path] = {}
        segmented = self.pipeline.aggregator.alerting is not None  # Nothing else reads segments.
        for path in paths:
            settings, start = self._settings.input, size
            for batch in read_file(
                path, settings, _KEY, keep_ids=keep_ids, segmented=segmented, progress=progress
            ):
                self._dropped += batch.dropped
                self.pipeline.aggregator.segments.learn(batch.segment_names)
                more = as_bytes(self._pages.number(batch))
                read = grown(read, size := size + len(more), factor=4)
                read[size - len(more) : size] = more
                self.user_ids.update(batch.user_ids)
            if size == start or len(paths) == 1:
                continue
            checksum = xxh3_128_intdigest(read[start:size].data)
            if checksum in seen:
                log.warning("%s has the same clicks as %s, and is left out", path, seen[checksum])
                self._dropped["repeated_file"] += count_clicks(read[start:size].view(CLICK))
                size = start
            else:
                seen[checksum] = path
        clicks = read[:size].view(CLICK)
        if not len(clicks):
            raise NavtropyError(self._why_no_clicks(paths, self._dropped))
        return clicks

    @staticmethod
    def _why_no_clicks(paths: Sequence[Path], dropped: Counter[str]) -> str:
        where = display_name(paths[0]) if len(paths) == 1 else f"the {len(paths)} files"
        drops = ", ".join(f"{n:,} {reason}" for reason, n in dropped.most_common())
        if not drops:
            return f"no clicks in {where}: there are no records"
        return f"no clicks in {where}: every record was dropped ({drops}); try `navtropy check`"
