"""Why a file cannot be read, and what to do about it."""

import re

import numpy as np
import orjson

from navtropy.clicks.advice import outline
from navtropy.clicks.drops import MEANINGS, Drop
from navtropy.clicks.reader import ExaminedBatch
from navtropy.clicks.urls import printable
from navtropy.config.input import InputSettings
from navtropy.formats.dialects import PAGE_FIELDS, columns_as_read
from navtropy.formats.fields import Field
from navtropy.formats.tables import split_names
from navtropy.formats.timestamps import EPOCH_FORMAT
from navtropy.formats.vocabulary import Vocabulary

_BY_START = {
    rb"\xff\xfe|\xfe\xff|[^\0]\0[^\0]\0[^\0]\0|\0[^\0]\0[^\0]\0": (
        "is UTF-16: save it as UTF-8, or pipe it through `iconv -f UTF-16 -t UTF-8`"
    ),
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "is a zip archive or a workbook: unpack it, or save it as CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|\x1f\x8b": (
        "is compressed, and not with one round of gzip: unpack it into a pipe, and read `-`"
    ),
    rb"PAR1[\0-\x1f]": "is Parquet, which cannot be read from a pipe or gzip: give a plain file",
    rb'\{\s*"[^"]*":\s*\{\s*"0":|\{\s*"columns":\s*\["': (
        'is JSON by columns, not an object for each event: in pandas, give orient="records"'
    ),
}
_NEEDED = {
    "time": {Field.TIME, Field.DATE},
    "user": {Field.USER, Field.CHOSEN_USER, Field.ADDRESS, Field.FORWARDED},
    "page": PAGE_FIELDS,
}
_FIELDS = {Drop.BAD_TIME: "time", Drop.NO_PAGE: "page", Drop.NO_USER: "user"}


def not_lines(start: bytes) -> str | None:
    """What a file is, if its first bytes show that it is not a record a line."""
    return next((cause for form, cause in _BY_START.items() if re.match(form, start[:4096])), None)


def unreadable(reading: ExaminedBatch, settings: InputSettings) -> str:
    """Why none of these records could be used, judged by the commonest drop."""
    records = reading.records
    drop = Drop(int(np.bincount(reading.drops)[1:].argmax()) + 1)
    rows = np.flatnonzero(reading.drops == drop.value)
    line = records.spans.lines[rows[:1]].tolist()[0]
    if drop == Drop.MALFORMED:
        return _malformed(records.spans.lines[:20].tolist(), line, settings)
    time = records[Field.DATE][rows[:1]].joined(records[Field.TIME][rows[:1]]).tolist()[0]
    if drop == Drop.AMBIGUOUS_TIME:
        return _ambiguous(printable(time[:40]))
    if drop == Drop.BAD_TIME and time:
        return (
            f"has times such as {printable(time[:40])!r} that cannot be read without a guess:"
            ' give their spelling in input.time_format, as in "%d/%m/%Y %H:%M:%S"'
        )
    if drop == Drop.NO_USER and (user := records[Field.USER][rows[:1]].tolist()[0]):
        return (
            f"has users such as {printable(user[:40])}, which a spreadsheet has spoiled:"
            " format the column as text and export it again"
        )
    if field := _FIELDS.get(drop):
        return (
            f"has no {field} under any of the usual names{_keys(line)}:"
            f" set input.fields.{field} to the key or column that holds it"
        )
    return f"has no usable record: {MEANINGS[drop]}, as in {outline(line)}"


def _ambiguous(time: str) -> str:
    otherwise = f'if they are epoch numbers, set input.time_format to "{EPOCH_FORMAT}"'
    if time.isdigit() and len(time) >= len("20270102"):
        return (
            f"has times such as {time}, which may be dates: give their spelling in"
            f' input.time_format, as in "%Y%m%d"; {otherwise}'
        )
    return (
        f"has times such as {time}, which look like a spreadsheet's count of days: format the"
        f" column as yyyy-mm-dd hh:mm:ss and export it again; {otherwise}"
    )


def _malformed(first_lines: list[bytes], line: bytes, settings: InputSettings) -> str:
    if settings.log_format:
        return f"does not fit input.log_format; its lines look like {outline(line)}"
    if line.startswith(b"{"):
        try:
            orjson.loads(line)
        except orjson.JSONDecodeError as error:
            return f"is not valid JSON ({error.msg}), as in {outline(line)}"
    vocabulary = Vocabulary(settings)
    headers = [
        header.columns
        for candidate in first_lines
        for header in split_names(candidate)
        if all(re.fullmatch(r"[^\W\d][\w ().-]*|", name) for name in header.columns)
    ]
    if headers:
        columns = max(headers, key=lambda names: (len(vocabulary.fields(names)), len(names)))
        fields = vocabulary.fields(columns_as_read(columns, vocabulary))
        if missing := [name for name, sources in _NEEDED.items() if not fields & sources]:
            return (
                f"has the columns {columns[:12]}, and none is known to hold the"
                f" {' or the '.join(missing)}: name {'them' if missing[1:] else 'it'} in"
                f" {', '.join(f'input.fields.{name}' for name in missing)}"
            )
        return f"has no row with a cell for each of the {len(columns)} columns of its header"
    return (
        f"is in no known format; its lines look like {outline(line)!r}. For an access log,"
        " paste the server's format into input.log_format; a table needs a header row such as"
        " user,page,ts"
    )


def _keys(line: bytes) -> str:
    try:
        return f", among {list(orjson.loads(line))[:12]}"
    except (orjson.JSONDecodeError, TypeError):
        return ""
