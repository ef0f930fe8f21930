"""Converts jobs into the arrays that a batch takes, and a batch's arrays into results."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from nmtserve.engine.lane import QueuedJob
from nmtserve.engine.numbering import ID_BYTES, NumberedJob, NumberedResult
from nmtserve.engine.stepping.exchange import MAX_BEAM_SIZE
from nmtserve.engine.stepping.model.description import ModelDescription
from nmtserve.engine.stepping.model.tokens import TokenIds
from nmtserve.engine.stepping.search.lifecycle import NewSentences
from nmtserve.engine.stepping.search.results import DoneSentences
from nmtserve.engine.stepping.search.state import JOB

# The quick search is a beam that keeps a second hypothesis only while its log-probability is this close to the best.
QUICK_BEAM_SIZE = 2
QUICK_MARGIN = 0.6
ATTENTION_WEIGHT_BYTES = 2  # float16


def room_needed(job: NumberedJob, model: ModelDescription) -> tuple[int, int]:
    """Return the hypotheses and the KV slots that a job reserves. Compiled code checks no bounds, so this does."""
    source_length = len(job.source) // ID_BYTES + model.tokens.special_count
    prefix_length = len(job.prefix) // ID_BYTES
    beam_size = job.search.beam_size or QUICK_BEAM_SIZE

    source_fits = source_length <= model.max_positions
    target_fits = prefix_length < job.limit <= model.max_positions
    if not source_fits or not target_fits or beam_size > MAX_BEAM_SIZE:
        raise ValueError("The job is past the model's limits.")
    return beam_size, kv_slots_needed(source_length, prefix_length, job.limit, beam_size)


def kv_slots_needed(source_length: int, prefix_length: int, limit: int, beam_size: int) -> int:
    """Return the most KV slots that a sentence can need."""
    given_tokens = source_length + 1 + prefix_length  # with the start token
    # Each place in the beam can grow to the limit, and needs room for hypotheses that have ended too.
    tokens_per_beam = limit - prefix_length + 2
    return given_tokens + beam_size * tokens_per_beam


def kv_slots_for_largest_job(max_positions: int) -> int:
    return kv_slots_needed(source_length=max_positions, prefix_length=0, limit=max_positions, beam_size=MAX_BEAM_SIZE)


def as_new_sentences(entries: Mapping[int, QueuedJob], tokens: TokenIds) -> NewSentences:
    """Convert queued jobs, which are given by their batch slots."""
    records = []
    for batch_slot, entry in entries.items():
        job = entry.job
        search = job.search
        ticket = entry.ticket
        source_length = entry.length + tokens.special_count
        prefix_length = len(job.prefix) // ID_BYTES
        margin = math.inf if search.beam_size else QUICK_MARGIN
        # In the order of JOB's fields.
        records.append(
            (
                batch_slot,
                id(ticket),
                ticket.bulk,
                ticket.max_batch_size or 0,
                source_length,
                prefix_length,
                job.limit,
                search.beam_size or QUICK_BEAM_SIZE,
                search.hypotheses,
                margin,
                search.length_penalty,
                search.repetition_penalty,
                search.no_repeat_ngram_size,
                search.may_screen,
            )
        )
    return NewSentences(
        jobs=np.array(records, JOB),
        sources=tokens.join_sources([entry.job.source for entry in entries.values()]),
        prefixes=tokens.join_prefixes([entry.job.prefix for entry in entries.values()]),
    )


def read_results(done: DoneSentences, tokens: TokenIds) -> Iterator[tuple[int, list[NumberedResult]]]:
    """Yield each sentence's batch slot with its hypotheses, best first."""
    records = iter(done.results.tolist())
    all_ids = tokens.as_result_ids(done.tokens)
    all_attention = done.attention.tobytes()
    ids_start = 0
    attention_start = 0
    for batch_slot, result_count in zip(done.batch_slots.tolist(), done.result_counts.tolist(), strict=True):
        results = []
        for length, source_length, chosen_tokens, finished, log_probability in islice(records, result_count):
            length_without_end = length - 1 if finished else length
            ids = all_ids[ids_start : ids_start + length_without_end * ID_BYTES]
            ids_start += length * ID_BYTES

            attention_end = attention_start + length * source_length * ATTENTION_WEIGHT_BYTES
            attention = all_attention[attention_start:attention_end]
            attention_start = attention_end

            results.append(NumberedResult(ids, log_probability, chosen_tokens, finished, attention))
        yield batch_slot, results
