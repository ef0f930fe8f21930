"""Tables of absolute and of relative positions, as CTranslate2 computes them."""

import numpy as np

from nmtserve.engine.stepping.arrays import Floats


def sinusoids(count: int, width: int) -> Floats:
    """Return the encodings for a model that stores no table. Positions count from 1."""
    half_width = width // 2
    frequencies = 10000.0 ** (-np.arange(half_width) / (half_width - 1))
    angles = np.outer(np.arange(1, count + 1), frequencies)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def relative_biases(by_bucket: Floats, max_distance: int, distances: range, bidirectional: bool) -> Floats:
    """Return T5's bias by head and distance, which is a key's position less its query's.

    Near keys have a bucket each, and further ones share ever wider buckets.
    """
    signed_distances = np.array(distances)
    if bidirectional:
        # The second half of the buckets is for keys after the query.
        bucket_count = len(by_bucket) // 2
        first_buckets = np.where(signed_distances > 0, bucket_count, 0)
        gaps = np.abs(signed_distances)
    else:
        bucket_count = len(by_bucket)
        first_buckets = np.zeros_like(signed_distances)
        gaps = np.maximum(-signed_distances, 0)

    # In single precision, on which the bucket of a distance at a border depends.
    exact_count = bucket_count // 2
    ratios = np.maximum(gaps, exact_count).astype(np.float32) / np.float32(exact_count)
    log_ratios = np.log(ratios, dtype=float).astype(np.float32)
    fractions = log_ratios / np.float32(np.log(max_distance / exact_count))
    shared_buckets = (np.float32(exact_count) + fractions * np.float32(bucket_count - exact_count)).astype(int)

    buckets = np.where(gaps < exact_count, gaps, np.minimum(shared_buckets, bucket_count - 1))
    biases: Floats = by_bucket[first_buckets + buckets].T
    return biases
