"""Array types, and fast copies of arrays of records."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Ids = NDArray[np.int32]
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]
Records = NDArray[Any]
Record = Any
"""One element of `Records`, inside a kernel."""


def as_bytes(array: Records) -> Records:
    """numpy copies records field by field, which is many times slower than copying their bytes."""
    return array.reshape(-1).view(np.uint8)


def joined(arrays: list[Records]) -> Records:
    """Arrays of the same records, end to end."""
    return np.concatenate([as_bytes(array) for array in arrays]).view(arrays[0].dtype)


def converted(records: Records, dtype: np.dtype[np.void]) -> Records:
    """Records in another layout. Fields are matched by name, and new ones are zero."""
    if records.dtype == dtype:
        return records.view(dtype)  # Equal types may differ in `aligned`, which numba minds.
    result = np.zeros(len(records), dtype)
    for name in set(dtype.names or ()) & set(records.dtype.names or ()):
        result[name] = records[name]
    return result


def grown(array: Records, length: int, factor: int = 2) -> Records:
    """The array if it is long enough, or else a longer copy that ends in zeros.

    Zeros cost no memory until they are touched, so a large table may as well grow by more.
    """
    if length <= len(array):
        return array
    longer = np.zeros((max(length, factor * len(array)), *array.shape[1:]), array.dtype)
    as_bytes(longer)[: array.nbytes] = as_bytes(array)
    return longer
