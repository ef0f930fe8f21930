"""Jobs as the arrays that a batch takes, and its arrays as answers."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from nmtserve.engine.jobs import Decoded, Job, Search
from nmtserve.engine.lane import Entry
from nmtserve.engine.stepping.exchange import WIDEST_BEAM
from nmtserve.engine.stepping.model.description import Model
from nmtserve.engine.stepping.model.tokens import Tokens
from nmtserve.engine.stepping.search.membership import Arrivals, Endings
from nmtserve.engine.stepping.search.records import JOB

# The quick search is a beam that keeps a second hypothesis only while its log-probability is this close to the best.
QUICK_BEAM, QUICK_MARGIN = 2, 0.6
MOST_BATCH_SIZE = 1 << 30  # a client may name any integer, and a record holds only so much


def beam_of(job: Job) -> int:
    return job.search.beam_size or QUICK_BEAM


def cells_for(job: Job) -> int:
    """Return the most that it can need: the model's own three tokens, and each hypothesis with one that has ended."""
    return len(job.source) + len(job.prefix) + 3 + beam_of(job) * (job.limit - len(job.prefix) + 2)


def cells_for_largest_job(longest: int) -> int:
    return cells_for(Job(("",) * longest, (), longest, Search(WIDEST_BEAM)))


def is_within_limits(job: Job, model: Model) -> bool:
    source_length = len(model.tokens.before) + len(job.source) + len(model.tokens.after)
    fits_positions = source_length <= model.longest and len(job.prefix) < job.limit <= model.longest
    return fits_positions and beam_of(job) <= WIDEST_BEAM


def as_arrivals(entries: Mapping[int, Entry], tokens: Tokens) -> Arrivals:
    """Convert sentences, which are given by their slots."""
    jobs, ids = [], []
    for slot, entry in entries.items():
        job, search, ticket = entry.job, entry.job.search, entry.ticket
        source = tokens.source_ids(job.source)
        ids += source
        ids += tokens.target_ids(job.prefix)
        jobs.append(
            (
                *(slot, id(ticket), ticket.bulk, min(ticket.max_batch_size or 0, MOST_BATCH_SIZE)),
                *(len(source), len(job.prefix), job.limit),
                *(beam_of(job), search.hypotheses, math.inf if search.beam_size else QUICK_MARGIN),
                *(search.length_penalty, search.repetition_penalty, search.no_repeat_ngram_size),
            )
        )
    return Arrivals(np.array(jobs, JOB), np.array(ids, np.int32))


def read_endings(endings: Endings, entries: Mapping[int, Entry], tokens: Tokens) -> Iterator[tuple[int, list[Decoded]]]:
    """Yield each slot with its hypotheses."""
    results, all_ids = iter(endings.results.tolist()), endings.tokens.tolist()
    all_attention = endings.attention.view(np.float16)
    ids_start = attention_start = 0
    skipped, added = len(tokens.before), len(tokens.before) + len(tokens.after)
    for slot, count in zip(endings.slots.tolist(), endings.result_counts.tolist(), strict=True):
        job, hypotheses = entries[slot].job, []
        width = len(job.source) + added
        for length, log_probability in islice(results, count):
            ids = all_ids[ids_start : ids_start + length]
            ids_start += length
            attention = all_attention[attention_start : attention_start + length * width].reshape(length, width)
            attention_start += length * width
            finished = ids[-1] == tokens.end
            hypotheses.append(
                Decoded(
                    pieces=tokens.pieces(ids[:-1] if finished else ids),
                    log_probability=log_probability,
                    chosen_tokens=length - len(job.prefix),
                    finished=finished,
                    attention=attention[:, skipped : skipped + len(job.source)].copy(),
                )
            )
        yield slot, hypotheses
