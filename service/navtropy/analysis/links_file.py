"""A site's link graph from a CSV file, such as a crawler's or that of `export edges`."""

import csv
import sys
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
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
        for name in {site, _EVERY_SITE}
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
            rows = csv.DictReader(file, restval="")
            if not {"from", "to"} <= set(rows.fieldnames or ()):
                raise NavtropyError(f"groups.links_file {path} needs a header with `from` and `to`")
            for row in rows:
                if None in row:
                    raise csv.Error(f"line {rows.line_num} has more cells than the header")
                link = sys.intern(row["from"]), sys.intern(row["to"])  # Pages repeat often.
                by_site[row.get("site", _EVERY_SITE)].append(link)
    except (OSError, UnicodeError, csv.Error) as error:
        raise NavtropyError(f"Cannot read groups.links_file {path} as CSV: {error}") from error
    return by_site
