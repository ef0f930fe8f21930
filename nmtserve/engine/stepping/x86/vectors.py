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
from nmtserve.engine.stepping.x86.codegen import FLOAT32, INT32, broadcast, call_llvm, element_pointer, emit_prefetch

LANES = ALIGNMENT
FLOATS = ir.VectorType(FLOAT32, LANES)
INTEGERS = ir.VectorType(INT32, LANES)
HALVES = ir.VectorType(ir.HalfType(), LANES)
HALF_BITS = ir.VectorType(ir.IntType(16), LANES)
MANTISSA_BITS = 23
EXP_RANGE = 60.0  # beyond it, products with the result could be subnormal, which is slow
EXP2_POLYNOMIAL = (0.009582853, 0.055906424, 0.240240988, 0.693124195, 1.0)  # for -0.5 to 0.5, highest power first


class VectorType(types.Type):
    """Numba's name for FLOATS."""


VECTOR = VectorType("vector")
register_model(VectorType)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, FLOATS))


def vector_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the pointer that a call's first two arguments name: an array, and an index or a tuple of them."""
    array_type, index_type = signature.args[:2]
    array, index = arguments[:2]
    if array_type.ndim > 1:
        typed_indices = list(zip(cgutils.unpack_tuple(builder, index), index_type, strict=True))
    else:
        typed_indices = [(index, index_type)]
    indices = [context.cast(builder, value, value_type, types.intp) for value, value_type in typed_indices]

    pointer = element_pointer(context, builder, array_type, array, indices, count=LANES)
    element_type = context.get_data_type(array_type.dtype)
    return builder.bitcast(pointer, ir.VectorType(element_type, LANES).as_pointer())


def as_vector(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    """Return a vector as it is, and a number in all lanes."""
    if value_type == VECTOR:
        return value
    return broadcast(builder, context.cast(builder, value, value_type, types.float32), LANES)


def emit_round(builder: Any, vector: Any) -> Any:
    return call_llvm(builder, f"llvm.rint.v{LANES}f32", FLOATS, vector)


def emit_max(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def emit_min(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Return a vector from an array of floats or of signed integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(vector_pointer(context, builder, signature, arguments), align=1)
        return values if array.dtype == types.float32 else builder.sitofp(values, FLOATS)

    return VECTOR(array, index), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector, or a number to all lanes. `Halves` get float16, and other integers get the nearest ones."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = as_vector(context, builder, arguments[2], value)
        if array.dtype == types.uint16:
            values = builder.bitcast(builder.fptrunc(values, HALVES), HALF_BITS)
        elif array.dtype != types.float32:
            integers = builder.fptosi(emit_round(builder, values), INTEGERS)
            values = builder.trunc(integers, ir.VectorType(context.get_data_type(array.dtype), LANES))
        builder.store(values, vector_pointer(context, builder, signature, arguments), align=1)

    return types.void(array, index, value), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to load the cache line in which a vector begins."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit_prefetch(builder, vector_pointer(context, builder, signature, arguments))

    return types.void(array, index), generate


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """Return a vector with the number in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return as_vector(context, builder, arguments[0], value)

    return VECTOR(value), generate


@intrinsic
def absolute(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, f"llvm.fabs.v{LANES}f32", FLOATS, arguments[0])

    return VECTOR(VECTOR), generate


@intrinsic
def swap_pairs(typing: Any, vector: Any) -> Any:
    """Return the vector with lanes 0 and 1 swapped, 2 and 3, and so on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        order = INTEGERS([lane ^ 1 for lane in range(LANES)])
        return builder.shuffle_vector(arguments[0], arguments[0], order)

    return VECTOR(VECTOR), generate


@intrinsic
def with_tag(typing: Any, vector: Any, tag: Any, mask: Any) -> Any:
    """Return the vector with the mask's bits of each float replaced by the tag."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats, tag_bits, mask_bits = arguments
        tags = broadcast(builder, builder.trunc(tag_bits, INT32), LANES)
        masks = broadcast(builder, builder.trunc(mask_bits, INT32), LANES)
        kept_bits = builder.and_(builder.bitcast(floats, INTEGERS), builder.not_(masks))
        return builder.bitcast(builder.or_(kept_bits, tags), FLOATS)

    return VECTOR(VECTOR, types.int64, types.int64), generate


@intrinsic
def reduce_sum(typing: Any, vector: Any) -> Any:
    """Return the sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        return call_llvm(builder, name, FLOAT32, FLOAT32(-0.0), arguments[0], fastmath=["reassoc", "contract"])

    return types.float32(VECTOR), generate


@intrinsic
def reduce_max(typing: Any, vector: Any) -> Any:
    """Return the largest of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, f"llvm.vector.reduce.fmax.v{LANES}f32", FLOAT32, arguments[0], fastmath=["nnan"])

    return types.float32(VECTOR), generate


@intrinsic
def exp(typing: Any, vector: Any) -> Any:
    """Return e to the power of each lane, to within 0.001%.

    That is 2 to some power: a polynomial gives the part for its fraction, and its whole part goes into the exponent.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        clamped = emit_max(builder, arguments[0], FLOATS(-EXP_RANGE))
        clamped = emit_min(builder, clamped, FLOATS(EXP_RANGE))
        power = builder.fmul(clamped, FLOATS(math.log2(math.e)))
        whole = emit_round(builder, power)
        fraction = builder.fsub(power, whole)

        result = FLOATS(EXP2_POLYNOMIAL[0])
        for coefficient in EXP2_POLYNOMIAL[1:]:
            result = call_llvm(builder, f"llvm.fma.v{LANES}f32", FLOATS, result, fraction, FLOATS(coefficient))

        exponent_bits = builder.shl(builder.fptosi(whole, INTEGERS), INTEGERS(MANTISSA_BITS))
        result_bits = builder.add(builder.bitcast(result, INTEGERS), exponent_bits)
        return builder.bitcast(result_bits, FLOATS)

    return VECTOR(VECTOR), generate


def overload_binary(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """Make a function of two numbers work on a vector and a number, in that order, or on two vectors."""

    @type_callable(function)
    def result_type(context: Any) -> Any:
        return lambda left, right: VECTOR if left == VECTOR else None

    @lower_builtin(function, VectorType, types.Any)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        return emit(builder, left, as_vector(context, builder, right, signature.args[1]))


def arithmetic(instruction: str) -> Callable[[Any, Any, Any], Any]:
    """Return a function that emits the instruction, and lets LLVM fuse it into a multiply-add."""
    return lambda builder, left, right: getattr(builder, instruction)(left, right, flags=["contract"])


overload_binary(operator.add, arithmetic("fadd"))
overload_binary(operator.iadd, arithmetic("fadd"))
overload_binary(operator.sub, arithmetic("fsub"))
overload_binary(operator.mul, arithmetic("fmul"))
overload_binary(operator.truediv, arithmetic("fdiv"))
overload_binary(max, emit_max)
overload_binary(min, emit_min)
