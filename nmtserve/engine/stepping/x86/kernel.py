"""Generates the microkernel, a *tile* of a few int8 rows times one panel of weights, for the processor at hand.

One instruction multiplies a *group* of four inputs, and sums the products for each output. So a *panel* holds 64
outputs' weights as [group][output][4]. Those instructions need one side unsigned, so 128 is added to each weight.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import llvmlite.binding
import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from nmtserve.engine.stepping.x86.codegen import (
    INT8,
    INT32,
    INT64,
    broadcast,
    element_pointer,
    emit_prefetch,
    unpack_array,
)
from nmtserve.engine.stepping.x86.vectors import LANES

GROUP = 4
GROUP_BYTES = GROUP * LANES  # of one group's weights in a panel
WEIGHT_OFFSET = 128
CACHE_LINE = 64
TWO_INT16_ONES = 0x0001_0001

llvmlite.binding.initialize_native_asmparser()


def emit_assembly(builder: Any, assembly: str, constraints: str, *operands: Any) -> Any:
    """Emit one instruction as assembly, which keeps its order.

    LLVM would load all rows' inputs first, and run out of registers.
    """
    signature = ir.FunctionType(operands[0].type, [operand.type for operand in operands])
    return builder.asm(signature, assembly, constraints, operands, side_effect=True)


def accumulate_vnni(builder: Any, sums: Any, weights: Any, inputs: Any, encoding: str = "") -> Any:
    return emit_assembly(builder, f"{encoding} vpdpbusd $3, $2, $0", "=v,0,v,v", sums, weights, inputs)


def accumulate_avx2(builder: Any, sums: Any, weights: Any, inputs: Any) -> Any:
    sums_of_two = emit_assembly(builder, "vpmaddubsw $2, $1, $0", "=x,x,x", weights, inputs)
    sums_of_four = emit_assembly(builder, "vpmaddwd $2, $1, $0", "=x,x,x", sums_of_two, sums.type(TWO_INT16_ONES))
    return emit_assembly(builder, "vpaddd $2, $1, $0", "=x,0,x", sums, sums_of_four)


class InstructionSet(NamedTuple):
    """What the microkernel needs to know of a family of processors."""

    name: str
    features: set[str]
    accumulate: Callable[..., Any]  # emits `sums + weights · inputs` for one register
    lanes: int  # sums in a register
    accumulators: int  # registers to spare for sums
    tile_rows: int  # of the highest tile
    saturates: bool = False  # it sums two products in 16 bits first


# Fastest first.
INSTRUCTION_SETS = (
    InstructionSet(
        name="AVX-512 VNNI",
        features={"+avx512vnni", "+avx512bw"},
        accumulate=accumulate_vnni,
        lanes=16,
        accumulators=24,
        tile_rows=6,
    ),
    InstructionSet(
        name="AVX-VNNI",
        features={"+avxvnni", "+fma"},
        accumulate=partial(accumulate_vnni, encoding="{vex}"),
        lanes=8,
        accumulators=12,
        tile_rows=6,
    ),
    InstructionSet(
        name="AVX2",
        features={"+avx2", "+fma"},
        accumulate=accumulate_avx2,
        lanes=8,
        accumulators=10,
        tile_rows=5,
        saturates=True,
    ),
)


def best_instruction_set() -> InstructionSet | None:
    """Return the fastest that Numba compiles for: this processor's, unless NUMBA_CPU_FEATURES names others."""
    listed = numba.config.CPU_FEATURES
    if listed is None:
        listed = llvmlite.binding.get_host_cpu_features().flatten()
    features = set(listed.split(","))
    for instruction_set in INSTRUCTION_SETS:
        if instruction_set.features <= features:
            return instruction_set
    return None


AVAILABLE = best_instruction_set()
TARGET = AVAILABLE or INSTRUCTION_SETS[-1]  # without one, nothing is compiled
TILE_ROWS = TARGET.tile_rows
SATURATES = TARGET.saturates
REGISTER = ir.VectorType(INT32, TARGET.lanes)
REGISTER_BYTES = GROUP * TARGET.lanes


