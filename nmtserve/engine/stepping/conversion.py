"""Jobs as the arrays that a batch takes, and its arrays as answers."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from nmtserve.engine.lane import QueuedJob
from nmtserve.engine.numbering import ID_BYTES, NumberedJob, NumberedResult
from nmtserve.engine.stepping.exchange import WIDEST_BEAM
from nmtserve.engine.stepping.model.description import Model
from nmtserve.engine.stepping.model.tokens import TokenIds
from nmtserve.engine.stepping.search.membership import Arrivals, Endings
from nmtserve.engine.stepping.search.records import JOB

# The quick search is a beam that keeps a second hypothesis only while its log-probability is this close to the best.
QUICK_BEAM, QUICK_MARGIN = 2, 0.6
WEIGHT_BYTES = 2


def needs_of(job: NumberedJob, model: Model) -> tuple[int, int]:
    """Return the hypotheses and the cells that a job reserves. Compiled code checks no bounds, so this does."""
    source_length, forced = len(job.source) // ID_BYTES + model.tokens.added, len(job.prefix) // ID_BYTES
    beam = job.search.beam_size or QUICK_BEAM
    if source_length > model.longest or not forced < job.limit <= model.longest or beam > WIDEST_BEAM:
        raise ValueError("The job is past the model's limits.")
    return beam, cells_for(source_length, forced, job.limit, beam)


def cells_for(source_length: int, forced: int, limit: int, beam: int) -> int:
    """Return the most that a sentence can need: what is given, and each hypothesis with one more that has ended."""
    return source_length + 1 + forced + beam * (limit - forced + 2)


def cells_for_largest_job(longest: int) -> int:
    return cells_for(longest, 0, longest, WIDEST_BEAM)


def as_arrivals(entries: Mapping[int, QueuedJob], tokens: TokenIds) -> Arrivals:
    """Convert sentences, which are given by their slots."""
    jobs = []
    for slot, entry in entries.items():
        job, search, ticket = entry.job, entry.job.search, entry.ticket
        jobs.append(
            (
                slot,
                id(ticket),
                ticket.bulk,
                ticket.max_batch_size or 0,
                entry.length + tokens.added,
                len(job.prefix) // ID_BYTES,
                job.limit,
                search.beam_size or QUICK_BEAM,
                search.hypotheses,
                math.inf if search.beam_size else QUICK_MARGIN,
                search.length_penalty,
                search.repetition_penalty,
                search.no_repeat_ngram_size,
                search.may_screen,
            )
        )
    sources = tokens.sources([entry.job.source for entry in entries.values()])
    return Arrivals(np.array(jobs, JOB), sources, tokens.prefixes([entry.job.prefix for entry in entries.values()]))


def read_endings(endings: Endings, tokens: TokenIds) -> Iterator[tuple[int, list[NumberedResult]]]:
    """Yield each slot with its hypotheses."""
    records = iter(endings.results.tolist())
    all_ids, all_attention = tokens.written(endings.tokens), endings.attention.tobytes()
    ids_start = attention_start = 0
    for slot, count in zip(endings.slots.tolist(), endings.result_counts.tolist(), strict=True):
        results = []
        for length, width, chosen_tokens, finished, log_probability in islice(records, count):
            ids = all_ids[ids_start : ids_start + (length - finished) * ID_BYTES]
            ids_start += length * ID_BYTES
            attention = all_attention[attention_start : attention_start + length * width * WEIGHT_BYTES]
            attention_start += len(attention)
            results.append(NumberedResult(ids, log_probability, chosen_tokens, finished, attention))
        yield slot, results
