"""A site's counts with the pages of each family taken as one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from navtropy.markov.tables import UNKNOWN, Counts, Histories


def by_family(
    pages: list[str], links: Counts, histories: Histories | None, families: Mapping[str, str]
) -> tuple[list[str], Counts, Histories | None]:
    """`families` gives the family of each page to be merged. Histories may then repeat."""
    numbers: dict[str, int] = {}
    merged = [numbers.setdefault(families.get(page, page), len(numbers)) for page in pages]
    states = np.array([*merged, UNKNOWN], np.int32)  # The last keeps `UNKNOWN` as it is.
    entries = links.tocoo()
    ends = states[entries.row], states[entries.col]
    links = Counts((entries.data, ends), shape=(len(numbers), len(numbers)))
    if histories:
        contexts, targets = states[histories.contexts], states[histories.targets]
        histories = replace(histories, contexts=contexts, targets=targets)
    return list(numbers), links, histories
