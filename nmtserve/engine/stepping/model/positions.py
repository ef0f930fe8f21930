"""The tables through which a model knows where a token stands, as CTranslate2 computes them."""

import numpy as np

from nmtserve.engine.stepping.arrays import Floats


def sinusoids(count: int, width: int) -> Floats:
    """For a model that stores no table. Positions count from 1."""
    angles = np.outer(np.arange(1, count + 1), 10000.0 ** (-np.arange(width // 2) / (width // 2 - 1)))
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def relative_biases(by_bucket: Floats, farthest: int, distances: range, both_ways: bool) -> Floats:
    """T5's bias for each head and distance. Near keys have a bucket each, and further ones share ever wider buckets."""
    buckets = len(by_bucket) // 2 if both_ways else len(by_bucket)
    exact, signed = buckets // 2, np.array(distances)
    sizes = np.abs(signed) if both_ways else np.maximum(-signed, 0)
    # In single precision, on which the bucket of a distance at a border depends.
    ratios = np.maximum(sizes, exact).astype(np.float32) / np.float32(exact)
    shares = np.log(ratios, dtype=float).astype(np.float32) / np.float32(np.log(farthest / exact))
    shared = (np.float32(exact) + shares * np.float32(buckets - exact)).astype(int)
    chosen = np.where(sizes < exact, sizes, np.minimum(shared, buckets - 1))
    biases: Floats = by_bucket[chosen + buckets * (both_ways & (signed > 0))].T
    return biases
