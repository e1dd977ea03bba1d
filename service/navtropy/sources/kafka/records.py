"""From the records of one partition to lines."""

import contextlib
import gc
from collections.abc import Iterator, Sequence
from typing import Any

from navtropy.sources.lines import LineCutter
from navtropy.sources.source import Chunk

_INDENTED_JSON = (b"{\n", b"{\r\n")


@contextlib.contextmanager
def no_garbage_search() -> Iterator[None]:
    """For as long as a poll's records live. They hold no cycles, but there are so many that Python
    would search the whole heap again and again, which takes as long as decoding them."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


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
