"""What a batch needs on the GPU, and how large batches can be in the memory that is free."""

from typing import NamedTuple

import numpy as np

from nmtserve.engine.stepping.arrays import padded
from nmtserve.engine.stepping.conversion import kv_slots_for_largest_job
from nmtserve.engine.stepping.cuda.tiles import MIN_TILE_ROWS, bucket_for
from nmtserve.engine.stepping.cuda.weights import CHUNK, model_bytes
from nmtserve.engine.stepping.exchange import LISTS_PER_ROW, ROW, RowCounts
from nmtserve.engine.stepping.model.description import FeedForward, ModelDescription
from nmtserve.engine.stepping.model.variables import UnsupportedModel
from nmtserve.engine.stepping.network import Capacity, LaneBudget

BULK_HYPOTHESES = 1024, 512, 256, 128, 64, 32  # in each batch: the first that suits
KV_SLOTS_PER_HYPOTHESIS = 112  # what a sentence of 30 tokens reserves
PREFILL_TOKENS_PER_HYPOTHESIS = 4
REPORT_STEPS = 4
FAIR_SHARE = 0.25  # of the memory that the weights leave; the rest is for other models
MEGABYTE = 1 << 20
DRIVER_BYTES = 128 * MEGABYTE  # for kernels and graphs


class ArraySpec(NamedTuple):
    """An array that is yet to be allocated."""

    length: int
    dtype: type

    @property
    def nbytes(self) -> int:
        return self.length * np.dtype(self.dtype).itemsize


def max_padded_rows(capacity: Capacity, max_positions: int) -> RowCounts:
    """Return the most rows in each of a step's three passes, with the padding up to their buckets."""
    return RowCounts(*(max(bucket_for(rows), MIN_TILE_ROWS) for rows in capacity.max_rows(max_positions)))


def kv_layer_length(model: ModelDescription, capacity: Capacity) -> int:
    """Return how many numbers one layer of the KV cache has. It has a last slot for padding rows to write to."""
    return (capacity.kv_slots + 1) * model.kv_width


def device_arrays(model: ModelDescription, capacity: Capacity) -> dict[str, ArraySpec]:
    """Return the arrays that a batch has on the GPU, by name."""
    rows = max_padded_rows(capacity, model.max_positions)
    row_words = ROW.itemsize // np.dtype(np.int32).itemsize
    blocks = (*model.encoder.blocks, *model.decoder.blocks)
    feed_forward_width = max(block.in_proj.outputs.padded for block in blocks if isinstance(block, FeedForward))
    attention_scores = rows.decoder * model.heads.groups * model.max_positions
    logits = rows.hypotheses * padded(model.tokens.target_count, CHUNK)
    return {
        "encoder_rows": ArraySpec(rows.encoder * row_words, np.int32),
        "decoder_rows": ArraySpec(rows.decoder * row_words, np.int32),
        "lists": ArraySpec(rows.hypotheses * LISTS_PER_ROW * model.max_positions, np.int32),
        "kv_cache": ArraySpec(model.kv_layers * kv_layer_length(model, capacity), np.float16),
        "states": ArraySpec(rows.decoder * model.width.padded, np.float32),
        "inputs": ArraySpec(rows.decoder * model.width.padded, np.float16),
        "queries": ArraySpec(rows.decoder * model.heads.padded, np.float16),
        "hidden": ArraySpec(rows.decoder * max(feed_forward_width, model.heads.padded), np.float16),
        # First the scores of the alignment layer, and later in the step the logits.
        "scores": ArraySpec(max(attention_scores, logits), np.float32),
        "chunk_maxima": ArraySpec(logits // CHUNK, np.float32),
        "chunk_sums": ArraySpec(logits // CHUNK, np.int32),
    }


def batch_bytes(model: ModelDescription, capacity: Capacity) -> int:
    return sum(array.nbytes for array in device_arrays(model, capacity).values())


def plan_batches(model: ModelDescription, replicas: int, free_bytes: int) -> list[Capacity]:
    """Return the largest batches within a fair share of the memory, or else the smallest if those fit at all."""
    fixed_bytes = model_bytes(model) + DRIVER_BYTES
    for hypotheses in BULK_HYPOTHESES:
        capacities = batches_for(model, replicas, hypotheses)
        all_batch_bytes = sum(batch_bytes(model, capacity) for capacity in capacities)
        if all_batch_bytes <= FAIR_SHARE * (free_bytes - fixed_bytes):
            break

    needed_bytes = fixed_bytes + all_batch_bytes
    if needed_bytes > free_bytes:
        raise UnsupportedModel(
            f"it needs {needed_bytes // MEGABYTE:,} MB on the GPU, and {free_bytes // MEGABYTE:,} are free"
        )
    return capacities


def batches_for(model: ModelDescription, replicas: int, bulk_hypotheses: int) -> list[Capacity]:
    """Return a batch for small requests, and `replicas` for bulk work, of which one searches while another computes."""

    def budget(hypotheses: int) -> LaneBudget:
        kv_slots = max(hypotheses * KV_SLOTS_PER_HYPOTHESIS, kv_slots_for_largest_job(model.max_positions))
        return LaneBudget(hypotheses, kv_slots)

    def capacity(small: LaneBudget, bulk: LaneBudget) -> Capacity:
        prefill_tokens = (small.hypotheses + bulk.hypotheses) * PREFILL_TOKENS_PER_HYPOTHESIS
        return Capacity(small=small, bulk=bulk, prefill_tokens=prefill_tokens, report_steps=REPORT_STEPS)

    small_hypotheses = max(bulk_hypotheses // 2, min(BULK_HYPOTHESES))
    small_batch = capacity(small=budget(small_hypotheses), bulk=LaneBudget())
    bulk_batch = capacity(small=LaneBudget(), bulk=budget(bulk_hypotheses))
    return [small_batch] + [bulk_batch] * replicas
