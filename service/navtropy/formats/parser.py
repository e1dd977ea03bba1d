"""Lines to records. Each line is tried against the syntaxes in one fixed order.

Only the context passes from one line to the next, so the records do not depend on where batches
are cut, and a log may change its format as it goes.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from navtropy.arrays import Ints, Mask
from navtropy.config.input import InputSettings
from navtropy.formats import values
from navtropy.formats.fields import Field, Vocabulary
from navtropy.formats.json_lines import JsonLines
from navtropy.formats.log_formats import known_templates, pasted_template
from navtropy.formats.spans import Kind, Scanner, Spans
from navtropy.formats.tables import SNOWPLOW, Header, Table, find_header
from navtropy.formats.timestamps import NO_TIME, mark_ambiguous, read_times
from navtropy.native.texts import Texts

_NO_RECORD = re.compile(rb'#|[\s,;|"\x1a]*$|"?sep=.\W*$')
_FIRST_WINDOW, _LARGEST_WINDOW = 16, 1 << 16


@dataclass
class ParsedLines:
    """A row for each line that is not blank."""

    spans: Spans
    times: Ints
    counted: Mask
    """False for headers, comments and empty rows."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, field: Field) -> Texts:
        return self.spans[field]

    def has(self, field: Field) -> bool:
        return bool(self.spans[field].ends.any())


class Syntaxes:
    """The scanners that need no header. Streams can share them."""

    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        self.vocabulary = Vocabulary(settings)
        self.scanners: list[Scanner] = [JsonLines(self.vocabulary)]
        if settings.log_format:
            # With no known template behind it, a line that it misses cannot be half read.
            self.scanners.insert(0, pasted_template(settings.log_format, self.vocabulary))
        else:
            self.scanners += known_templates(self.vocabulary)
        # Last, because every other line would have to be searched for a brace.
        self.scanners.append(JsonLines(self.vocabulary, prefixed=True))


class Parser:
    def __init__(self, syntaxes: Syntaxes, context: dict[str, Any] | None = None) -> None:
        self._syntaxes = syntaxes
        header = (context or {}).get("header")
        self._table = Table(Header(**header), syntaxes.vocabulary) if header else None
        self._counts_from_zero = bool(context and context.get("counts_from_zero"))

    def context(self) -> dict[str, Any]:
        """What a new parser needs to go on from here. For most logs that is nothing."""
        header = self.header and self.header._asdict()
        context = {"header": header, "counts_from_zero": self._counts_from_zero}
        return {name: value for name, value in context.items() if value}

    @property
    def header(self) -> Header | None:
        return self._table.header if self._table else None

    def parse(self, data: bytes) -> ParsedLines:
        spans = Spans(data)
        count = len(spans.lines)
        records = ParsedLines(spans, np.empty(count, np.int64), np.ones(count, np.bool_))
        # What follows a new header is scanned again. Windows that start small keep that linear.
        start, size = 0, _LARGEST_WINDOW
        while start < count:
            window = slice(start, min(start + size, count))
            self._scan(records, window)
            start = self._follow_headers(records, window)
            size = min(size * 4, _LARGEST_WINDOW) if start == window.stop else _FIRST_WINDOW
            spans.forget(slice(start, window.stop))
        if not (self._counts_from_zero or self._syntaxes.settings.time_format):
            self._counts_from_zero = mark_ambiguous(records.times, spans)
        values.finish(spans, "page" in self._syntaxes.settings.fields)
        return records

    def _scan(self, records: ParsedLines, window: slice) -> None:
        spans, rows = records.spans, np.arange(window.start, window.stop)
        for scanner in [self._table, *self._syntaxes.scanners]:
            if scanner and len(rows):
                scanner.scan(spans, rows)
                rows = np.flatnonzero(spans.kinds[window] == Kind.UNREAD.value) + window.start
        times, dates = spans[Field.TIME][window], spans[Field.DATE][window]
        records.times[window] = read_times(times, dates, self._syntaxes.settings)

    def _follow_headers(self, records: ParsedLines, window: slice) -> int:
        """Look among lines with no time for those that are no records. Return where to go on."""
        rows = np.flatnonzero(records.times[window] == NO_TIME) + window.start
        if not len(rows):
            return int(window.stop)
        for row, line in zip(rows.tolist(), records.spans.lines[rows].tolist(), strict=True):
            header = find_header(line, self._syntaxes.vocabulary)
            is_record = header.format == SNOWPLOW if header else not _NO_RECORD.match(line)
            records.counted[row] = is_record
            if header and header != self.header:
                self._table = Table(header, self._syntaxes.vocabulary)
                return int(row if is_record else row + 1)
        return int(window.stop)
