"""Teaches Numba a vector of 64 floats, with arithmetic, `max` and `min`. LLVM spreads it over the registers there are.

The loops of a step are too short for Numba to vectorize well by itself. An index names a vector's first element.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from nmtserve.engine.stepping.arrays import ALIGNMENT

LANES = ALIGNMENT
FLOAT, INTEGER = ir.FloatType(), ir.IntType(32)
FLOATS, INTEGERS = ir.VectorType(FLOAT, LANES), ir.VectorType(INTEGER, LANES)
HALVES = ir.VectorType(ir.HalfType(), LANES)
EXP_RANGE = 60.0  # beyond it, products with the result could be subnormal, which is slow
POWER_OF_TWO = (0.009582853, 0.055906424, 0.240240988, 0.693124195, 1.0)  # a polynomial for -0.5 to 0.5


class Vector(types.Type):
    pass


VECTOR = Vector("vector")
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    """One of LLVM's own functions."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments, **flags)


def repeat(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, INTEGER(0))
    return builder.shuffle_vector(single, single, ir.VectorType(INTEGER, count)(None))


def address(context: Any, builder: Any, kind: Any, array: Any, indices: list[Any], count: int) -> Any:
    """Where `count` elements start. With bounds checks on, the first and the last are checked."""
    view = context.make_array(kind)(context, builder, array)
    last = [*indices[:-1], builder.add(indices[-1], indices[-1].type(count - 1))]
    for place in (last, indices):
        pointer = cgutils.get_item_pointer(context, builder, kind, view, place, boundscheck=context.enable_boundscheck)
    return pointer


def vector_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The pointer that a call's first two arguments name: an array, and an index or a tuple of them."""
    (kind, index_kind), (array, index) = signature.args[:2], arguments[:2]
    parts = (
        zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True) if kind.ndim > 1 else [(index, index_kind)]
    )
    indices = [context.cast(builder, value, part, types.intp) for value, part in parts]
    pointer = address(context, builder, kind, array, indices, LANES)
    return builder.bitcast(pointer, ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer())


def as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    return value if kind == VECTOR else repeat(builder, context.cast(builder, value, kind, types.float32), LANES)


def rounded(builder: Any, vector: Any) -> Any:
    return call(builder, f"llvm.rint.v{LANES}f32", FLOATS, vector)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(vector_at(context, builder, signature, arguments), align=1)
        return values if array.dtype == types.float32 else builder.sitofp(values, FLOATS)

    return VECTOR(array, index), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """A number fills all lanes. An array of `Halves` gets float16, and one of other integers the nearest ones."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = as_vector(context, builder, arguments[2], value)
        if array.dtype == types.uint16:
            values = builder.bitcast(builder.fptrunc(values, HALVES), ir.VectorType(ir.IntType(16), LANES))
        elif array.dtype != types.float32:
            integers = ir.VectorType(context.get_data_type(array.dtype), LANES)
            values = builder.trunc(builder.fptosi(rounded(builder, values), INTEGERS), integers)
        builder.store(values, vector_at(context, builder, signature, arguments), align=1)

    return types.void(array, index, value), generate


def fetch_soon(builder: Any, pointer: Any) -> None:
    call(
        builder,
        "llvm.prefetch.p0",
        ir.VoidType(),
        builder.bitcast(pointer, cgutils.voidptr_t),
        *map(INTEGER, (0, 3, 1)),
    )


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    return types.void(array, index), lambda *site: fetch_soon(site[1], vector_at(*site))


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    return VECTOR(value), lambda context, builder, _, arguments: as_vector(context, builder, arguments[0], value)


@intrinsic
def absolute(typing: Any, vector: Any) -> Any:
    return VECTOR(VECTOR), lambda _, builder, __, arguments: call(builder, f"llvm.fabs.v{LANES}f32", FLOATS, *arguments)


@intrinsic
def neighbours(typing: Any, vector: Any) -> Any:
    """Each pair of lanes changes places."""
    order = INTEGERS([lane ^ 1 for lane in range(LANES)])
    return VECTOR(VECTOR), lambda _, builder, __, arguments: builder.shuffle_vector(*arguments, *arguments, order)


@intrinsic
def tagged(typing: Any, vector: Any, tag: Any, mask: Any) -> Any:
    """In each lane, the bits of the mask are replaced by the tag."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        tags, masks = (repeat(builder, builder.trunc(number, INTEGER), LANES) for number in arguments[1:])
        kept = builder.and_(builder.bitcast(arguments[0], INTEGERS), builder.not_(masks))
        return builder.bitcast(builder.or_(kept, tags), FLOATS)

    return VECTOR(VECTOR, types.int64, types.int64), generate


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    name = f"llvm.vector.reduce.fadd.v{LANES}f32"
    return types.float32(VECTOR), lambda _, builder, __, arguments: call(
        builder, name, FLOAT, FLOAT(-0.0), *arguments, fastmath=["reassoc", "contract"]
    )


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    name = f"llvm.vector.reduce.fmax.v{LANES}f32"
    return types.float32(VECTOR), lambda _, builder, __, arguments: call(
        builder, name, FLOAT, *arguments, fastmath=["nnan"]
    )


@intrinsic
def exp(typing: Any, vector: Any) -> Any:
    """Within 0.001%. The whole part of the power of two is added to the float's exponent."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        clamped = lesser(builder, greater(builder, arguments[0], FLOATS(-EXP_RANGE)), FLOATS(EXP_RANGE))
        power = builder.fmul(clamped, FLOATS(math.log2(math.e)))
        whole = rounded(builder, power)
        rest, result = builder.fsub(power, whole), FLOATS(POWER_OF_TWO[0])
        for coefficient in POWER_OF_TWO[1:]:
            result = call(builder, f"llvm.fma.v{LANES}f32", FLOATS, result, rest, FLOATS(coefficient))
        exponent = builder.shl(builder.fptosi(whole, INTEGERS), INTEGERS(23))
        return builder.bitcast(builder.add(builder.bitcast(result, INTEGERS), exponent), FLOATS)

    return VECTOR(VECTOR), generate


def greater(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)


def lesser(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", one, other), one, other)


def define(function: Any, generate: Callable[[Any, Any, Any], Any]) -> None:
    """Makes a function of two numbers work on a vector and a number, or on two vectors."""
    type_callable(function)(lambda _: lambda one, other: VECTOR if one == VECTOR else None)

    @lower_builtin(function, Vector, types.Any)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return generate(builder, arguments[0], as_vector(context, builder, arguments[1], signature.args[1]))


def arithmetic(instruction: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, one, other: getattr(builder, instruction)(one, other, flags=["contract"])


define(operator.add, arithmetic("fadd"))
define(operator.iadd, arithmetic("fadd"))
define(operator.sub, arithmetic("fsub"))
define(operator.mul, arithmetic("fmul"))
define(operator.truediv, arithmetic("fdiv"))
define(max, greater)
define(min, lesser)
