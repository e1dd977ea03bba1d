"""Count sessions that are already in memory, as a notebook has them."""

import numpy as np
import polars as pl
from scipy import sparse

from navtropy.arrays import Ids, Ints
from navtropy.markov.tables import OUTSIDE_STATE, Counts, Histories


def count_sessions(views: Ids, lengths: Ints, pages: int, order: int) -> tuple[Counts, Histories]:
    """`views` holds the states of all the sessions end to end, and no session is empty."""
    targets = np.insert(views, np.cumsum(lengths), OUTSIDE_STATE)
    columns = [np.roll(targets, 1)]
    for _ in range(1, order):
        columns.append(np.where(columns[-1] == OUTSIDE_STATE, columns[-1], np.roll(columns[-1], 1)))
    # Shuffled, so that sessions listed in a repeating pattern still fall on both sides.
    held = np.repeat(np.random.default_rng(0).permutation(len(lengths)) % 5 == 4, lengths + 1)

    context = {f"back{back}": column for back, column in enumerate(columns)}
    rows = (
        pl.DataFrame({**context, "target": targets, "held": held})
        .group_by(*context, "target", maintain_order=True)
        .agg(pl.col("held").sum().cast(pl.Int64), pl.len().cast(pl.Int64))
    )
    contexts, targets = rows.select(*context).to_numpy(), rows["target"].to_numpy()
    counts, held_out = rows["len"].to_numpy(), rows["held"].to_numpy()
    links = sparse.csr_array((counts, (contexts[:, 0], targets)), (pages, pages))
    return links, Histories(contexts, targets, counts - held_out, held_out)
