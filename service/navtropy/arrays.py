"""Array types, and the decorator that compiles a loop over arrays."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Ids = NDArray[np.int32]
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]
Records = NDArray[Any]
Record = Any
"""One element of `Records`, inside a kernel."""

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):  # type: ignore[misc]
    """A kernel may first be needed weeks into a run, and a full disk must not end that run."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            with contextlib.suppress(OSError):
                self.flush()  # Or the index might name code that an older version left.


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock.

    A kernel makes no arrays, so it need not count references to them, which in a loop over
    clicks costs as much as the work.

    numba notices an edit only in a kernel's own file: after changing one that kernels in other
    files call, run `make clean`.
    """
    return _compiled(function, allocates=False)


def allocating_kernel(function: Function) -> Function:
    """A kernel that makes arrays, or is given some by another kernel."""
    return _compiled(function, allocates=True)


def _compiled(function: Function, *, allocates: bool) -> Function:
    options = {"nogil": True, "error_model": "numpy", "forceinline": True, "_nrt": allocates}
    compiled = numba.njit(**options)(function)
    with contextlib.suppress(RuntimeError):  # No folder can be written: compile at each start.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def as_bytes(array: Records) -> Records:
    """numpy copies records field by field, which is many times slower than copying their bytes."""
    return array.reshape(-1).view(np.uint8)


def joined(arrays: list[Records]) -> Records:
    """Arrays of the same records, end to end."""
    return np.concatenate([as_bytes(array) for array in arrays]).view(arrays[0].dtype)
