"""Allocates all the memory that one batch computes in."""

import numpy as np

from nmtserve.engine.stepping.arrays import aligned_zeros, padded
from nmtserve.engine.stepping.model.description import ModelDescription
from nmtserve.engine.stepping.network import Capacity
from nmtserve.engine.stepping.x86.kernel import GROUP, TILE_ROWS
from nmtserve.engine.stepping.x86.matmul import ALL_GROUPS
from nmtserve.engine.stepping.x86.ranking import VOCABULARY_SLICE
from nmtserve.engine.stepping.x86.records import MATMUL, PackedModel, QuantizedRows, Scratch, Shortlist, Team
from nmtserve.engine.stepping.x86.screening import SURVIVORS
from nmtserve.engine.stepping.x86.vectors import LANES

# Rows are a little wider than needed: a power of two apart, they would compete for places in the cache.
SPARE_BYTES = 64
SPARE_FLOATS = 16
STATUS_COLUMNS = 16  # two cache lines of int64


def kv_layer_bytes(model: ModelDescription) -> int:
    """Return the size of one layer of a KV slot: int8 keys and values, and a float32 scale for each vector of them."""
    scale_bytes = model.kv_width // LANES * np.dtype(np.float32).itemsize
    return model.kv_width + padded(scale_bytes)


def allocate_scratch(model: ModelDescription, packed: PackedModel, capacity: Capacity, threads: int) -> Scratch:
    rows = capacity.max_rows(model.max_positions).decoder
    kv_cache = aligned_zeros((model.kv_layers, capacity.kv_slots, kv_layer_bytes(model)), np.int8)
    widest_block = packed.blocks["in_proj"]["outputs"].max()
    row_width = max(widest_block, model.width.padded, VOCABULARY_SLICE) + SPARE_BYTES
    head_parts = model.heads.padded // LANES
    max_keys = padded(model.max_positions) + LANES  # a masked vector may follow the last key
    return Scratch(
        kv_cache=kv_cache,
        kv_scales=kv_cache[:, :, model.kv_width :].view(np.float32),
        slot_tokens=np.zeros(capacity.kv_slots, np.int32),
        states=aligned_zeros((rows, model.width.padded), np.float32),
        hidden=aligned_zeros((rows, row_width + SPARE_FLOATS), np.float32),
        scores=aligned_zeros((head_parts, max_keys + SPARE_FLOATS), np.float32),
        ranked_rows=np.zeros(capacity.hypotheses, np.int32),
        quantized=allocate_quantized(rows, row_width),
        shortlist=allocate_shortlist(model, capacity.hypotheses),
        team=allocate_team(threads),
    )


def allocate_quantized(rows: int, width: int) -> QuantizedRows:
    values = aligned_zeros((rows, width), np.int8)
    nonzero_groups = aligned_zeros((rows + 1, width // GROUP), np.int32)
    nonzero_groups[ALL_GROUPS] = range(width // GROUP)
    return QuantizedRows(
        values=values,
        scales=np.zeros(rows, np.float32),
        offsets=np.zeros(rows, np.float32),
        groups=values.view(np.int32),
        nonzero_groups=nonzero_groups,
        nonzero_counts=np.zeros(rows, np.int32),
    )


def allocate_shortlist(model: ModelDescription, hypotheses: int) -> Shortlist:
    max_candidates = padded(SURVIVORS + model.max_positions + 1)
    return Shortlist(
        survivors=aligned_zeros((hypotheses, SURVIVORS + SPARE_FLOATS), np.float32),
        candidates=np.zeros(max_candidates, np.int32),
        logits=aligned_zeros((max_candidates,), np.float32),
        is_listed=np.zeros(model.tokens.target_count, bool),
    )


def allocate_team(threads: int) -> Team:
    return Team(
        invitation=aligned_zeros((1,), np.int64),
        statuses=aligned_zeros((threads, STATUS_COLUMNS), np.int64),
        shares=aligned_zeros((threads,), MATMUL),
        sums=aligned_zeros((threads, TILE_ROWS, LANES), np.int32),
    )
