"""The form in which users are compared: the URL × user matrix, sparse and damped."""

import numpy as np
from scipy import sparse

_MOST_PAGES = 50


def profiles(excess: sparse.csr_array) -> sparse.csr_array:
    """Each user's excess interest as pseudo-counts that sum to the number of pages they viewed.

    Interest grows with the square of the views, so one reloaded page would decide every cosine.
    The fourth root undoes that and steadies the counts. The cap keeps a crawler from outvoting
    a whole group.
    """
    damped = excess.sqrt().sqrt()
    lengths = np.diff(damped.indptr)
    totals = np.where(lengths > 0, damped.sum(axis=1), 1)
    damped.data *= np.repeat(np.minimum(lengths, _MOST_PAGES) / totals, lengths)
    return damped
