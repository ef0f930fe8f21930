import numba
import numpy as np
import pytest

from nmtserve.engine.stepping.x86.kernel import GROUP, WEIGHT_OFFSET, multiply_tile
from nmtserve.engine.stepping.x86.panels import in_panels
from nmtserve.engine.stepping.x86.quantization import quantize


@numba.njit
def multiply(panel, rows, values, sums):
    for row in range(len(rows)):
        quantize(rows[row], values[row])
    multiply_tile(panel, values.view(np.int32), np.arange(rows.shape[1] // GROUP, dtype=np.int32), sums, 0, 0)


@pytest.mark.parametrize("height", range(1, 6))
def test_products_are_exact_for_the_largest_values(height):
    rng = np.random.default_rng(height)
    weights = rng.choice(np.array([-128, -127, 0, 126, 127], np.int8), (64, 256))
    rows = rng.choice(np.array([-1, -0.49, 0.5, 1], np.float32), (height, 256))
    values = np.zeros(rows.shape, np.int8)
    sums = np.zeros((height, 64), np.int32)
    multiply(in_panels(weights), rows, values, sums)
    assert np.abs(values).max() >= 63
    assert (sums == values.astype(int) @ (weights.astype(int) + WEIGHT_OFFSET).T).all()
