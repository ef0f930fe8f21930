"""What compiled threads need to work together: atomic access to an array's first integer, and ways to wait."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from nmtserve.engine.stepping.x86.codegen import INT64, call_llvm, unpack_array

sched_yield = types.ExternalFunction("sched_yield", types.int32())  # to any thread that is waiting for this core


@intrinsic
def atomic_load(typing: Any, flag: Any) -> Any:
    """Return `flag[0]`. Whatever its writer wrote before it can be read afterwards."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = unpack_array(context, builder, flag, arguments[0]).data
        return builder.load_atomic(pointer, ordering="acquire", align=8, typ=INT64)

    return types.int64(flag), generate


@intrinsic
def compare_and_swap(typing: Any, flag: Any, expected: Any, value: Any) -> Any:
    """Set `flag[0]` to the value if it is as expected, and tell whether it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, old, new = arguments
        pointer = unpack_array(context, builder, flag, array).data
        found_and_swapped = builder.cmpxchg(pointer, old, new, ordering="acq_rel", failordering="acquire")
        return builder.extract_value(found_and_swapped, 1)

    return types.boolean(flag, types.int64, types.int64), generate


@intrinsic
def pause(typing: Any) -> Any:
    """Tell the processor that this loop only waits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        call_llvm(builder, "llvm.x86.sse2.pause", ir.VoidType())

    return types.void(), generate


@intrinsic
def cycle_count(typing: Any) -> Any:
    """Return the processor's time-stamp counter."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, "llvm.readcyclecounter", INT64)

    return types.int64(), generate
