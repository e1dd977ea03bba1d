"""From users' links to the matrices that grouping reads."""

import numpy as np
from scipy import sparse

from navtropy.arrays import Ints, Mask
from navtropy.markov.tables import Counts, UserLinks


def owners(users: UserLinks) -> Ints:
    """The user of each link."""
    return np.repeat(np.arange(len(users)), np.diff(users.offsets))


def select(users: UserLinks, chosen: Ints) -> UserLinks:
    lengths = users.offsets[chosen + 1] - users.offsets[chosen]
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    links = np.arange(offsets[-1]) + np.repeat(users.offsets[chosen] - offsets[:-1], lengths)
    return UserLinks(offsets, users.sources[links], users.targets[links], users.counts[links])


def pooled(users: UserLinks, states: int) -> Counts:
    """These users' transitions as one chain."""
    return sparse.csr_array((users.counts, (users.sources, users.targets)), (states, states))


def view_counts(users: UserLinks, is_page: Mask) -> sparse.csr_array:
    """Users × pages. Only the states marked in `is_page` have a column."""
    kept = is_page[users.targets] & (users.counts > 0)
    columns = (np.cumsum(is_page, dtype=np.int32) - 1)[users.targets[kept]]
    offsets = np.concatenate([[0], np.cumsum(kept)])[users.offsets]
    views = sparse.csr_array(
        (users.counts[kept].astype(np.float64), columns, offsets), (len(users), int(is_page.sum()))
    )
    views.sum_duplicates()
    return views


def link_graph(links: Counts, is_page: Mask) -> sparse.csr_array:
    """A 1 for each link between two different pages, numbered like `view_counts`."""
    between = links[is_page][:, is_page].tocoo()
    kept = (between.row != between.col) & (between.data > 0)
    ones = np.ones(int(kept.sum()), np.int8)
    return sparse.csr_array((ones, (between.row[kept], between.col[kept])), between.shape)
