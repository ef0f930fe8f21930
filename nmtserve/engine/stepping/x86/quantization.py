"""Rounds activations to int8, with a scale for each row."""

from nmtserve.engine.stepping.arrays import Bytes, Floats
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.x86.kernel import SATURATES, WEIGHT_OFFSET
from nmtserve.engine.stepping.x86.records import QuantizedRows
from nmtserve.engine.stepping.x86.vectors import LANES, absolute, load, reduce_max, reduce_sum, splat, store, swap_pairs

INT8_MAX = 127
MIN_MAGNITUDE = 1e-20  # so that a row of zeros has a scale too


@compiled
def quantize(values: Floats, result: Bytes) -> float:
    """Write the values in int8, and return the scale that turns them back."""
    magnitudes = splat(MIN_MAGNITUDE)
    for column in range(0, len(values), LANES):
        vector = load(values, column)
        magnitudes = max(magnitudes, absolute(vector))
        if SATURATES:  # two products fit into 16 bits if their inputs sum to at most 128
            magnitudes = max(magnitudes, absolute(vector + swap_pairs(vector)))
    scale: float = reduce_max(magnitudes) / INT8_MAX

    for column in range(0, len(values), LANES):
        store(result, column, load(values, column) * (1 / scale))
    return scale


@compiled
def quantize_rows(rows: Floats, width: int, result: QuantizedRows) -> None:
    """Prepare the first `width` values of each row for a matrix product."""
    for row in range(len(rows)):
        quantize_row(rows[row][:width], result, row)


@compiled
def quantize_row(values: Floats, result: QuantizedRows, row: int) -> None:
    """Prepare the values for a matrix product, as that row of the result."""
    result.scales[row] = quantize(values, result.values[row])
    sums = splat(0)
    for column in range(0, len(values), LANES):
        sums += load(result.values, (row, column))
    result.offsets[row] = WEIGHT_OFFSET * reduce_sum(sums)
