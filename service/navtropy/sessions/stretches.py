"""Numbers from the page table for what `Navigation` knows by key."""

import numpy as np

from navtropy.counts.failures import FailureBatch
from navtropy.counts.pages import PageTable
from navtropy.native.index import ABSENT
from navtropy.sessions.navigation.findings import Stretch
from navtropy.times import HOUR


def number_clicks(stretch: Stretch, pages: PageTable) -> None:
    numbers = pages.numbers(stretch.keys)
    if len(unknown := np.flatnonzero(numbers == ABSENT)):
        keys, firsts, places = np.unique(
            stretch.keys[unknown], return_index=True, return_inverse=True
        )
        # In order of arrival, so that it does not matter where a batch ends.
        order, admitted = np.argsort(firsts), np.empty(len(keys), np.int32)
        names = list(map(stretch.name_of, unknown[firsts[order]].tolist()))
        admitted[order] = pages.admit(keys[order], names)
        numbers[unknown] = admitted[places]
    stretch.clicks["page"] = numbers


def number_failures(stretch: Stretch, pages: PageTable, clock: int) -> FailureBatch | None:
    """A failure adds no page and no site, and one that comes very late is left out."""
    rows, sources, paths = stretch.failures
    if not len(rows):
        return None
    sites = np.array([pages.sites.get(site, ABSENT) for site, _ in paths])[rows["path"]]
    known = pages.numbers(sources)
    rows["site"], rows["source"] = sites, np.where(known == ABSENT, pages.outside[sites], known)
    rows = rows.compress((sites != ABSENT) & (rows["time"] + HOUR > clock))
    rows["time"] = np.maximum.accumulate(rows["time"].clip(None, stretch.until).clip(clock))
    return FailureBatch(rows, [path for _, path in paths]) if len(rows) else None
