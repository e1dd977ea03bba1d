"""The form in which users are compared: the URL × user matrix, sparse and damped."""

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats

_WEIGHT_POWER = 1 / 16
_MOST_PAGES = 50


def profiles(views: sparse.csr_array, hold: Floats) -> sparse.csr_array:
    """Each user's excess interest, views² × hold, as pseudo-counts that sum to their page count.

    Both factors are damped. Otherwise one reloaded page would decide every cosine, or one stray
    click on a page with few links, since `hold` spans several orders of magnitude. The cap keeps a
    crawler from outvoting a whole group.
    """
    damped = views.sqrt()
    damped.data *= hold[damped.indices] ** _WEIGHT_POWER
    lengths = np.diff(damped.indptr)
    totals = np.where(lengths > 0, damped.sum(axis=1), 1)
    damped.data *= np.repeat(np.minimum(lengths, _MOST_PAGES) / totals, lengths)
    return damped
