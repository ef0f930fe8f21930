"""Generates the innermost loop, a few int8 rows times one panel of weights, for the processor at hand.

A panel holds 64 outputs' weights as [inputs / 4][64][4], so that one instruction sums four products for each output.
Those instructions need one side unsigned, so 128 is added to each weight.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import llvmlite.binding
import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from nmtserve.engine.stepping.x86.vectors import INTEGER, LANES, address, fetch_soon, repeat

GROUP = 4  # inputs that are summed at once
GROUP_BYTES = GROUP * LANES
WEIGHT_OFFSET = 128
CACHE_LINE = 64
BYTE, INDEX = ir.IntType(8), ir.IntType(64)

llvmlite.binding.initialize_native_asmparser()


def emit(builder: Any, assembly: str, constraints: str, *operands: Any) -> Any:
    """Assembly keeps its order. LLVM would load all rows' inputs first, and run out of registers."""
    signature = ir.FunctionType(operands[0].type, [operand.type for operand in operands])
    return builder.asm(signature, assembly, constraints, operands, side_effect=True)


def vnni(prefix: str, builder: Any, sums: Any, weights: Any, inputs: Any) -> Any:
    return emit(builder, f"{prefix} vpdpbusd $3, $2, $0", "=v,0,v,v", sums, weights, inputs)


def avx2(builder: Any, sums: Any, weights: Any, inputs: Any) -> Any:
    pairs = emit(builder, "vpmaddubsw $2, $1, $0", "=x,x,x", weights, inputs)
    fours = emit(builder, "vpmaddwd $2, $1, $0", "=x,x,x", pairs, sums.type(0x0001_0001))
    return emit(builder, "vpaddd $2, $1, $0", "=x,0,x", sums, fours)


class InstructionSet(NamedTuple):
    name: str
    features: set[str]
    add_products: Callable[..., Any]
    lanes: int  # sums in a register
    registers: int  # to spare for sums
    rows: int  # of the highest tile
    saturates: bool = False  # it sums two products in 16 bits first


INSTRUCTION_SETS = (
    InstructionSet("AVX-512 VNNI", {"+avx512vnni", "+avx512bw"}, partial(vnni, ""), 16, 24, 6),
    InstructionSet("AVX-VNNI", {"+avxvnni", "+fma"}, partial(vnni, "{vex}"), 8, 12, 6),
    InstructionSet("AVX2", {"+avx2", "+fma"}, avx2, 8, 10, 5, saturates=True),
)


def best_instruction_set() -> InstructionSet | None:
    """Of those that Numba compiles for: this processor's, unless NUMBA_CPU_FEATURES names others."""
    features = numba.config.CPU_FEATURES
    features = llvmlite.binding.get_host_cpu_features().flatten() if features is None else features
    return next((each for each in INSTRUCTION_SETS if each.features <= set(features.split(","))), None)


AVAILABLE = best_instruction_set()
TARGET = AVAILABLE or INSTRUCTION_SETS[-1]  # without one, nothing is compiled
TILE_ROWS, SATURATES = TARGET.rows, TARGET.saturates


@intrinsic
def multiply_tile(typing: Any, panel: Any, rows: Any, used: Any, sums: Any, ahead: Any, pace: Any) -> Any:
    """sums[n] = rows[n] @ panel over the `used` groups, for up to TILE_ROWS rows of groups.

    Meanwhile it fetches weights from `ahead` bytes past the panel's start on, `pace` bytes for each group.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        panel, rows, used = (context.make_array(signature.args[n])(context, builder, arguments[n]) for n in range(3))

        def starts(argument: int, height: int) -> list[Any]:
            kind, array = signature.args[argument], arguments[argument]
            return [address(context, builder, kind, array, [INDEX(row), INDEX(0)], 1) for row in range(height)]

        choice = builder.switch(builder.extract_value(rows.shape, 0), done := builder.append_basic_block())
        for height in range(1, TILE_ROWS + 1):
            choice.add_case(height, block := builder.append_basic_block())
            builder.position_at_end(block)
            generate_tile(builder, panel.data, starts(1, height), used, starts(3, height), *arguments[4:])
            builder.branch(done)
        builder.position_at_end(done)

    return types.void(panel, rows, used, sums, types.intp, types.intp), generate


def generate_tile(
    builder: Any, panel: Any, rows: list[Any], used: Any, results: list[Any], ahead: Any, pace: Any
) -> None:
    register = ir.VectorType(INTEGER, TARGET.lanes)
    # Where the sums do not all fit into registers, the panel is taken in strips.
    strips = next(count for count in (1, 2, 4) if len(rows) * LANES <= count * TARGET.registers * TARGET.lanes)
    strip_bytes, pace = GROUP_BYTES // strips, builder.udiv(builder.add(pace, INDEX(strips - 1)), INDEX(strips))

    def at(pointer: Any, *offsets: Any) -> Any:
        bytes_in = builder.gep(builder.bitcast(pointer, BYTE.as_pointer()), [reduce(builder.add, offsets)])
        return builder.bitcast(bytes_in, register.as_pointer())

    def fetch_ahead() -> None:
        due = builder.load(fetched)
        builder.store(builder.add(due, pace), fetched)
        fetch_soon(builder, at(panel, due))
        with builder.if_then(builder.icmp_signed(">", pace, INDEX(CACHE_LINE))):
            for line in range(CACHE_LINE, strip_bytes, CACHE_LINE):
                fetch_soon(builder, at(panel, due, INDEX(line)))

    fetched = cgutils.alloca_once_value(builder, ahead)
    with cgutils.for_range(builder, INDEX(strips)) as strip:
        first = builder.mul(strip.index, INDEX(strip_bytes))
        columns = [builder.add(first, INDEX(offset)) for offset in range(0, strip_bytes, GROUP * TARGET.lanes)]
        sums = [[cgutils.alloca_once_value(builder, register(None)) for _ in columns] for _ in rows]
        with cgutils.for_range(builder, used.nitems) as turn:
            fetch_ahead()
            group = builder.zext(builder.load(builder.gep(used.data, [turn.index])), INDEX)
            start, weights = builder.mul(group, INDEX(GROUP_BYTES)), []
            for row, row_sums in zip(rows, sums, strict=True):
                inputs = repeat(builder, builder.load(builder.gep(row, [group])), TARGET.lanes)
                for number, place in enumerate(row_sums):
                    if row is rows[0]:
                        weights.append(builder.load(at(panel, start, columns[number]), align=1))
                    builder.store(TARGET.add_products(builder, builder.load(place), weights[number], inputs), place)
        for result, row_sums in zip(results, sums, strict=True):
            for column, place in zip(columns, row_sums, strict=True):
                builder.store(builder.load(place), at(result, column), align=1)
