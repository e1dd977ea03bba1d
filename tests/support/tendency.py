"""Deng et al.'s equations as they are written: a dense matrix and Gaussian elimination."""

import numpy as np


def dense_interest(graph, views, p1, p2, p3, p4):
    linked = graph.toarray() > 0
    size, edges = len(linked), max(linked.sum(), 1)
    out_degree = np.maximum(linked.sum(axis=1), 1)
    in_degree = np.maximum(linked.sum(axis=0), 1)
    a = (p1 * views / max(views.sum(), 1))[:, None]
    b = (p2 * out_degree / edges)[None, :]
    c = (p3 * in_degree / edges)[:, None]
    d = (p4 / in_degree)[:, None]
    tendency = np.select([np.eye(size, dtype=bool), linked, linked.T], [a**2, b**2, c**2], d**2)
    tendency /= a**2 + b**2 + c**2 + d**2
    transition = tendency / tendency.sum(axis=1, keepdims=True)
    # Equation 3-4, with each unknown scaled by 1 − p_jj. Unscaled, elimination loses digits when
    # some p_jj are within 1e-10 of 1.
    np.fill_diagonal(transition, 0)
    leaving = transition.sum(axis=1)
    equations = transition.T / leaving - np.eye(size)
    equations[-1] = 1
    interest = np.linalg.solve(equations, np.arange(size) == size - 1) / leaving
    return interest / interest.sum()
