"""From the lines of one stream to clicks."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from navtropy.arrays import Ints, Mask, Records
from navtropy.clicks import evidence
from navtropy.clicks.advice import Examples, UserWatch
from navtropy.clicks.batch import ClickBatch, NamedRows
from navtropy.clicks.candidates import Candidates
from navtropy.clicks.drops import FAULTS, Drop
from navtropy.clicks.event_ids import mark_ids
from navtropy.clicks.faults import parsing_drops
from navtropy.clicks.headers import HeaderJudge
from navtropy.clicks.marks import FROM_SCRIPT
from navtropy.clicks.pages import PageNamer, paths_and_queries
from navtropy.clicks.proxies import ProxyWatch
from navtropy.clicks.referrers import ReferrerFinder, Referrers
from navtropy.clicks.segmenting import SegmentFinder
from navtropy.clicks.sites import SiteNamer
from navtropy.clicks.users import UserFinder
from navtropy.clicks.views import BODILESS, NO_STATUS, ViewFilter, are_requests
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
        self.headers, self.referrers = HeaderJudge(), ReferrerFinder(settings, self.pages)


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
        segmented: bool = True,
        context: dict[str, Any] | None = None,
    ) -> None:
        self.settings, self.name = settings, name
        self._key, self._keep_ids, self._segmented = key, keep_ids, segmented
        self._site = settings.site_of(str(path.absolute()) if path else name)
        self._shared = _shared(settings.model_dump_json())
        self.parser = parser.Parser(self._shared.syntaxes, context)
        self._proxy_watch = ProxyWatch(context)
        self._examples, self.user_watch = Examples(name), UserWatch(name, settings.user_cookie)

    def context(self) -> dict[str, Any]:
        """What a new reader needs to go on from here. Lines with no header need nothing."""
        return self.parser.context() | self._proxy_watch.context()

    def read(self, data: bytes) -> ClickBatch:
        """Read whole lines. The last needs no newline."""
        reading = self.examine(data)
        self.log_faults(reading)
        return reading.batch

    def log_faults(self, reading: ExaminedBatch) -> None:
        for reason in reading.batch.dropped.keys() & FAULTS:
            self._examples.note(Drop[reason.upper()], reading.drops, reading.records.spans.lines)

    def examine(self, data: bytes) -> ExaminedBatch:
        records = self.parser.parse(data)
        drops, found = self._find_pages(records)
        # The agent is the longest field, so it comes late.
        agents = self._shared.views.agents(records, found.rows)
        found, agents = _without(found, agents == 0, Drop.BOT, drops), agents[agents > 0]
        users = self._shared.users.find(records, found.rows, found.requests, self._proxy_watch)
        clicked = drops[found.rows] == 0
        addresses = users.addresses[np.flatnonzero(clicked[users.with_address])]
        self.user_watch.note(addresses, int(clicked.sum()))
        found = _without(found, ~users.ids.present, Drop.NO_USER, drops)
        agents, users = agents[users.ids.present], users.known()

        site_hashes = found.sites.hashes(self._key)
        keys = keyed_hashes(self._key, users.ids, site_hashes)
        referrers = self._find_referrers(records, found)
        segments, names = (
            self._shared.segments.find(records, found, agents, referrers.arrivals)
            if self._segmented
            else (np.zeros(len(found), np.uint64), {})
        )
        clicks = np.flatnonzero(drops[found.rows] == 0)
        rows, pages = found.rows[clicks], found.pages[clicks]
        batch = ClickBatch(records.times[rows], keys[clicks], pages.places, pages.keys, pages.names)
        batch.segments, batch.segment_names = segments[clicks], names
        if found.statuses.any() or records.has(Field.REFERRER) or records.has(Field.EVENT_ID):
            full = evidence.in_full(records, found, drops)
            full["user"], full["agent_or_id"], full["segment"] = keys, agents, segments
            full["referrer"], full["origin"] = referrers.pages, referrers.origins
            full["marks"] = found.marks & ~np.uint16(FROM_SCRIPT) | referrers.marks
            if records.has(Field.EVENT_ID):
                page_keys = found.pages.keys[found.pages.places]
                mark_ids(full, records[Field.EVENT_ID][found.rows], page_keys, self._key)
            earlier = keyed_hashes(self._key, users.without_cookie, site_hashes[users.with_cookie])
            full = evidence.with_cookie_rows(full, users.with_cookie, earlier)
            batch.detailed = NamedRows(full, found.pages.keys, found.pages.names)
        counts = enumerate(np.bincount(drops[drops > 0]).tolist())
        batch.dropped = Counter({Drop(code).reason: count for code, count in counts if count})
        if self._keep_ids:
            distinct, firsts = np.unique(keys, return_index=True)
            ids = map(bytes.decode, users.ids[firsts].tolist())
            batch.user_ids = dict(zip(distinct.tolist(), ids, strict=True))
        return ExaminedBatch(batch, records, drops, rows, users.ids[clicks])

    def _find_pages(self, records: parser.ParsedLines) -> tuple[Records, Candidates]:
        """Each record's drop so far, and the records that are clicks or evidence."""
        shared, requests = self._shared, are_requests(records)
        has_page = records[Field.PAGE].present
        methods, statuses = shared.views.methods(records), shared.views.statuses(records, requests)
        drops = records.counted * _first(
            *parsing_drops(records),
            *shared.views.verdicts(records, methods, statuses),
            ~has_page * np.uint8(Drop.NO_PAGE),
        )
        usable = evidence.STILL_READ.take(drops) & has_page & records.counted
        rows = np.flatnonzero(usable & (methods != BODILESS) & (statuses != NO_STATUS))

        requests, urls = requests[rows], records[Field.PAGE][rows]
        sites = shared.sites.find(records, rows, requests, self._site)
        paths, queries = paths_and_queries(urls)
        queries = queries.otherwise(records[Field.QUERY][rows])
        pages, by_page, marks = shared.pages.find(sites, paths, queries, requests)
        by_headers, marks = shared.headers.judge(records, rows, marks)
        kinds = _first(by_page, sites.invalid * np.uint8(Drop.BAD_SITE), by_headers * requests)
        found = Candidates(
            rows, methods[rows], statuses[rows], sites, pages, paths, queries, marks, kinds
        )
        telling = evidence.are_telling(records, found, drops)
        drops[rows] = _first(drops[rows], kinds)
        return drops, found.where(telling)

    def _find_referrers(self, records: parser.ParsedLines, found: Candidates) -> Referrers:
        if not records.has(Field.REFERRER):
            return Referrers(*np.zeros((4, len(found)), np.uint8))
        urls = records[Field.REFERRER][found.rows]
        return self._shared.referrers.find(found.sites, urls, found.requests)


def _without(found: Candidates, lost: Mask, drop: Drop, drops: Records) -> Candidates:
    """The others. Those that are lost get this drop, unless they have one."""
    rows = found.rows[lost]
    drops[rows[drops[rows] == 0]] = drop
    return found.where(~lost)


def _first(*verdicts: Records) -> Records:
    """Each row's first drop."""
    drops = verdicts[0]
    for verdict in verdicts[1:]:
        drops = drops + verdict * (drops == 0)
    return drops