@intrinsic
def multiply_tile(
    typing: Any, panel: Any, rows: Any, groups: Any, sums: Any, prefetch_offset: Any, prefetch_pace: Any
) -> Any:
    """Set `sums[n] = rows[n] @ panel` over the listed groups, for up to TILE_ROWS rows of groups.

    Meanwhile prefetch from `prefetch_offset` bytes past the panel's start on, `prefetch_pace` bytes for each group.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        panel_array, rows_array, groups_array, sums_array, offset, pace = arguments
        panel_fields = unpack_array(context, builder, panel, panel_array)
        rows_fields = unpack_array(context, builder, rows, rows_array)
        groups_fields = unpack_array(context, builder, groups, groups_array)

        def row_pointers(array_type: Any, array: Any, height: int) -> list[Any]:
            starts = [[INT64(row), INT64(0)] for row in range(height)]
            return [element_pointer(context, builder, array_type, array, start, count=1) for start in starts]

        # Each height of tile has code of its own, unrolled so that its sums stay in registers.
        done = builder.append_basic_block()
        switch = builder.switch(builder.extract_value(rows_fields.shape, 0), done)
        for height in range(1, TILE_ROWS + 1):
            case = builder.append_basic_block()
            switch.add_case(height, case)
            builder.position_at_end(case)
            operands = TileOperands(
                panel=panel_fields.data,
                rows=row_pointers(rows, rows_array, height),
                groups=groups_fields,
                results=row_pointers(sums, sums_array, height),
                prefetch_offset=offset,
                prefetch_pace=pace,
            )
            TileGenerator(builder, operands).emit()
            builder.branch(done)
        builder.position_at_end(done)

    return types.void(panel, rows, groups, sums, types.intp, types.intp), generate


class TileOperands(NamedTuple):
    """The arguments of `multiply_tile` as LLVM values, for one height of tile."""

    panel: Any
    rows: list[Any]  # a pointer to each row's groups
    groups: Any  # the array of the groups to multiply
    results: list[Any]  # a pointer to each row's sums
    prefetch_offset: Any
    prefetch_pace: Any


class TileGenerator:
    """Emits the loops for one height of tile. Its Python loops are unrolled, and `for_range` is a loop at run time.

    Where the sums do not all fit into registers, the panel's outputs are taken in *strips*. A column is an offset in
    bytes, both within a group's weights and within a row's sums, as an output has four bytes in each.
    """

    def __init__(self, builder: Any, operands: TileOperands) -> None:
        self._builder = builder
        self._operands = operands
        registers_for_all_sums = len(operands.rows) * LANES // TARGET.lanes
        self._strips = min(count for count in (1, 2, 4) if registers_for_all_sums <= count * TARGET.accumulators)
        self._strip_bytes = GROUP_BYTES // self._strips
        # Each strip goes over all groups, and so prefetches its share of the pace, rounded up.
        rounded_up = builder.add(operands.prefetch_pace, INT64(self._strips - 1))
        self._pace = builder.udiv(rounded_up, INT64(self._strips))
        self._next_prefetch = cgutils.alloca_once_value(builder, operands.prefetch_offset)

    def emit(self) -> None:
        builder = self._builder
        with cgutils.for_range(builder, INT64(self._strips)) as strip:
            first_column = builder.mul(strip.index, INT64(self._strip_bytes))
            offsets = range(0, self._strip_bytes, REGISTER_BYTES)
            self._emit_strip(columns=[builder.add(first_column, INT64(offset)) for offset in offsets])

    def _emit_strip(self, columns: list[Any]) -> None:
        builder = self._builder
        operands = self._operands
        zeros = REGISTER(None)
        accumulators = [[cgutils.alloca_once_value(builder, zeros) for _ in columns] for _ in operands.rows]

        with cgutils.for_range(builder, operands.groups.nitems) as loop:
            self._emit_prefetches()
            group = builder.load(builder.gep(operands.groups.data, [loop.index]))
            self._emit_group(builder.zext(group, INT64), columns, accumulators)

        for result, row_accumulators in zip(operands.results, accumulators, strict=True):
            for column, accumulator in zip(columns, row_accumulators, strict=True):
                builder.store(builder.load(accumulator), self._register_at(result, column), align=1)

    def _emit_group(self, group: Any, columns: list[Any], accumulators: list[list[Any]]) -> None:
        """Add the products of one group of inputs to each row's accumulators."""
        builder = self._builder
        group_start = builder.mul(group, INT64(GROUP_BYTES))
        weights: dict[int, Any] = {}  # by register; loaded when the first row needs them, and kept for the others
        for row, row_accumulators in zip(self._operands.rows, accumulators, strict=True):
            inputs = broadcast(builder, builder.load(builder.gep(row, [group])), TARGET.lanes)
            for register, accumulator in enumerate(row_accumulators):
                if register not in weights:
                    pointer = self._register_at(self._operands.panel, group_start, columns[register])
                    weights[register] = builder.load(pointer, align=1)
                sums = TARGET.accumulate(builder, builder.load(accumulator), weights[register], inputs)
                builder.store(sums, accumulator)

    def _emit_prefetches(self) -> None:
        """Prefetch one cache line, or a strip's width of them if the pace is more than a line."""
        builder = self._builder
        panel = self._operands.panel
        offset = builder.load(self._next_prefetch)
        builder.store(builder.add(offset, self._pace), self._next_prefetch)
        emit_prefetch(builder, self._register_at(panel, offset))
        with builder.if_then(builder.icmp_signed(">", self._pace, INT64(CACHE_LINE))):
            for line in range(CACHE_LINE, self._strip_bytes, CACHE_LINE):
                emit_prefetch(builder, self._register_at(panel, offset, INT64(line)))

    def _register_at(self, pointer: Any, *byte_offsets: Any) -> Any:
        """Return a pointer to a register's worth of memory, the sum of the offsets past `pointer`."""
        builder = self._builder
        start = builder.bitcast(pointer, INT8.as_pointer())
        address = builder.gep(start, [reduce(builder.add, byte_offsets)])
        return builder.bitcast(address, REGISTER.as_pointer())
