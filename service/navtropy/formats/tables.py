"""Rows under a header: CSV, TSV, W3C extended logs, and Snowplow's TSV, whose header is implied."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navtropy.arrays import Ids, Ints, Mask
from navtropy.formats.dialects import PAGE_FIELDS, columns_as_read
from navtropy.formats.fields import OWN, OWN_NAMES, Field, Meaning
from navtropy.formats.spans import FIELDS, UNRANKED, Kind, Spans, erase, is_value, store
from navtropy.formats.vocabulary import Vocabulary
from navtropy.native.kernels import kernel
from navtropy.native.texts import BACKSLASH, QUOTE, SPACE, Bytes, seek, wide

MAX_HEADER = 16_384
W3C, SNOWPLOW = "W3C extended log", "Snowplow enriched events"

_TAB, _OPEN = b"\t{"
_NULLS = tuple(map(int.from_bytes, rb"NULL null \N NaN nan None NA N/A n/a".split()))
_DELIMITERS = {",": "CSV", "\t": "TSV", ";": "CSV", "|": "CSV"}
_TIME_WORD = re.compile(rb"time|date|ts|ed[ _-]?at|msec")
_SNOWPLOW_COLUMNS = {
    3: "collector_tstamp", 5: "event", 12: "user_id", 13: "user_ipaddress", 15: "domain_userid",
    6: "event_id", 29: "page_url", 31: "page_referrer", 77: "useragent", 124: "derived_tstamp",
}  # fmt: skip
_SNOWPLOW_ROW = re.compile(rb"[^\t]*\t\w*\t[^\t]*\t\d{4}-\d\d-\d\d ")


class Header(NamedTuple):
    """It is saved with a stream's position, so it holds only names from the vocabulary."""

    format: str
    delimiter: str
    """A space stands for any run of spaces and tabs."""
    columns: list[str]
    """Empty for a column that is not used."""
    prefixes: int = 0
    """How many prefixes the header had, as a container's log adds them. Its rows have as many."""

    @property
    def known_columns(self) -> int:
        return sum(map(bool, self.columns))


def split_names(line: bytes) -> Iterator[Header]:
    """The ways in which a line could be a header, with every name as it is written."""
    text = line[:MAX_HEADER].decode(errors="replace").replace("\r", "").replace("\n", " ")
    if text[:8].lower() == "#fields:":
        yield Header(W3C, " ", text[8:].split())
        return
    for delimiter, name in _DELIMITERS.items():
        if text.count(delimiter) >= 2:
            rows = csv.reader([text.lstrip("# ")], delimiter=delimiter, skipinitialspace=True)
            yield Header(name, delimiter, next(rows))


def find_header(line: bytes, vocabulary: Vocabulary) -> Header | None:
    """The header that this line is, or that it implies."""
    if _SNOWPLOW_ROW.match(line) and line.count(b"\t") >= max(_SNOWPLOW_COLUMNS):
        width = max(_SNOWPLOW_COLUMNS) + 1
        return Header(SNOWPLOW, "\t", [_SNOWPLOW_COLUMNS.get(n, "") for n in range(width)])
    if line.startswith(b"{") or not (vocabulary.names_time or _TIME_WORD.search(line.lower())):
        return None
    for header in split_names(line):
        header = header._replace(columns=columns_as_read(header.columns, vocabulary))
        fields = vocabulary.fields(header.columns)
        if header.format == W3C or (fields & {Field.TIME, Field.DATE} and fields & PAGE_FIELDS):
            return header
    return None


def _in_own_event(meaning: Meaning) -> Meaning | None:
    """Other names are ignored there, except that an agent still tells the browser."""
    if meaning.rank <= OWN:
        return meaning
    return meaning._replace(field=Field.BROWSER) if meaning.field == Field.AGENT else None


class Table:
    def __init__(self, header: Header, vocabulary: Vocabulary) -> None:
        self.header = header
        # Beside `page`, a column `Page` is something else.
        exact = {name.encode() for name in header.columns} & OWN_NAMES
        meanings = [
            None
            if (raw := name.encode()) not in exact and raw.lower() in exact
            else vocabulary.get(name)
            for name in header.columns
        ]
        own = all(Meaning(f, OWN) in meanings for f in (Field.USER, Field.PAGE, Field.TIME))
        self._kind = int(Kind.EVENT if own else Kind.TABLE)
        used = [(_in_own_event(m) if m and own else m) or (-1, 0) for m in meanings]
        self._meanings = np.array(used, np.int32).reshape(-1, 2)

    def scan(self, spans: Spans, rows: Ints) -> None:
        delimiter, raw = ord(self.header.delimiter), self.header.format == SNOWPLOW
        ranks = np.empty(FIELDS, np.int32)
        if self.header.prefixes or spans.prefixes.any():
            rows = rows[spans.prefixes[rows] == self.header.prefixes]
        _scan(*spans.arrays(), rows, self._meanings, delimiter, raw, self._kind, ranks)


@kernel
def _scan(
    data: Bytes, starts: Ids, ends: Ids, bounds: Ids, in_use: Mask, kinds: Bytes, escapes: Bytes,
    rows: Ints, meanings: Ids, delimiter: int, raw: bool, kind: int, ranks: Ids,
) -> None:  # fmt: skip
    """Read rows with a cell for each column. A `raw` row has no quoting, and may have more."""
    also = _TAB if delimiter == SPACE else delimiter
    for row in rows:
        at, end = wide(starts[row]), wide(ends[row])
        filled, escape = 0, 0
        whole = data[at] != _OPEN
        for column in range(len(meanings)):
            if not whole or at > end:
                whole = False
                break
            while at < end and data[np.uint64(at)] == SPACE:
                at += 1
            if data[np.uint64(at)] == delimiter and at < end:  # Wide tables are mostly empty.
                at += 1
                continue
            if data[np.uint64(at)] == QUOTE and not raw:
                first = at = at + 1
                while True:
                    at = seek(data, at, end, (QUOTE,))
                    if at + 1 >= end or data[at + 1] != QUOTE:
                        break
                    at, escape = at + 2, QUOTE
                last, at = at, at + 1
                while delimiter != SPACE and at < end and data[at] == SPACE:
                    at += 1
                whole = at == end or (at < end and (data[at] == delimiter or data[at] == also))
            else:
                first = at
                last = at = seek(data, at, end, (delimiter, also))
            at += 1

            field, rank = wide(meanings[column, 0]), meanings[column, 1]
            if field < 0 or rank >= (ranks[field] if filled >> field & 1 else UNRANKED):
                continue
            while last > first and data[last - 1] == SPACE:
                last -= 1
            word = 0
            if last - first <= 4 and (data[first] | 0x20 == 0x6E or data[first] == BACKSLASH):
                for place in range(first, last):
                    word = word << 8 | data[place]
            if is_value(field, last - first, data[first]) and not (word and word in _NULLS):
                store(bounds, in_use, field, row, first, last)
                ranks[field] = rank
                filled |= 1 << field

        # Spreadsheets pad rows with empty cells. Any other surplus means that cells have shifted.
        while at < end and data[at] == delimiter:
            at += 1
        if whole and (raw or at >= end):
            kinds[row], escapes[row] = kind, escape
        else:
            erase(bounds, filled, row)
