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
from navtropy.formats import dialects, values
from navtropy.formats.ambiguous_times import mark_ambiguous
from navtropy.formats.fields import Field
from navtropy.formats.json_lines import JsonLines
from navtropy.formats.log_formats import known_templates, pasted_template
from navtropy.formats.spans import Kind, Scanner, Spans
from navtropy.formats.tables import SNOWPLOW, Header, Table, find_header
from navtropy.formats.timestamps import NO_TIME, read_times
from navtropy.formats.vocabulary import Vocabulary
from navtropy.formats.wrappers import MAX_WRAPPERS, Prefixes, open_envelopes
from navtropy.native.texts import Bytes, Texts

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
        return self.spans.has(field)


class Syntaxes:
    """The scanners that need no header. Streams can share them."""

    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        self.vocabulary = Vocabulary(settings)
        self.json = JsonLines(self.vocabulary)
        self.scanners: list[Scanner]
        if settings.log_format:
            # The known formats are left out, as they might read part of a line that it misses.
            pasted = pasted_template(settings.log_format, self.vocabulary)
            self.scanners = [pasted, self.json]
            if not pasted.starts_like_a_prefix:
                self.scanners.insert(0, Prefixes())
        else:
            combined, *others = known_templates(self.vocabulary)
            self.scanners = [self.json, combined, Prefixes(), *others]
        self.scanners.append(Prefixes(any_prefix=True))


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
        spans, settings = Spans.of(data), self._syntaxes.settings
        count = len(spans.lines)
        records = ParsedLines(spans, np.empty(count, np.int64), np.ones(count, np.bool_))
        # A new header means scanning the rest of the window again. So the window after one is
        # small, and a log with many headers still takes linear time.
        start, size = 0, _LARGEST_WINDOW
        while start < count:
            window = slice(start, min(start + size, count))
            self._scan(records, window)
            start = self._follow_headers(records, window)
            size = min(size * 4, _LARGEST_WINDOW) if start == window.stop else _FIRST_WINDOW
            if start < window.stop:
                spans.forget(slice(start, window.stop))
        if spans.prefixes.any():  # A message about a line that was not read shows all of it.
            unread = (spans.kinds == Kind.UNREAD.value) & ~spans.has_sure_prefix
            np.copyto(spans.lines.starts, spans.outer_starts, where=unread)
        if not (self._counts_from_zero or settings.time_format):
            self._counts_from_zero = mark_ambiguous(records.times, spans)
        values.unescape_fields(spans)
        if spans.has(Field.PROPERTIES):
            self._read_properties(spans)
        values.split_requests(spans, page_is_chosen="page" in settings.fields)
        dialects.resolve(spans)
        return records

    def _scan(self, records: ParsedLines, window: slice) -> None:
        spans, kinds = records.spans, records.spans.kinds[window]
        rows = np.arange(window.start, window.stop)
        while len(rows):
            if spans.envelopes.max() > MAX_WRAPPERS:
                rows = rows[spans.envelopes[rows] <= MAX_WRAPPERS]
            self._try_syntaxes(spans, rows, kinds)
            rows = np.flatnonzero(kinds >= Kind.PREFIXED.value) + window.start
            open_envelopes(spans, rows[spans.kinds[rows] == Kind.ENVELOPE.value])
            spans.kinds[rows] = Kind.UNREAD
        times = spans[Field.TIME][window]
        dates = spans[Field.DATE][window] if spans.has(Field.DATE) else None
        records.times[window] = read_times(times, dates, self._syntaxes.settings)

    def _try_syntaxes(self, spans: Spans, rows: Ints, kinds: Bytes) -> None:
        """`kinds` are those of a window around the rows."""
        read = np.count_nonzero(kinds)
        for scanner in filter(None, [self._table, *self._syntaxes.scanners]):
            scanner.scan(spans, rows)
            before, read = read, np.count_nonzero(kinds)
            if read - before == len(rows):
                return
            if read > before:
                rows = rows[spans.kinds.take(rows) == Kind.UNREAD.value]

    def _follow_headers(self, records: ParsedLines, window: slice) -> int:
        """Find headers and comments among the lines with no time. Returns the next row to scan."""
        spans, untimed = records.spans, records.times[window] == NO_TIME
        rows = np.flatnonzero(untimed & (spans.kinds[window] != Kind.JSON.value)) + window.start
        if not len(rows):
            return int(window.stop)
        outer = Texts(spans.lines.data, spans.outer_starts, spans.lines.ends)[rows].tolist()
        for row, line, inner in zip(rows.tolist(), outer, spans.lines[rows].tolist(), strict=True):
            header = self._header(line, inner, int(spans.prefixes[row]))
            is_record = header.format == SNOWPLOW if header else not _NO_RECORD.match(line)
            records.counted[row] = is_record
            if header and header != self.header:
                self._table = Table(header, self._syntaxes.vocabulary)
                return int(row if is_record else row + 1)
        return int(window.stop)

    def _header(self, line: bytes, inner: bytes, prefixes: int) -> Header | None:
        """`user | page | ts` only seems to have a prefix: the whole line names more columns."""
        whole = find_header(line, self._syntaxes.vocabulary)
        part = find_header(inner, self._syntaxes.vocabulary) if prefixes else None
        if part and (not whole or part.known_columns > whole.known_columns):
            return part._replace(prefixes=prefixes)
        return whole

    def _read_properties(self, spans: Spans) -> None:
        """Some exports write an event's properties as JSON inside one cell or string."""
        inner = Spans.inside(spans[Field.PROPERTIES])
        self._syntaxes.json.scan(inner, np.flatnonzero(inner.lines.present), root=b"properties.")
        values.unescape_fields(inner)
        for field in inner.fields_in_use():
            spans.put(field, inner[field], inner[field].present & ~spans[field].present)
