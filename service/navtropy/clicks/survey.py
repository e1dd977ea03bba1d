"""A dry run over a file: how it is read, and what would make it read better."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from navtropy.clicks.batch import PageName
from navtropy.clicks.drops import FAULTS, Drop
from navtropy.clicks.reader import ExaminedBatch
from navtropy.clicks.urls import printable
from navtropy.formats.fields import Field
from navtropy.formats.spans import Kind
from navtropy.formats.tables import Header
from navtropy.times import to_datetime

MOST_PAGES = 200_000
SAMPLES = 3
_SHOWN = 200
_MANY_SIBLINGS, _RARELY_CLICKED = 100, 3

_SHOWN_FIELDS = list(Field)[Field.STATUS : Field.MESSAGE]
_FORMATS = {
    Kind.EVENT: "navtropy events",
    Kind.JSON: "JSON lines",
    Kind.COMBINED: "common or combined access log",
    Kind.VIRTUAL_HOST: "access log with virtual hosts",
    Kind.LOAD_BALANCER: "AWS load balancer log",
    Kind.HAPROXY: "HAProxy HTTP log",
    Kind.ENVOY: "Envoy or Istio access log",
    Kind.PROXY_MANAGER: "Nginx Proxy Manager log",
    Kind.CUSTOM: "input.log_format",
}
_JSON_MARKS = {
    b'"logger":"http.log.access': "Caddy JSON",
    b'"DownstreamStatus"': "Traefik JSON",
    b'"EdgeStartTimestamp"': "Cloudflare JSON",
    b'"anonymousId"': "Segment events",
    b'"httpRequest"': "Google Cloud request log",
    b'"event_params"': "GA4 export",
    b'"$mp_': "Mixpanel export",
    b'"$current_url"': "PostHog or Mixpanel export",
    b'"[Amplitude] ': "Amplitude export",
    b'"collector_tstamp"': "Snowplow events",
}


@dataclass
class FileSurvey:
    clicks: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    formats: Counter[str] = field(default_factory=Counter)
    pages: Counter[PageName] = field(default_factory=Counter)
    """Only the first `MOST_PAGES` that were met."""
    first: int | None = None
    last: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    """Of the first record with a time, until there is a click to show."""
    click: dict[str, str] = field(default_factory=dict)
    samples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By reason: whole lines that are faulty, and the deciding field of the others."""

    def add(self, reading: ExaminedBatch, header: Header | None) -> None:
        batch = reading.batch
        self.dropped += batch.dropped
        self._add_formats(reading, header)
        self._add_samples(reading)
        if not self.click:
            self._show_fields(reading)
        if len(batch.times):
            first, last = int(batch.times.min()), int(batch.times.max())
            self.first = first if self.first is None else min(first, self.first)
            self.last = max(last, self.last or 0)

    def add_clicks(self, by_page: Iterable[tuple[PageName, int]]) -> None:
        for page, count in by_page:
            self.clicks += count
            if page in self.pages or len(self.pages) < MOST_PAGES:
                self.pages[page] += count

    def suggested_rules(self, limit: int = 3) -> list[tuple[str, str, int]]:
        """`match`, `page` and how many pages each would merge, where a segment rarely repeats."""
        siblings: dict[tuple[str, ...], set[str]] = defaultdict(set)
        pages, clicks = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
        for (_, page), count in self.pages.items():
            segments = page.partition("?")[0].split("/")[:8]
            for depth in range(1, len(segments)):
                parent = tuple(segments[:depth])
                siblings[parent].add(segments[depth])
                pages[parent] += 1
                clicks[parent] += count
        exploding = [
            parent
            for parent, names in siblings.items()
            if len(names) >= _MANY_SIBLINGS and clicks[parent] <= _RARELY_CLICKED * pages[parent]
        ]
        rules = []
        for parent in sorted(exploding, key=pages.__getitem__, reverse=True)[:limit]:
            parts = (re.sub(r"\\\{\w+\\\}", "[^/]+", re.escape(part)) for part in parent)
            rules.append(
                ("/".join([*parts, "[^/]+"]), "/".join([*parent, "{name}"]), pages[parent])
            )
        return rules

    def _add_formats(self, reading: ExaminedBatch, header: Header | None) -> None:
        spans = reading.records.spans
        kinds = spans.kinds * reading.records.counted
        for kind in map(Kind, np.unique(kinds[kinds > 0]).tolist()):
            rows = np.flatnonzero(kinds == kind.value)
            line = spans.lines[rows[-1:]].tolist()[0]
            if header and kind in (Kind.TABLE, Kind.EVENT) and not line.startswith(b"{"):
                name = header.format
            else:
                marked = (name for mark, name in _JSON_MARKS.items() if mark in line)
                name = next(marked, _FORMATS[Kind.JSON]) if kind == Kind.JSON else _FORMATS[kind]
            if spans.envelopes[rows[-1]] or spans.prefixes[rows[-1]]:
                name += ", inside JSON" if spans.envelopes[rows[-1]] else ", after a prefix"
            self.formats[name] += len(rows)

    def _add_samples(self, reading: ExaminedBatch) -> None:
        records = reading.records
        deciding = {
            Drop.METHOD: Field.METHOD, Drop.STATUS: Field.STATUS,
            Drop.OTHER_EVENT: Field.EVENT, Drop.BOT: Field.AGENT,
        }  # fmt: skip
        for drop in list(Drop)[1:]:
            if drop.reason in reading.batch.dropped and len(self.samples[drop.reason]) < SAMPLES:
                shown = records[deciding.get(drop, Field.PAGE)]
                if drop.reason in FAULTS or drop == Drop.OTHER_OUTPUT:
                    shown = records.spans.lines
                texts = shown[np.flatnonzero(reading.drops == drop.value)[:1000]].tolist()
                found = (
                    printable(text[:_SHOWN]) for text, _ in Counter(texts).most_common(SAMPLES)
                )
                distinct = dict.fromkeys([*self.samples[drop.reason], *found])
                self.samples[drop.reason] = list(distinct)[:SAMPLES]

    def _show_fields(self, reading: ExaminedBatch) -> None:
        records, batch = reading.records, reading.batch
        row = reading.rows[:1] if len(reading.rows) else np.flatnonzero(records.times >= 0)[:1]
        if len(row):
            values = {f.name.lower(): records[f][row].tolist()[0] for f in _SHOWN_FIELDS}
            self.fields = {name: printable(v[:_SHOWN]) for name, v in values.items() if v}
        if len(reading.rows):
            site, page = batch.page_names[batch.pages[0]]
            user = printable(reading.ids[:1].tolist()[0][:_SHOWN])
            time = to_datetime(batch.times[0]).isoformat()
            self.click = {"site": site, "user": user, "page": page, "time": time}
