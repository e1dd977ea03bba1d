"""How sessions really began, from the counted histories.

A trail's probability multiplies single links, so a likely trail may never have been walked.
"""

import numpy as np

from navtropy.markov.chain.rank import highest
from navtropy.markov.tables import OUTSIDE_STATE, Histories


def sessions_counted(histories: Histories) -> int:
    entries = histories.contexts[:, 0] == OUTSIDE_STATE
    return int(histories.fitted[entries].sum() + histories.held_out[entries].sum())


def commonest_openings(
    histories: Histories, length: int, limit: int
) -> list[tuple[list[int], int]]:
    """The first `length` pages of sessions, up to the order, and how many began so."""
    (rows,) = np.nonzero(histories.contexts[:, length - 1] == OUTSIDE_STATE)
    pages = np.column_stack([histories.targets[rows], histories.contexts[rows, : length - 1]])
    whole = (pages > OUTSIDE_STATE).all(axis=1)
    rows, pages = rows[whole], pages[whole, ::-1]
    openings, members = np.unique(pages, axis=0, return_inverse=True)
    counts = np.bincount(members, histories.fitted[rows] + histories.held_out[rows])
    return [(openings[top].tolist(), int(counts[top])) for top in highest(counts, limit)]
