"""Matrix products in int8, and reading single rows back from packed weights."""

import numpy as np

from nmtserve.engine.stepping.arrays import Bytes, Floats, Indices, Record
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.x86.kernel import (
    GROUP,
    GROUP_BYTES,
    SATURATES,
    TILE_ROWS,
    WEIGHT_OFFSET,
    multiply_tile,
)
from nmtserve.engine.stepping.x86.records import Packed, Quantized, Scratch
from nmtserve.engine.stepping.x86.vectors import LANES, absolute, filled, largest, load, neighbours, store, total

TINY = 1e-20
SPARSE = 0.4  # with a larger share of inputs that are not zero, whole tiles are faster


@compiled
def quantize(values: Floats, result: Bytes) -> float:
    """Returns the scale."""
    sizes = filled(TINY)
    for at in range(0, len(values), LANES):
        vector = load(values, at)
        sizes = max(sizes, absolute(vector))
        if SATURATES:  # two products fit into 16 bits if their inputs sum to at most 128
            sizes = max(sizes, absolute(vector + neighbours(vector)))
    scale: float = largest(sizes) / 127
    for at in range(0, len(values), LANES):
        store(result, at, load(values, at) * (1 / scale))
    return scale


@compiled
def quantize_rows(rows: Floats, width: int, result: Quantized) -> None:
    for row in range(len(rows)):
        quantize_row(rows[row][:width], result, row)


@compiled
def quantize_row(values: Floats, result: Quantized, row: int) -> None:
    result.scales[row] = quantize(values, result.values[row])
    sums = filled(0)
    for at in range(0, len(values), LANES):
        sums += load(result.values, (row, at))
    result.offsets[row] = WEIGHT_OFFSET * total(sums)


@compiled
def plan_product(product: Record, matrix: Record, count: int, rows: Quantized) -> None:
    groups, panel_bytes = matrix.inputs // GROUP, LANES * matrix.inputs
    product.matrix = matrix
    product.first, product.end = 0, matrix.outputs
    product.rows = count
    # After a ReLU most inputs are zero. Row by row, they can be skipped, and the sums are the same.
    nonzero = list_nonzero(rows, count, groups) if matrix.follows_relu else count * groups
    product.is_sparse = nonzero < SPARSE * count * groups
    product.tiles = count if product.is_sparse else (count + TILE_ROWS - 1) // TILE_ROWS
    # Between them, a panel's tiles fetch the next panel, unless most of it will be skipped.
    reads = nonzero if product.is_sparse else product.tiles * groups
    product.pace = (panel_bytes + reads - 1) // reads if reads >= groups else 0


@compiled
def multiply_panels(model: Packed, product: Record, scratch: Scratch, sums: Indices) -> None:
    matrix, rows, numbers = product.matrix, scratch.quantized, model.numbers
    count, tiles, pace, is_sparse = product.rows, product.tiles, product.pace, product.is_sparse
    groups, panel_bytes = matrix.inputs // GROUP, LANES * matrix.inputs
    results = scratch.states if matrix.is_residual else scratch.inner
    for output in range(product.first, product.end, LANES):
        panel = model.packed[matrix.packed + output * matrix.inputs :][:panel_bytes]
        top, ahead = 0, panel_bytes
        for tile in range(tiles):
            bottom = (tile + 1) * count // tiles  # even heights, as a low tile is slow
            used = rows.nonzero[top, : rows.nonzero_counts[top]] if is_sparse else rows.nonzero[-1, :groups]
            multiply_tile(panel, rows.groups[top:bottom], used, sums, ahead, pace)
            ahead += len(used) * pace
            scales, biases = load(numbers, matrix.scales + output), load(numbers, matrix.biases + output)
            for row in range(top, bottom):
                result = (load(sums, (row - top, 0)) - rows.offsets[row]) * rows.scales[row] * scales + biases
                store(results, (row, output), result + load(results, (row, output)) if matrix.is_residual else result)
            top = bottom


@compiled
def list_nonzero(rows: Quantized, count: int, groups: int) -> int:
    """Returns how many groups it has listed."""
    listed = 0
    for row in range(count):
        found = np.uint32(0)
        for group in range(groups):
            rows.nonzero[row, found] = group
            found = np.uint32(found + (rows.groups[row, group] != 0))
        rows.nonzero_counts[row] = found
        listed += int(found)
    return listed


@compiled
def unpack_row(packed: Bytes, numbers: Floats, matrix: Record, output: int, result: Floats) -> None:
    start = matrix.packed + output // LANES * LANES * matrix.inputs + output % LANES * GROUP
    for index in range(matrix.inputs):
        weight = np.int8(packed[start + index // GROUP * GROUP_BYTES + index % GROUP] - WEIGHT_OFFSET)
        result[index] = weight * numbers[matrix.scales + output]
