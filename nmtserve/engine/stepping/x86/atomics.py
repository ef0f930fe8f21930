"""What compiled threads need to work together: atomic access to an integer in an array, and ways to wait."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from nmtserve.engine.stepping.x86.vectors import call

INDEX = ir.IntType(64)
give_way = types.ExternalFunction("sched_yield", types.int32())  # to any thread that is waiting for this core


def first_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


@intrinsic
def read(typing: Any, flag: Any) -> Any:
    """Return `flag[0]`. Whatever its writer wrote before it can be read afterwards."""
    return types.int64(flag), lambda *site: site[1].load_atomic(first_element(*site), "acquire", 8, typ=INDEX)


@intrinsic
def replace(typing: Any, flag: Any, expected: Any, value: Any) -> Any:
    """Set `flag[0]` to the value if it is as expected, and tell whether it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = first_element(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(pointer, *arguments[1:], "acq_rel", "acquire"), 1)

    return types.boolean(flag, types.int64, types.int64), generate


@intrinsic
def pause(typing: Any) -> Any:
    """Tell the processor that this loop only waits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        call(builder, "llvm.x86.sse2.pause", ir.VoidType())

    return types.void(), generate


@intrinsic
def cycles(typing: Any) -> Any:
    return types.int64(), lambda _, builder, *__: call(builder, "llvm.readcyclecounter", INDEX)
