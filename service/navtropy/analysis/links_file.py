"""A site's link graph from a CSV file, such as a crawler's or that of `export edges`."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from navtropy.errors import NavtropyError
from navtropy.markov.tables import Counts


def listed_links(path: Path, site: str, states: Mapping[str, int]) -> Counts | None:
    """The file's links between pages that were viewed, or None if it has none for this site."""
    table = read_links(path)
    if "site" in table.columns:
        table = table.filter(pl.col("site").is_null() | (pl.col("site") == site))
    ends = table.select(pl.col("from", "to").replace_strict(states, default=None)).drop_nulls()
    if ends.is_empty():
        return None
    links = (ends["from"].to_numpy(), ends["to"].to_numpy())
    return sparse.csr_array((np.ones(len(ends)), links), (len(states), len(states)))


@lru_cache(maxsize=1)
def read_links(path: Path) -> pl.DataFrame:
    """Read once, so that a file being rewritten cannot upset a running service."""
    try:
        table = pl.read_csv(path, infer_schema=False, glob=False)
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise NavtropyError(f"Cannot read groups.links_file {path} as CSV: {cause}") from error
    if not {"from", "to"} <= set(table.columns):
        raise NavtropyError(f"groups.links_file {path} needs a header with `from` and `to`")
    return table
