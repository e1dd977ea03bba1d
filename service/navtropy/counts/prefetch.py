"""The processor's hint that memory will soon be needed, which numba does not offer."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from navtropy.arrays import Records


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), cgutils.voidptr_t)
        # For writing; keep it in every cache level; it is data.
        operands = [address, *map(cgutils.int32_t, (1, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, operands)

    return types.void(array, types.int64), emit


prefetch = cast(Callable[[Records, int], None], intrinsic(_prefetch))
"""Within a kernel, start to load `array[index]`. An index out of range does no harm."""
