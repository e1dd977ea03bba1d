"""Instructions that every processor has and numba does not offer. They work in kernels only."""

from collections.abc import Callable
from functools import reduce
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from navtropy.arrays import Records

STRIDE = 32
_LINE = 64


def _address(context: Any, builder: Any, array: Any, arguments: Any) -> Any:
    parts, index = context.make_array(array)(context, builder, arguments[0]), [arguments[1]]
    address = cgutils.get_item_pointer(context, builder, array, parts, index)
    return builder.bitcast(address, cgutils.voidptr_t)


def _load(context: Any, builder: Any, array: Any, arguments: Any) -> Any:
    pointer = ir.VectorType(cgutils.int8_t, STRIDE).as_pointer()
    return builder.load(
        builder.bitcast(_address(context, builder, array, arguments), pointer), align=1
    )


def _first_true(builder: Any, vector: Any) -> Any:
    bits = builder.bitcast(vector, ir.IntType(STRIDE))
    return builder.zext(builder.cttz(bits, cgutils.false_bit), cgutils.intp_t)


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments)
        # For writing; keep it in every cache level; it is data.
        options = [*map(cgutils.int32_t, (1, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in (address, *options)])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        size = context.get_abi_sizeof(context.get_data_type(array.dtype))
        # A record may begin anywhere in a cache line, so its last word may lie in one more.
        for offset in sorted({*range(0, size, _LINE), max(size - 8, 0)}):
            builder.call(hint, [builder.gep(address, [cgutils.intp_t(offset)]), *options])

    return types.void(array, types.int64), emit


def _distance(typing_context: Any, data: Any, at: Any, stops: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        text, matches = _load(context, builder, data, arguments), []
        vector, first = text.type, cgutils.int32_t(0)
        for stop, kind in zip(cgutils.unpack_tuple(builder, arguments[2]), stops, strict=True):
            byte = context.cast(builder, stop, kind, types.uint8)
            one = builder.insert_element(vector(None), byte, first)
            repeated = builder.shuffle_vector(one, one, ir.VectorType(first.type, STRIDE)(None))
            matches.append(builder.icmp_unsigned("==", text, repeated))
        return _first_true(builder, reduce(builder.or_, matches))

    return types.intp(data, types.int64, stops), emit


def _common_length(typing_context: Any, data: Any, at: Any, other: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _load(context, builder, data, arguments[:2])
        second = _load(context, builder, other, arguments[2:])
        return _first_true(builder, builder.icmp_unsigned("!=", first, second))

    return types.intp(data, types.int64, other, types.int64), emit


prefetch = cast(Callable[[Records, int], None], intrinsic(_prefetch))
"""Start to load `array[index]`. An index out of range does no harm."""

distance = cast(Callable[[Records, int, tuple[int, ...]], int], intrinsic(_distance))
"""How far from `data[at]` the first of `stops` is, or `STRIDE`. So many bytes must be there."""

common_length = cast(Callable[[Records, int, Records, int], int], intrinsic(_common_length))
"""How many bytes from `data[at]` and `other[place]` on are the same, of the next `STRIDE`."""
