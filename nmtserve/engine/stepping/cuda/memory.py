"""What a batch needs on the GPU, and how large batches can be in the memory that is free."""

from typing import NamedTuple

import numpy as np

from nmtserve.engine.stepping.arrays import padded
from nmtserve.engine.stepping.conversion import cells_for_largest_job
from nmtserve.engine.stepping.cuda.tiles import FEWEST_TILE_ROWS, bucket_for
from nmtserve.engine.stepping.cuda.weights import CHUNK, model_bytes
from nmtserve.engine.stepping.exchange import LISTS_PER_ROW, ROW
from nmtserve.engine.stepping.model.description import FeedForward, Model
from nmtserve.engine.stepping.model.variables import Unsupported
from nmtserve.engine.stepping.network import Capacity, Room

BULK_HYPOTHESES = 1024, 512, 256, 128, 64, 32  # in each batch: the first that suits
CELLS_PER_HYPOTHESIS = 112  # what a sentence of 30 tokens reserves
JOINING_TOKENS_PER_HYPOTHESIS = 4
REPORT_STEPS = 4
FAIR_SHARE = 0.25  # of the memory that the weights leave; the rest is for other models
DRIVER_BYTES = 128 << 20  # for kernels and graphs


class Array(NamedTuple):
    length: int
    dtype: type


class RowCounts(NamedTuple):
    """The most rows in each of a step's three passes."""

    sources: int
    targets: int
    hypotheses: int


def count_rows(capacity: Capacity, longest: int) -> RowCounts:
    joining = capacity.joining_rows(longest)
    most = joining, joining + capacity.hypotheses, capacity.hypotheses
    return RowCounts(*(max(bucket_for(rows), FEWEST_TILE_ROWS) for rows in most))


def cell_length(model: Model) -> int:
    """Return how many keys and values a cell has in one layer."""
    return 2 * model.heads.padded


def device_arrays(model: Model, capacity: Capacity) -> dict[str, Array]:
    """Name a batch's arrays. There is one cell more than the search knows, for the rows that only fill a bucket."""
    sources, targets, hypotheses = count_rows(capacity, model.longest)
    row_words = ROW.itemsize // np.dtype(np.int32).itemsize
    blocks = (*model.encoder.blocks, *model.decoder.blocks)
    inner = max(block.inward.outputs.padded for block in blocks if isinstance(block, FeedForward))
    tokens = padded(model.tokens.target_count, CHUNK)
    return {
        "sources": Array(sources * row_words, np.int32),
        "targets": Array(targets * row_words, np.int32),
        "lists": Array(hypotheses * LISTS_PER_ROW * model.longest, np.int32),
        "cells": Array(model.layers * (capacity.cells + 1) * cell_length(model), np.float16),
        "states": Array(targets * model.width.padded, np.float32),
        "inputs": Array(targets * model.width.padded, np.float16),
        "queries": Array(targets * model.heads.padded, np.float16),
        "inner": Array(targets * max(inner, model.heads.padded), np.float16),
        # First the scores of the aligning layer, and later in the step the logits.
        "scores": Array(max(targets * model.heads.groups * model.longest, hypotheses * tokens), np.float32),
        "peaks": Array(hypotheses * tokens // CHUNK, np.float32),
        "masses": Array(hypotheses * tokens // CHUNK, np.int32),
    }


def batch_bytes(model: Model, capacity: Capacity) -> int:
    return sum(length * np.dtype(dtype).itemsize for length, dtype in device_arrays(model, capacity).values())


def plan_batches(model: Model, replicas: int, free_bytes: int) -> list[Capacity]:
    """Return the largest batches within a fair share of the memory, or else the smallest if those fit at all."""
    fixed_bytes = model_bytes(model) + DRIVER_BYTES
    for hypotheses in BULK_HYPOTHESES:
        capacities = batches_for(model, replicas, hypotheses)
        needed = sum(batch_bytes(model, capacity) for capacity in capacities)
        if needed <= FAIR_SHARE * (free_bytes - fixed_bytes):
            break
    if fixed_bytes + needed > free_bytes:
        raise Unsupported(f"it needs {(fixed_bytes + needed) >> 20:,} MB on the GPU, and {free_bytes >> 20:,} are free")
    return capacities


def batches_for(model: Model, replicas: int, bulk_hypotheses: int) -> list[Capacity]:
    """Small requests have a batch of their own. Of several for bulk work, one searches while another computes."""

    def room(hypotheses: int) -> Room:
        return Room(hypotheses, max(hypotheses * CELLS_PER_HYPOTHESIS, cells_for_largest_job(model.longest)))

    def capacity(small: Room, bulk: Room) -> Capacity:
        joining_tokens = (small.hypotheses + bulk.hypotheses) * JOINING_TOKENS_PER_HYPOTHESIS
        return Capacity(small, bulk, joining_tokens, REPORT_STEPS)

    small_hypotheses = max(bulk_hypotheses // 2, BULK_HYPOTHESES[-1])
    return [capacity(room(small_hypotheses), Room()), *[capacity(Room(), room(bulk_hypotheses))] * replicas]
