"""The tendency matrix (Deng et al., 3-2 and 4.1.2), held as links plus a small table.

Apart from links and the diagonal, entry (i, j) depends on page j only through its out-degree, and
a site has few distinct degrees. So no row is ever written out.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ints


@dataclass(frozen=True)
class Rows:
    """Rows of the matrix. Off the diagonal, (r, j) is `jumps[kinds[r], column kind of j]`
    plus `corrections[r, j]`; on it those two cancel."""

    staying: Floats
    """The diagonal, α."""
    leaving: Floats
    """The sum of the rest of each row."""
    kinds: Ints
    jumps: Floats
    corrections: sparse.csr_array


class Tendencies:
    """What the link graph alone decides: the squares of the paper's b, c and d for each page."""

    def __init__(self, graph: sparse.csr_array, authority: float, hub: float, novelty: float):
        """`graph` has a 1 for each link between two different pages."""
        size = graph.shape[0]
        edges = max(graph.nnz, 1)
        in_degree = np.maximum(np.bincount(graph.indices, minlength=size), 1)
        out_degree = np.maximum(np.diff(graph.indptr), 1)
        self._follow = (authority * out_degree / edges) ** 2
        self._back = (hub * in_degree / edges) ** 2
        self._jump = (novelty / in_degree) ** 2
        # A link outranks the way back, so a pair that links both ways counts as a link.
        near = sparse.csr_array(2 * graph + graph.T + 4 * sparse.eye_array(size, dtype=graph.dtype))
        rows = np.repeat(np.arange(size), np.diff(near.indptr))
        near.data = np.select(
            [near.data == 4, near.data == 1], [0.0, self._back[rows]], self._follow[near.indices]
        )
        self.pull_away: Floats = near.sum(axis=1) + self._jump * (size - np.diff(near.indptr))
        """Each row's off-diagonal sum, before its entries are normalised."""
        self._near = near
        # No jump leaves or reaches a page that neighbours all the others. Adding those jumps and
        # taking them off again would only lose digits.
        self._open = np.diff(near.indptr) < size
        self._kind_follow, self.column_kinds, self._kind_sizes = np.unique(
            np.where(self._open, self._follow, np.inf), return_inverse=True, return_counts=True
        )

    def rows(self, pages: Ints, relevance: Floats) -> Rows:
        """The rows of these pages, for a user whose `a` on each is `relevance`."""
        corrections = self._near[pages]
        lengths = np.diff(corrections.indptr)
        stay = relevance**2
        scale = stay + self._back[pages] + self._jump[pages]
        jump = self._jump[pages] * self._open[pages]
        # Sorting complex numbers finds distinct pairs far faster than `unique(axis=0)`.
        distinct, kinds = np.unique(jump + 1j * scale, return_inverse=True)
        jumps = distinct.real[:, None] / (distinct.imag[:, None] + self._kind_follow)
        corrections.data -= np.repeat(jump, lengths) * self._open[corrections.indices]
        corrections.data /= np.repeat(scale, lengths) + self._follow[corrections.indices]
        leaving = (jumps @ self._kind_sizes)[kinds] + corrections.sum(axis=1)
        return Rows(stay / (scale + self._follow[pages]), leaving, kinds, jumps, corrections)
