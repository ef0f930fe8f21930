"""How work is cut up for the GPU. All tiles fit the 99 kB of shared memory that the smallest cards give a program."""

import math
from typing import NamedTuple

# A pass computes the next of these numbers of rows, so that it can be a graph that was recorded beforehand.
BUCKETS = (1, 2, 4, 8, 16, 32, 48, 64, 128, 192, 256, 384, 512, 640, 768, 1024, 1280, 1536, 2048, 3072, 4096, 6144)
MIN_TILE_ROWS = 16  # tensor cores take no fewer

# For one program of each kernel that is no matrix product.
ROW_WARPS = 2
ATTENTION_WARPS = 2
ATTENTION_HEADS = 4
ATTENTION_KEYS = 16  # at a time
REPORTED_KEYS = 64  # at a time, in `report_attention`


class Tile(NamedTuple):
    """The part of a matrix product that one program computes."""

    rows: int
    columns: int
    depth: int  # inputs that are multiplied at a time
    warps: int
    stages: int


def bucket_for(rows: int) -> int:
    """Return the smallest bucket that holds so many rows."""
    return next(bucket for bucket in BUCKETS if bucket >= rows)


def choose_tile(rows: int, inputs: int, outputs: int) -> Tile:
    """Return a tile that divides the matrix. Few rows get a narrow one, so that many processors read the weights."""
    if rows <= 64:
        tile = Tile(rows=16, columns=32, depth=256, warps=4, stages=3)
    elif rows <= 256 or rows * outputs <= 1 << 20:
        tile = Tile(rows=64, columns=64, depth=128, warps=4, stages=3)
    else:
        tile = Tile(rows=128, columns=128, depth=64, warps=8, stages=3)
    return tile._replace(columns=math.gcd(tile.columns, outputs), depth=math.gcd(tile.depth, inputs))


def choose_output_tile(rows: int, chunk: int) -> Tile:
    """Return a tile that is one chunk wide. The output layer has plenty of those with any number of rows."""
    if rows <= 48:
        return Tile(rows=16, columns=chunk, depth=64, warps=4, stages=4)
    return Tile(rows=64, columns=chunk, depth=64, warps=4, stages=3)


def ranking_warps(chunks: int) -> int:
    """Return how many warps rank one row of a vocabulary with so many chunks."""
    return 1 if chunks <= 512 else 4


def next_power_of_two(size: int) -> int:
    """Return the smallest power of two that is at least `size`."""
    return 1 << (size - 1).bit_length()
