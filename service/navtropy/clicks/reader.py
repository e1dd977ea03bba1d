"""From the lines of one stream to clicks."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from navtropy.arrays import Ints, Records
from navtropy.clicks.advice import Examples, UserWatch
from navtropy.clicks.batch import ClickBatch
from navtropy.clicks.drops import FAULTS, Drop
from navtropy.clicks.faults import parsing_drops
from navtropy.clicks.pages import PageNamer, paths_and_queries
from navtropy.clicks.segmenting import SegmentFinder
from navtropy.clicks.sites import SiteNamer
from navtropy.clicks.users import UserFinder
from navtropy.clicks.views import ViewFilter, are_requests
from navtropy.config.input import InputSettings
from navtropy.formats import parser
from navtropy.formats.fields import Field
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import Texts

_BATCH_MEMORY = 40 << 20


class _Shared:
    """All that depends on the settings alone, so that a thousand streams need one set of memos."""

    def __init__(self, settings: InputSettings) -> None:
        # glibc keeps up to twice the largest block yet freed. Without this one, which is never
        # touched, it gives a batch's memory back each time and short lines read a fifth slower.
        np.empty(_BATCH_MEMORY // 2, np.uint8)
        self.syntaxes = parser.Syntaxes(settings)
        self.views, self.sites = ViewFilter(settings), SiteNamer(settings)
        self.pages, self.users = PageNamer(settings), UserFinder(settings)
        self.segments = SegmentFinder(settings)


@lru_cache(maxsize=2)
def _shared(settings: str) -> _Shared:
    return _Shared(InputSettings.model_validate_json(settings))


@dataclass
class ExaminedBatch:
    """A batch, with the workings that `navtropy check` shows."""

    batch: ClickBatch
    records: parser.ParsedLines
    drops: Records
    """A `Drop` for each record."""
    rows: Ints
    """The record of each click."""
    ids: Texts
    """The user of each click."""


class ClickReader:
    """Bad input never raises: every record comes out as a click or as a drop with its reason."""

    def __init__(
        self,
        settings: InputSettings,
        key: bytes,
        *,
        name: str,
        path: Path | None = None,
        keep_ids: bool = False,
        context: dict[str, Any] | None = None,
    ) -> None:
        self.settings, self.name = settings, name
        self._key, self._keep_ids = key, keep_ids
        self._site = settings.site_of(str(path.absolute()) if path else name)
        self._shared = _shared(settings.model_dump_json())
        self.parser = parser.Parser(self._shared.syntaxes, context)
        self._examples, self.user_watch = Examples(name), UserWatch(name, settings.user_cookie)

    def context(self) -> dict[str, Any]:
        """What a new reader needs to go on from here. Lines with no header need nothing."""
        return self.parser.context()

    def read(self, data: bytes) -> ClickBatch:
        """Read whole lines. The last needs no newline."""
        reading = self.examine(data)
        self.log_faults(reading)
        return reading.batch

    def log_faults(self, reading: ExaminedBatch) -> None:
        for reason in reading.batch.dropped.keys() & FAULTS:
            self._examples.note(Drop[reason.upper()], reading.drops, reading.records.spans.lines)

    def examine(self, data: bytes) -> ExaminedBatch:
        shared, records = self._shared, self.parser.parse(data)
        requests = are_requests(records)
        drops = _first(
            *parsing_drops(records),
            *shared.views.verdicts(records, requests),
            ~records[Field.PAGE].present * np.uint8(Drop.NO_PAGE),
        )

        rows = np.flatnonzero((drops == 0) & records.counted)
        sites = shared.sites.find(records, rows, requests[rows], self._site)
        paths, queries = paths_and_queries(records[Field.PAGE][rows])
        queries = queries.otherwise(records[Field.QUERY][rows])
        pages, by_page = shared.pages.find(sites, paths, queries, requests[rows])
        drops[rows] = later = _first(by_page, sites.invalid * np.uint8(Drop.BAD_SITE))

        # Most requests are gone by now, and the agent is the longest field.
        kept = np.flatnonzero(later == 0)
        if records.has(Field.AGENT):
            drops[rows[kept]] = by_agent = shared.views.by_agent(records[Field.AGENT][rows[kept]])
            kept = kept[by_agent == 0]
        ids, addresses = shared.users.find(records, rows[kept], requests[rows[kept]])
        self.user_watch.note(addresses, len(ids))
        if not ids.present.all():
            drops[rows[kept[~ids.present]]] = Drop.NO_USER
            kept, ids = kept[ids.present], ids[np.flatnonzero(ids.present)]

        rows, pages, drops = rows[kept], pages[kept], drops * records.counted
        users = keyed_hashes(self._key, ids, sites[kept].hashes(self._key))
        batch = ClickBatch(records.times[rows], users, pages.places, pages.keys, pages.names)
        batch.segments, batch.segment_names = shared.segments.find(
            records, rows, queries[kept], requests[rows]
        )
        counts = enumerate(np.bincount(drops[drops > 0]).tolist())
        batch.dropped = Counter({Drop(code).reason: count for code, count in counts if count})
        if self._keep_ids:
            distinct, firsts = np.unique(users, return_index=True)
            names = map(bytes.decode, ids[firsts].tolist())
            batch.user_ids = dict(zip(distinct.tolist(), names, strict=True))
        return ExaminedBatch(batch, records, drops, rows, ids)


def _first(*verdicts: Records) -> Records:
    """Each row's first drop."""
    drops = verdicts[0]
    for verdict in verdicts[1:]:
        drops = drops + verdict * (drops == 0)
    return drops
