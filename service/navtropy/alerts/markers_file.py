"""Markers from a file, for `analyze`."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import orjson
from pydantic import TypeAdapter

from navtropy.alerts.markers import MAX_TEXT, new_marker, plausible
from navtropy.alerts.models import Marker
from navtropy.errors import NavtropyError

_MAX_BYTES = 16 << 20
_KEYS = {"time", "text", "site", "id"}
_TIME_AND_TEXT = re.compile(
    r"(\d+-\d+-\d+ \d+:[\d:.]+(?: ?[+-]\d\d:?\d\d|Z)?|[^\s,;]+)[\s,;]*(.*)", re.DOTALL
)
_TIME = TypeAdapter(datetime)


def read_markers(path: Path, zone: tzinfo) -> list[Marker]:
    """Lines of a time and a text, CSV with a header, or the API's JSON as an array or as lines.

    A time without an offset is in `zone`.
    """
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise NavtropyError(f"{path} is over 16 MiB, too large for a file of markers")
    markers: list[Marker] = []
    try:
        for record in _records(data.decode("utf-8-sig").strip()):
            markers.append(_marker(record, zone))
    except UnicodeDecodeError:
        raise NavtropyError(f"{path} is not UTF-8 text") from None
    except (ValueError, csv.Error) as error:
        raise NavtropyError(f"{path}, marker {len(markers) + 1}: {error}") from None
    return markers


def _records(text: str) -> Iterator[Any]:
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    if text.startswith("["):
        yield from orjson.loads(text)
    elif lines and lines[0].startswith("{"):
        yield from map(orjson.loads, lines)
    elif lines and (header := re.match(r'(?i)"?(?:time|text|site)"? *([,;\t])', lines[0])):
        table = io.StringIO(text[text.index(lines[0]) :], newline=None)
        rows = csv.reader(table, delimiter=header[1], skipinitialspace=True)
        names = [name.strip().lower() for name in next(rows)]
        if not {"time", "text"} <= set(names):
            raise ValueError("the header must name the columns `time` and `text`")
        for row in filter(any, rows):
            if any(row[len(names) :]):
                raise ValueError("it has more columns than the header: put its text in quotes")
            yield {name: cell for name, cell in zip(names, row, strict=False) if name in _KEYS}
    else:
        for line in lines:
            match = _TIME_AND_TEXT.fullmatch(line)
            yield {"time": match[1], "text": match[2]} if match else {"text": line}


def _marker(record: Any, zone: tzinfo) -> Marker:
    if not isinstance(record, dict) or record.keys() - _KEYS:
        raise ValueError("a marker has only `time`, `text` and, if wanted, `site`")
    text, site = record.get("text"), record.get("site") or None
    time = _time(record.get("time"), zone)
    if not isinstance(text, str) or not text.strip() or not isinstance(site, str | None):
        raise ValueError("it needs a text")
    return new_marker(text.strip()[:MAX_TEXT], time, site and site.strip())


def _time(value: object, zone: tzinfo) -> datetime:
    try:
        # Git writes a space before the offset.
        time = plausible(_TIME.validate_python(re.sub(r" (?=[+-])", "", str(value).strip())))
    except ValueError:
        raise ValueError(f"{str(value)[:40]!r} is not a time such as 2026-03-01T09:00Z") from None
    return time if time.tzinfo else time.replace(tzinfo=zone)
