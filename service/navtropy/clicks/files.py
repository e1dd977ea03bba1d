"""The clicks of a whole file, for the commands that read to the end."""

import contextlib
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from navtropy.background import in_background
from navtropy.clicks import diagnosis
from navtropy.clicks.batch import ClickBatch
from navtropy.clicks.drops import FAULTS
from navtropy.clicks.reader import ClickReader, ExaminedBatch
from navtropy.config.input import InputSettings
from navtropy.errors import NavtropyError
from navtropy.formats.vocabulary import Vocabulary
from navtropy.sources.lines import read_chunks
from navtropy.sources.source import Chunk

PATIENCE = 100_000
"""A file is refused if so many records come before the first that can be understood."""


def read_file(
    path: Path | str,
    settings: InputSettings,
    key: bytes,
    *,
    keep_ids: bool = False,
    segmented: bool = True,
    progress: Callable[[int], None] = lambda size: None,
) -> Iterator[ClickBatch]:
    """`-` is standard input. `progress` is told how many more bytes of the file have been read."""
    reader = file_reader(path, settings, key, keep_ids=keep_ids, segmented=segmented)
    examined = readings(path, reader, progress)
    for reading in in_background(examined) if Path(path).is_file() else examined:
        reader.log_faults(reading)
        yield reading.batch


def file_reader(
    path: Path | str, settings: InputSettings, key: bytes, **options: Any
) -> ClickReader:
    file = None if str(path) == "-" else Path(path)
    return ClickReader(settings, key, name=display_name(path), path=file, **options)


def display_name(path: Path | str) -> str:
    return "standard input" if str(path) == "-" else str(path)


def readings(
    path: Path | str, reader: ClickReader, progress: Callable[[int], None] = lambda size: None
) -> Iterator[ExaminedBatch]:
    """Raises if the file has records and none that is understood."""
    understood, cause, unread = False, None, Counter[str]()
    for number, chunk in enumerate(_chunks(path, reader, progress)):
        if not number and (refusal := diagnosis.not_lines(chunk.data)):
            raise NavtropyError(f"{reader.name} {refusal}")
        reading = reader.examine(chunk.data)
        dropped = reading.batch.dropped
        if not understood:
            understood = bool(len(reading.rows) or dropped.keys() - FAULTS)
            if not understood:
                cause = cause or (dropped and diagnosis.unreadable(reading, reader.settings))
                unread += dropped + chunk.dropped
                if unread.total() >= PATIENCE:
                    break
                continue
            dropped += unread
        dropped += chunk.dropped
        yield reading
    if unread and not understood:
        if not cause and "malformed" in unread:
            cause = "holds JSON values that are not objects: each event must be an object"
        cause = cause or "has no whole record of under 1 MiB"
        raise NavtropyError(f"{reader.name} {cause}")
    reader.user_watch.conclude()


def is_parquet(path: Path | str) -> bool:
    if str(path) == "-" or not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(4) == b"PAR1"


def _chunks(
    path: Path | str, reader: ClickReader, progress: Callable[[int], None]
) -> Iterator[Chunk]:
    try:
        if is_parquet(path):
            yield from _parquet_chunks(Path(path), reader, progress)
            return
        piped = contextlib.nullcontext(sys.stdin.buffer) if str(path) == "-" else None
        with piped or Path(path).open("rb") as file:

            def read(size: int) -> bytes:
                data = file.read(size)
                progress(len(data))
                return data

            chunks = read_chunks(read, reader.name)
            yield from in_background(chunks) if Path(path).is_file() else chunks
    except OSError as error:
        raise NavtropyError(f"cannot read {reader.name}: {error.strerror or error}") from None


def _parquet_chunks(
    path: Path, reader: ClickReader, progress: Callable[[int], None]
) -> Iterator[Chunk]:
    from navtropy.formats import parquet

    size, told = path.stat().st_size, 0
    for data, share in parquet.json_lines(path, Vocabulary(reader.settings)):
        progress(int(size * share) - told)
        told = int(size * share)
        yield Chunk(reader.name, data)
