"""Chains whose true entropy is known, and plain calculations that the sparse ones must match."""

import math
from collections import Counter
from itertools import pairwise
from random import Random

import numpy as np
from scipy import sparse


def dense_stationary(matrix):
    size = len(matrix)
    system = matrix.T - np.eye(size)
    system[-1] = 1
    return np.linalg.solve(system, np.eye(size)[-1])


def dense_entropy(matrix):
    """Equation 2."""
    logs = np.log2(np.where(matrix > 0, matrix, 1))
    return float(-dense_stationary(matrix) @ (matrix * logs).sum(axis=1))


def algorithm_1(walk):
    """Levene and Loizou's Algorithm 1, line by line."""
    total, links = 0.0, {}
    for source, target in pairwise(walk):
        row = links.setdefault(source, Counter())
        visits, used = row.total(), row[target]
        total += (used + 1) * math.log2((used + 1) / (visits + 1))
        total -= used * math.log2(used / visits) if used else 0
        total += sum(n * math.log2(visits / (visits + 1)) for j, n in row.items() if j != target)
        row[target] += 1
    return -total / (len(walk) - 1)


def random_site(pages, links, seed=0, exit_chance=0.2, skew=1.0):
    """A sparse matrix whose state 0 is `(outside)`. Page popularity follows Zipf's law."""
    random = np.random.default_rng(seed)
    popularity = np.arange(1.0, pages + 1) ** -skew
    popularity /= popularity.sum()
    sources = np.repeat(np.arange(pages), links)
    targets = random.choice(pages, pages * links, p=popularity)
    shares = random.dirichlet(np.ones(links), pages).ravel() * (1 - exit_chance)
    between = sparse.csr_array((shares, (sources, targets)), (pages, pages))
    exits = sparse.csr_array(np.full((pages, 1), exit_chance))
    return sparse.block_array([[None, sparse.csr_array([popularity])], [exits, between]]).tocsr()


class Remembering:
    """A site on which some histories of `order` pages send visitors to a page of their own."""

    def __init__(self, order, pages=8, planted=6, seed=0):
        self.order, self.base = order, random_site(pages, 4, seed, skew=0.3).toarray()
        self.rules = {}
        flows = self._solve()[1]
        whole = [history for history in flows if 0 not in history]
        random = Random(seed)
        for history in sorted(whole, key=flows.get, reverse=True)[: 2 * planted : 2]:
            row = 0.5 * self.base[history[-1]]
            row[random.choice(np.flatnonzero(row < 0.05).tolist())] += 0.5
            self.rules[history] = row
        self.matrix, flows = self._solve()
        self.histories = list(flows)
        self.entropy = dense_entropy(self.matrix)

    def page_sessions(self, sessions):
        """Sessions drawn from `matrix`, whose states are histories, as the pages they show."""
        pages = {f"/{state}": f"/{history[-1]}" for state, history in enumerate(self.histories)}
        return [[pages[state] for state in session] for session in sessions]

    def _solve(self):
        start = (0,) * self.order
        histories, links = [start], []
        for source, history in enumerate(histories):
            row = self.rules.get(history, self.base[history[-1]])
            for page in np.flatnonzero(row).tolist():
                after = (*history[1:], page) if page else start
                if after not in histories:
                    histories.append(after)
                links.append((source, histories.index(after), row[page]))
        matrix = np.zeros((len(histories), len(histories)))
        for source, target, share in links:
            matrix[source, target] = share
        return matrix, dict(zip(histories, dense_stationary(matrix), strict=True))


def two_sections():
    """Long sessions, each in a calm or a confusing section, so steps are far from independent."""
    matrix = np.zeros((10, 10))
    matrix[0, 1:3] = 0.5
    matrix[1:, 0] = 0.02
    matrix[1, 1] = 0.98
    matrix[2:, 2:] = 0.98 / 8
    return matrix
