"""The states of a cloned model, each named by the pages that it remembers (section 7)."""

import numpy as np

from navtropy.arrays import Ids, Ints
from navtropy.markov.cloning.pairs import find, pair_keys
from navtropy.markov.tables import UNKNOWN


class ContextTree:
    """States below `pages` are the pages themselves; state `pages + c` is clone c.

    A clone's context is a row of pages, latest first, padded with `UNKNOWN`.

    >>> tree = ContextTree(4, np.array([[3, 1]]))  # Page 3, reached from page 1.
    >>> tree.locate(np.array([[3, 1], [3, 2]])).tolist()
    [4, 3]
    """

    def __init__(self, pages: int, clones: Ids) -> None:
        self.pages, self.clones = pages, clones
        self.lengths = (clones != UNKNOWN).sum(axis=1)
        self._levels: list[tuple[Ints, Ints]] = []
        members = np.arange(len(clones))
        nodes = clones[:, 0].astype(np.int64)
        for depth in range(1, self.order):
            deeper = self.lengths[members] > depth
            members = members[deeper]
            keys = pair_keys(nodes[deeper], clones[members, depth])
            keys, nodes = np.unique(keys, return_inverse=True)
            states = np.full(len(keys), -1)
            ends = self.lengths[members] == depth + 1
            states[nodes[ends]] = pages + members[ends]
            self._levels.append((keys, states))

    def __len__(self) -> int:
        return self.pages + len(self.clones)

    @property
    def order(self) -> int:
        return int(self.lengths.max(initial=1))

    def locate(self, contexts: Ids) -> Ints:
        """For each history, the state that remembers the most of it."""
        found = contexts[:, 0].astype(np.int64)
        rows, nodes = np.arange(len(contexts)), found
        for column, (keys, states) in zip(contexts.T[1:], self._levels, strict=False):
            nodes = find(keys, pair_keys(nodes, column[rows]))
            rows, nodes = rows[nodes >= 0], nodes[nodes >= 0]
            named = states[nodes] >= 0
            found[rows[named]] = states[nodes[named]]
        return found

    def contexts(self) -> Ids:
        """Every state's context. The first column is the paper's map ρ from states to pages."""
        own = np.full((self.pages, self.clones.shape[1]), UNKNOWN, np.int32)
        own[:, 0] = np.arange(self.pages)
        return np.concatenate([own, self.clones])

    def parents(self) -> Ints:
        """For each clone, the state that would stand in for it if it were removed."""
        shorter = self.clones.copy()
        shorter[np.arange(len(shorter)), self.lengths - 1] = UNKNOWN
        return self.locate(shorter)
