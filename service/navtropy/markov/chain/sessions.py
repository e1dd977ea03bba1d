"""Count sessions that are already in memory, as a notebook has them."""

import numpy as np
from scipy import sparse

from navtropy.arrays import Ids, Ints, Mask, Records
from navtropy.markov.tables import OUTSIDE_STATE, Counts, Histories


def count_sessions(views: Ids, lengths: Ints, pages: int, order: int) -> tuple[Counts, Histories]:
    """`views` holds the states of all the sessions end to end, and no session is empty."""
    # Narrow types, here and for the keys, since much of the time goes on touching new memory.
    targets = np.insert(views.astype(np.min_scalar_type(pages)), np.cumsum(lengths), OUTSIDE_STATE)
    columns = [targets, np.roll(targets, 1)]
    for _ in range(1, order):
        columns.append(np.roll(columns[-1], 1) * (columns[-1] != OUTSIDE_STATE))
    # At random, so that sessions listed in a repeating pattern still fall on both sides.
    held = np.repeat(np.random.default_rng(0).random(len(lengths)) < 1 / 5, lengths + 1)

    rows, counts, held_out = _distinct_rows(columns, pages, held)
    links = sparse.csr_array((counts, (rows[:, 1], rows[:, 0])), (pages, pages))
    return links, Histories(rows[:, 1:], rows[:, 0], counts - held_out, held_out)


def _distinct_rows(columns: list[Ids], base: int, marked: Mask) -> tuple[Ids, Ints, Ints]:
    """With how often each occurs, and how often marked. A row is sorted as one number."""
    keys: Records = np.zeros(len(marked), np.int32 if base ** len(columns) < 2**31 else np.int64)
    span = 1
    codebooks: dict[int, Ints] = {}
    for place, column in enumerate(columns):
        if span * base >= 2**63:
            codebooks[place], keys = np.unique(keys, return_inverse=True)
            span = len(codebooks[place])
        keys *= base
        keys += column
        span *= base

    distinct, counts = np.unique(keys, return_counts=True)
    some, their_counts = np.unique(keys[marked], return_counts=True)
    marked_counts = np.zeros_like(counts)
    marked_counts[np.searchsorted(distinct, some)] = their_counts

    rows = np.empty((len(distinct), len(columns)), np.int32)
    for place in reversed(range(len(columns))):
        distinct, rows[:, place] = np.divmod(distinct, base)
        if place in codebooks:
            distinct = codebooks[place][distinct]
    return rows, counts, marked_counts
