"""Parquet files, turned into JSON lines so that they are read by the same rules as all else."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import orjson

from navtropy.errors import NavtropyError
from navtropy.formats.dialects import columns_as_read
from navtropy.formats.fields import FOLD
from navtropy.formats.vocabulary import Vocabulary

_CONVERTER = [sys.executable, "-P", str(Path(__file__).with_name("parquet_rows.py"))]
_BYTES = 2 << 20


def json_lines(path: Path, vocabulary: Vocabulary) -> Iterator[tuple[bytes, float]]:
    """Batches of rows, each with about the share of the file that has been read."""
    structs = {name.partition(b".")[0] for name in vocabulary.meanings if b"." in name[:-2]}
    structs |= vocabulary.nested_records
    columns = orjson.loads(b"".join(data for data, _ in _convert(path, {})))
    names = {
        column: name or column
        for column, name in zip(columns, columns_as_read(columns, vocabulary), strict=True)
        if name or column.encode().translate(FOLD) in structs
    }
    if not names:
        raise NavtropyError(
            f"{path} has none of the usual column names, but {columns[:12]}:"
            " name the time, user and page columns in input.fields"
        )
    yield from _convert(path, names)


def _convert(path: Path, names: dict[str, str]) -> Iterator[tuple[bytes, float]]:
    size, share = path.stat().st_size, 0.0
    with (
        path.open("rb", buffering=0) as file,
        subprocess.Popen(
            [*_CONVERTER, orjson.dumps(names)],
            stdin=file,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as converter,
    ):
        assert converter.stdout
        while data := converter.stdout.read(_BYTES) + converter.stdout.readline():
            # The converter shares this open file, and so its position.
            share = 1 if len(data) < _BYTES else max(share, file.tell() / size)
            yield data, share
    if converter.returncode:
        raise NavtropyError(f"{path} is not a readable Parquet file: it is damaged or cut short")
