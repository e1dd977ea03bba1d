"""From the records of one partition to lines."""

from collections.abc import Sequence
from typing import Any

from navtropy.sources.lines import LineCutter
from navtropy.sources.source import Chunk

_INDENTED_JSON = (b"{\n", b"{\r\n")


def chunk_of(stream: str, records: Sequence[Any]) -> Chunk:
    """A record holds one event or several lines. Its end always ends a line."""
    values = [
        value.replace(b"\n", b" ") if value.startswith(_INDENTED_JSON) else value.rstrip(b"\n")
        for record in records
        if (value := record.value)
    ]
    chunk = LineCutter(stream).cut(b"\n".join([*values, b""]))
    if empty := len(records) - len(values):
        chunk.dropped["empty_record"] = empty
    return chunk
