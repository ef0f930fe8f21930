"""Pieces of LLVM IR for Numba intrinsics.

An intrinsic is called with its arguments' types, and returns its signature and a function that generates its code.
That function gets Numba's context, LLVM's builder, the signature, and the arguments' values.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

FLOAT32 = ir.FloatType()
INT8 = ir.IntType(8)
INT32 = ir.IntType(32)
INT64 = ir.IntType(64)


def call_llvm(builder: Any, name: str, result_type: Any, *arguments: Any, **flags: Any) -> Any:
    """Call one of LLVM's own functions."""
    signature = ir.FunctionType(result_type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **flags)


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    """Return a vector with the value in each lane."""
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, INT32(0))
    all_from_lane_zero = ir.VectorType(INT32, lanes)(None)
    return builder.shuffle_vector(single, single, all_from_lane_zero)


def unpack_array(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """Return the fields of a Numba array, such as `data` and `shape`."""
    return context.make_array(array_type)(context, builder, array)


def element_pointer(context: Any, builder: Any, array_type: Any, array: Any, indices: list[Any], count: int) -> Any:
    """Return where `count` elements start. With bounds checks on, the first and the last are checked."""
    fields = unpack_array(context, builder, array_type, array)

    def checked_pointer(position: list[Any]) -> Any:
        checks = context.enable_boundscheck
        return cgutils.get_item_pointer(context, builder, array_type, fields, position, boundscheck=checks)

    *leading, column = indices
    last_column = builder.add(column, column.type(count - 1))
    checked_pointer([*leading, last_column])
    return checked_pointer(indices)


def emit_prefetch(builder: Any, pointer: Any) -> None:
    """Start to load the pointer's cache line."""
    for_reading = INT32(0)
    into_all_cache_levels = INT32(3)
    as_data = INT32(1)
    address = builder.bitcast(pointer, cgutils.voidptr_t)
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, into_all_cache_levels, as_data)
