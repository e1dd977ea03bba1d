"""Parquet files, turned into JSON lines so that they are read by the same rules as all else."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from navtropy.errors import NavtropyError
from navtropy.formats.fields import FOLD, Vocabulary

_ROWS = 50_000


def json_lines(path: Path, vocabulary: Vocabulary) -> Iterator[tuple[bytes, float]]:
    """Batches of rows, each with the share of the file's rows that have been read."""
    wanted = {name.partition(b".")[0] for name in vocabulary.meanings} | set(vocabulary.meanings)
    try:
        frame = pl.scan_parquet(path, glob=False)
        schema = frame.collect_schema()
        names = [name for name in schema if name.encode().translate(FOLD) in wanted]
        if not names:
            raise NavtropyError(
                f"{path} has none of the usual column names, but {schema.names()[:12]}:"
                " name the time, user and page columns in input.fields"
            )
        total, done = frame.select(pl.len()).collect().item(), 0
        frame = frame.select(names).cast({pl.Binary: pl.String}, strict=False)
        for rows in frame.collect_batches(chunk_size=_ROWS):
            done += len(rows)
            yield rows.write_ndjson().encode(), done / max(total, 1)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise NavtropyError(f"{path} is not a readable Parquet file: {cause}") from None
