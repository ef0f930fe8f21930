"""How work is cut up for the GPU. All tiles fit the 99 kB of shared memory that the smallest cards give a program."""

import math
from typing import NamedTuple

# A pass computes the next of these numbers of rows, so that it can be a graph that was recorded beforehand.
BUCKETS = (1, 2, 4, 8, 16, 32, 48, 64, 128, 192, 256, 384, 512, 640, 768, 1024, 1280, 1536, 2048, 3072, 4096, 6144)
FEWEST_TILE_ROWS = 16  # tensor cores take no fewer
ATTENTION_HEADS, ATTENTION_KEYS, ATTENTION_WARPS = 4, 16, 2


class Tile(NamedTuple):
    rows: int
    columns: int
    depth: int
    warps: int
    stages: int


def bucket_for(rows: int) -> int:
    return next(bucket for bucket in BUCKETS if bucket >= rows)


def choose_tile(rows: int, inputs: int, outputs: int) -> Tile:
    """Few rows get narrow tiles, so that many processors share the reading of the weights."""
    if rows <= 64:
        tile = Tile(16, 32, 256, warps=4, stages=3)
    elif rows <= 256 or rows * outputs <= 1 << 20:
        tile = Tile(64, 64, 128, warps=4, stages=3)
    else:
        tile = Tile(128, 128, 64, warps=8, stages=3)
    return tile._replace(columns=math.gcd(tile.columns, outputs), depth=math.gcd(tile.depth, inputs))


def choose_output_tile(rows: int, chunk: int) -> Tile:
    """The output layer has plenty of tiles with any number of rows."""
    if rows <= 48:
        return Tile(16, chunk, 64, warps=4, stages=4)
    return Tile(64, chunk, 64, warps=4, stages=3)


def power_of_two_for(size: int) -> int:
    return 1 << (size - 1).bit_length()
