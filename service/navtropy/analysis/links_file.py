"""A site's link graph from a CSV file, such as a crawler's or that of `export edges`."""

import csv
import sys
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from scipy import sparse

from navtropy.errors import NavtropyError
from navtropy.markov.tables import Counts

_EVERY_SITE = ""


def listed_links(path: Path, site: str, states: Mapping[str, int]) -> Counts | None:
    """The file's links between pages that were viewed, or None if it has none for this site."""
    by_site = read_links(path)
    links = [
        (states[source], states[target])
        for name in {site.lower(), _EVERY_SITE}
        for source, target in by_site.get(name, ())
        if source in states and target in states
    ]
    if not links:
        return None
    return sparse.csr_array((np.ones(len(links)), np.transpose(links)), (len(states), len(states)))


@lru_cache(maxsize=1)
def read_links(path: Path) -> Mapping[str, list[tuple[str, str]]]:
    """Each site's links. Read once, so that a file being rewritten cannot upset the service."""
    by_site = defaultdict(list)
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            first = file.readline()
            rows = partial(
                csv.reader, delimiter=max(",;\t", key=first.count), skipinitialspace=True
            )
            header = [name.strip().lower() for row in rows([first]) for name in row]
            if not {"from", "to"} <= set(header):
                raise NavtropyError(f"groups.links_file {path} needs a header with `from` and `to`")
            for number, cells in enumerate(rows(file), 2):
                if len(cells) > len(header):
                    raise csv.Error(f"row {number} has more cells than the header")
                # Pages repeat often, so each name is kept once.
                row = dict(zip(header, map(sys.intern, map(str.strip, cells)), strict=False))
                if row.get("from") and row.get("to"):
                    by_site[row.get("site", _EVERY_SITE).lower()].append((row["from"], row["to"]))
    except (OSError, UnicodeError, csv.Error) as error:
        raise NavtropyError(f"Cannot read groups.links_file {path} as CSV: {error}") from error
    return by_site
