"""The decorators that compile a loop over arrays."""

import contextlib
import logging
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import types
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable
from xxhash import xxh3_64_intdigest

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

_FROM_IMPORT = re.compile(r"^from (\S+) import (\([^)]*\)|.*)", re.MULTILINE)


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only the kernel's own file, but compiles in what that file imports.
        self._cache_file._source_stamp = checksum = _source_checksum(function.__module__)
        # Only the version is compared before an index is unpickled, and an old index may name
        # classes that are gone.
        self._cache_file._version += f"+{checksum}"

    def save_overload(self, sig: Any, data: Any) -> None:
        """A kernel may first be needed weeks into a run, and a full disk must not end that run."""
        try:
            super().save_overload(sig, data)
        except OSError:
            with contextlib.suppress(OSError):
                self.flush()  # Or the index might name code that an older version left.


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """A kernel as Python calls it. Other kernels call its `inlined` form.

    One form for both would be copied whole into each of numba's wrappers for Python and C, which
    makes compiling a third slower.
    """

    inlined: Any = None

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self.inlined or self)


class _InlinedKernel(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile it again for each constant argument. Inlining gains the same."""
        return super().get_call_template(tuple(map(_without_constants, args)), kws)


def _without_constants(kind: Any) -> Any:
    if isinstance(kind, types.BaseAnonymousTuple):
        return types.BaseTuple.from_types([*map(_without_constants, kind)])
    constant = isinstance(kind, types.IntegerLiteral | types.BooleanLiteral)
    return types.unliteral(kind) if constant else kind


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the silence of a first run, once."""

    given = False

    def on_start(self, started: Any) -> None:
        if isinstance(started.data["dispatcher"], _Kernel) and not self.given:
            self.given = True
            log.info("compiling inner loops, which takes a while; later runs will reuse them")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


@cache
def _source_checksum(module: str) -> int:
    """Of a module and of all that it imports from its own package, directly or not."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    package, imported = module.partition(".")[0], set()
    for parent, names in _FROM_IMPORT.findall(source.decode()):
        if parent.partition(".")[0] == package:
            imported |= {parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))}
    checksums = [_source_checksum(name) for name in sorted(imported) if name in sys.modules]
    return xxh3_64_intdigest(source + repr(checksums).encode())


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock.

    A kernel makes no arrays, so it need not count references to them, which in a loop over
    clicks costs as much as the work.
    """
    return _compiled(function, allocates=False)


def allocating_kernel(function: Function) -> Function:
    """A kernel that makes arrays, or is given some by another kernel."""
    return _compiled(function, allocates=True)


def callable_from_kernels(function: Function) -> Function:
    """A plain function that kernels may call too."""
    return cast(Function, register_jitable(function))


def _compiled(function: Function, *, allocates: bool) -> Function:
    both = {"nopython": True, "error_model": "numpy", "_nrt": allocates, "no_cfunc_wrapper": True}
    compiled = _Kernel(function, targetoptions=both | {"nogil": True})
    inlined = both | {"forceinline": True, "no_cpython_wrapper": True}
    compiled.inlined = _InlinedKernel(function, targetoptions=inlined)
    with contextlib.suppress(RuntimeError):  # No folder can be written: compile at each start.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)
