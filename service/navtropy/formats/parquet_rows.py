"""A program that prints the named columns of the Parquet file on standard input, as JSON lines.
Its argument is a JSON object of each column's key. With no names, it prints
the file's column names as a JSON array.

It runs in a process of its own, because the Parquet library aborts on some damaged files.
"""

import json
import sys

from arro3.core import Array, DataType, RecordBatch
from arro3.io import read_parquet, write_ndjson

_ROWS = 20_000


def _as_text(column: Array) -> Array:
    """Some writers do not mark text as such, and JSON would show those bytes in hexadecimal."""
    tests = DataType.is_binary, DataType.is_large_binary, DataType.is_binary_view
    return column.cast(DataType.string()) if any(test(column.type) for test in tests) else column


def main(names: dict[str, str]) -> None:
    batches = read_parquet(sys.stdin.buffer, batch_size=_ROWS)
    if not names:
        print(json.dumps(batches.schema.names))
        return
    for batch in batches:
        columns = [_as_text(batch.column(name)) for name in names]
        write_ndjson(
            RecordBatch.from_arrays(columns, names=list(names.values())), sys.stdout.buffer
        )


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
