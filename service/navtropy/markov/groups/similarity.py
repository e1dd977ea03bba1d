"""Cosine similarity (Deng et al., definition 4.1) and its mean (4-1), with no square matrix."""

import numpy as np
from scipy import sparse

from navtropy.arrays import Ints


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Each row at length 1, so that a product of rows is their cosine. Empty rows stay empty."""
    unit = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    unit.data = matrix.data / np.repeat(np.sqrt(unit.sum(axis=1)), np.diff(matrix.indptr))
    return unit


def mean_cosine(unit: sparse.csr_array) -> float | None:
    """Formula 4-1 over the rows that are not empty: |Σx|² counts every pair twice, and each row."""
    count = np.count_nonzero(np.diff(unit.indptr))
    if count < 2:
        return None
    total = unit.sum(axis=0)
    return max(float(total @ total - count) / (count * (count - 1)), 0.0)


def membership(labels: Ints) -> sparse.csr_array:
    """A groups × rows matrix that sums each group's rows. Rows labelled -1 are left out."""
    rows = np.flatnonzero(labels >= 0)
    shape = (labels.max(initial=-1) + 1, len(labels))
    return sparse.csr_array((np.ones(len(rows)), (labels[rows], rows)), shape)
