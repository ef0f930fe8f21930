"""Matrix products in int8, a panel of weights and a tile of rows at a time. `kernel.py` explains both."""

import numpy as np

from nmtserve.engine.stepping.arrays import Bytes, Floats, Indices, Record
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.x86.kernel import GROUP, GROUP_BYTES, TILE_ROWS, WEIGHT_OFFSET, multiply_tile
from nmtserve.engine.stepping.x86.records import PackedModel, QuantizedRows, Scratch
from nmtserve.engine.stepping.x86.vectors import LANES, load, store

MAX_SPARSE_DENSITY = 0.4  # with a larger share of inputs that are not zero, whole tiles are faster
ALL_GROUPS = -1  # the row of `nonzero_groups` that lists every group


@compiled
def plan_matmul(matmul: Record, matrix: Record, row_count: int, rows: QuantizedRows) -> None:
    """Fill in how the first rows are to be multiplied by all of the matrix."""
    groups = matrix.inputs // GROUP
    matmul.matrix = matrix
    matmul.first_output = 0
    matmul.end_output = matrix.outputs
    matmul.rows = row_count

    # After a ReLU most inputs are zero. Row by row, they can be skipped, and the sums are the same.
    nonzero_groups = list_nonzero_groups(rows, row_count, groups) if matrix.follows_relu else row_count * groups
    matmul.is_sparse = nonzero_groups < MAX_SPARSE_DENSITY * row_count * groups
    if matmul.is_sparse:
        matmul.tiles = row_count
        reads_per_panel = nonzero_groups
    else:
        matmul.tiles = (row_count + TILE_ROWS - 1) // TILE_ROWS
        reads_per_panel = matmul.tiles * groups

    # Between them, a panel's tiles prefetch the next panel, unless most of it will be skipped.
    if reads_per_panel >= groups:
        panel_bytes = LANES * matrix.inputs
        matmul.prefetch_pace = (panel_bytes + reads_per_panel - 1) // reads_per_panel
    else:
        matmul.prefetch_pace = 0


@compiled
def list_nonzero_groups(rows: QuantizedRows, row_count: int, groups: int) -> int:
    """List each row's groups that are not zero, and return how many there are in all."""
    total = 0
    for row in range(row_count):
        found = np.uint32(0)
        for group in range(groups):
            # A branch here could not be predicted, so every group is written, and one of zeros is then overwritten.
            rows.nonzero_groups[row, found] = group
            is_nonzero = rows.groups[row, group] != 0
            found = np.uint32(found + is_nonzero)
        rows.nonzero_counts[row] = found
        total += int(found)
    return total


@compiled
def multiply_panels(model: PackedModel, matmul: Record, scratch: Scratch, sums: Indices) -> None:
    """Compute the planned outputs for all rows, with `sums` as the accumulators of a tile."""
    matrix = matmul.matrix
    row_count = matmul.rows
    tiles = matmul.tiles
    is_sparse = matmul.is_sparse
    prefetch_pace = matmul.prefetch_pace
    group_count = matrix.inputs // GROUP
    panel_bytes = LANES * matrix.inputs
    rows = scratch.quantized
    results = scratch.states if matrix.is_residual else scratch.hidden

    for output in range(matmul.first_output, matmul.end_output, LANES):
        panel_start = matrix.weights + output * matrix.inputs
        panel = model.packed[panel_start:][:panel_bytes]
        prefetch_offset = panel_bytes  # where the next panel starts
        first_row = 0
        for tile in range(tiles):
            end_row = (tile + 1) * row_count // tiles  # even heights, as a low tile is slow
            if is_sparse:
                groups = rows.nonzero_groups[first_row, : rows.nonzero_counts[first_row]]
            else:
                groups = rows.nonzero_groups[ALL_GROUPS, :group_count]
            multiply_tile(panel, rows.groups[first_row:end_row], groups, sums, prefetch_offset, prefetch_pace)
            prefetch_offset += len(groups) * prefetch_pace

            # From int32 sums back to floats.
            scales = load(model.floats, matrix.scales + output)
            biases = load(model.floats, matrix.biases + output)
            for row in range(first_row, end_row):
                signed_sums = load(sums, (row - first_row, 0)) - rows.offsets[row]
                result = signed_sums * rows.scales[row] * scales + biases
                if matrix.is_residual:
                    result += load(results, (row, output))
                store(results, (row, output), result)
            first_row = end_row


@compiled
def unpack_row(packed: Bytes, floats: Floats, matrix: Record, output: int, result: Floats) -> None:
    """Read one output's weights back from its panel as floats, which is how an embedding is looked up."""
    panel_start = matrix.weights + output // LANES * LANES * matrix.inputs
    start = panel_start + output % LANES * GROUP
    for column in range(matrix.inputs):
        unsigned_weight = packed[start + column // GROUP * GROUP_BYTES + column % GROUP]
        weight = np.int8(unsigned_weight - WEIGHT_OFFSET)
        result[column] = weight * floats[matrix.scales + output]
