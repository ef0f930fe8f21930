"""Seeded properties of a batch. `x86/test_compilation.py` runs them again for each kernel, with bounds checks on."""

import random

import numba
import pytest

from benchmarks.random_models import random_spec, save
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.lane import Ticket
from nmtserve.engine.stepping.conversion import QUICK_BEAM_SIZE, kv_slots_needed
from tests.engine.jobs import exactly
from tests.engine.stepping import models
from tests.engine.stepping.decoding import ManualBatch, load

MAX_LENGTH = 64


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    spec = random_spec(inner=300)
    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        layer.ffn.linear_0.bias -= 1.3  # so few pass the ReLU that some batches skip zeros, and others do not
    return load(save(spec, tmp_path_factory.mktemp("random")), MAX_LENGTH)


def random_job(rng):
    return models.random_job(rng, MAX_LENGTH)


def beam_of(job):
    return job.search.beam_size or QUICK_BEAM_SIZE


def kv_slots_of(job):
    return kv_slots_needed(len(job.source), len(job.prefix), job.limit, beam_of(job))


@pytest.mark.parametrize("seed", range(4))
def test_joining_pausing_and_leaving_change_no_bit(network, seed):
    """Bulk sentences pause beside small ones, and any under a low `max_batch_size`."""
    rng = random.Random(seed)
    hypotheses = 40
    kv_slots = 2000
    batch = ManualBatch(network, hypotheses, kv_slots)
    alone = ManualBatch(network)
    tickets = (
        Ticket(bulk=False),
        Ticket(bulk=True),
        Ticket(bulk=True),
        Ticket(bulk=True, max_batch_size=3),
        Ticket(bulk=False, max_batch_size=1),
    )
    aborted = None
    checked = 0
    while checked < 60:
        job = random_job(rng)
        jobs = [*batch.jobs.values(), job]
        if sum(map(beam_of, jobs)) <= hypotheses and sum(map(kv_slots_of, jobs)) <= kv_slots:
            batch.add(job, rng.choice(tickets))
        if batch.jobs and rng.random() < 0.05:
            batch_slot = rng.choice([*batch.jobs])
            batch.abort(batch_slot)
            aborted = batch.jobs[batch_slot]
        for job, results in batch.step():
            if job is aborted:
                assert results == []
            else:
                assert exactly(results) == exactly(alone.decode(job))
                checked += 1


def test_a_job_needs_no_more_kv_slots_than_it_reserves(network):
    rng = random.Random(0)
    for job in (random_job(rng) for _ in range(100)):
        results = ManualBatch(network, beam_of(job), kv_slots_of(job)).decode(job)
        assert results
        for decoded in results:
            assert len(decoded.pieces) + decoded.finished == len(job.prefix) + decoded.chosen_tokens <= job.limit
            if job.wants_attention and job.source:
                assert decoded.attention.shape == (len(decoded.pieces) + decoded.finished, len(job.source))
                assert decoded.attention.sum(axis=1) == pytest.approx(1, abs=0.01)


def plain_beam_search(alone, job):
    """Return the best hypotheses by a textbook search over the decoder's own probabilities for the next token."""
    search = job.search
    widest_search = search._replace(beam_size=16, hypotheses=16)
    live = [(0.0, job.prefix)]
    ended = []
    while live and len(ended) < search.beam_size:
        candidates = []
        for score, prefix in live:
            for decoded in alone.decode(Job(job.source, prefix, len(prefix) + 1, widest_search)):
                candidates.append((score + decoded.log_probability, tuple(decoded.pieces), decoded.finished))

        live = []
        for rank, (score, pieces, finished) in enumerate(sorted(candidates, reverse=True)[: 2 * search.beam_size]):
            if not finished and len(pieces) < job.limit:
                live.append((score, pieces))
            elif rank < search.beam_size:
                length = len(pieces) + 1 if finished else len(pieces)
                ended.append((score / length**search.length_penalty, list(pieces)))
        live = live[: search.beam_size]
    return [pieces for _, pieces in sorted(ended, reverse=True)[: search.hypotheses]]


def test_the_search_is_a_plain_beam_search(network):
    rng = random.Random(0)
    alone = ManualBatch(network)
    endings = set()
    for job in (random_job(rng) for _ in range(100)):
        if job.search.beam_size in (1, 2, 5) and job.search.length_penalty:
            hypotheses = alone.decode(job)
            assert [decoded.pieces for decoded in hypotheses] == plain_beam_search(alone, job)
            endings.add(hypotheses[0].finished)
    assert endings == {True, False}


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs bounds checks")
def test_the_bounds_checks_are_on(network):
    with pytest.raises(IndexError):
        ManualBatch(network, kv_slots=8).decode(Job(("s1",), (), 5, Search(16)))
