"""Seeded properties of a batch. `x86/test_compilation.py` runs them again for each kernel, with bounds checks on."""

import random

import numba
import pytest

from benchmarks.random_models import random_spec, save
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.lane import Ticket
from nmtserve.engine.stepping.conversion import QUICK_BEAM, cells_for
from tests.engine.jobs import exactly
from tests.engine.stepping import models
from tests.engine.stepping.decoding import Stepped, load

LONGEST = 64


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    spec = random_spec(inner=300)
    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        layer.ffn.linear_0.bias -= 1.3  # so few pass the ReLU that some batches skip zeros, and others do not
    return load(save(spec, tmp_path_factory.mktemp("random")), LONGEST)


def random_job(chance):
    return models.random_job(chance, LONGEST)


def beam_of(job):
    return job.search.beam_size or QUICK_BEAM


def cells_of(job):
    return cells_for(len(job.source), len(job.prefix), job.limit, beam_of(job))


@pytest.mark.parametrize("seed", range(4))
def test_joining_pausing_and_leaving_change_no_bit(network, seed):
    """Bulk sentences pause beside small ones, and any under a low `max_batch_size`."""
    chance, alone = random.Random(seed), Stepped(network)
    hypotheses, cells = 40, 2000
    batch, stopped, checked = Stepped(network, hypotheses, cells), None, 0
    tickets = Ticket(False), Ticket(True), Ticket(True), Ticket(True, max_batch_size=3), Ticket(False, max_batch_size=1)
    while checked < 60:
        jobs = [*batch.jobs.values(), job := random_job(chance)]
        if sum(map(beam_of, jobs)) <= hypotheses and sum(map(cells_of, jobs)) <= cells:
            batch.join(job, chance.choice(tickets))
        if batch.jobs and chance.random() < 0.05:
            batch.stop(slot := chance.choice([*batch.jobs]))
            stopped = batch.jobs[slot]
        for job, results in batch.step():
            assert exactly(results) == ([] if job is stopped else exactly(alone.decode(job)))
            checked += job is not stopped


def test_a_job_needs_no_more_cells_than_it_reserves(network):
    chance = random.Random(0)
    for job in (random_job(chance) for _ in range(100)):
        results = Stepped(network, beam_of(job), cells_of(job)).decode(job)
        assert results
        for decoded in results:
            assert len(decoded.pieces) + decoded.finished == len(job.prefix) + decoded.chosen_tokens <= job.limit
            if job.wants_attention and job.source:
                assert decoded.attention.shape == (len(decoded.pieces) + decoded.finished, len(job.source))
                assert decoded.attention.sum(axis=1) == pytest.approx(1, abs=0.01)


def plain_beam_search(alone, job):
    """Over the decoder's own probabilities for the next token."""
    search, live, ended = job.search, [(0.0, job.prefix)], []
    while live and len(ended) < search.beam_size:
        candidates = [
            (score + each.log_probability, tuple(each.pieces), each.finished)
            for score, prefix in live
            for each in alone.decode(
                Job(job.source, prefix, len(prefix) + 1, search._replace(beam_size=16, hypotheses=16))
            )
        ]
        live = []
        for rank, (score, pieces, finished) in enumerate(sorted(candidates, reverse=True)[: 2 * search.beam_size]):
            if not finished and len(pieces) < job.limit:
                live.append((score, pieces))
            elif rank < search.beam_size:
                ended.append((score / (len(pieces) + finished) ** search.length_penalty, list(pieces)))
        live = live[: search.beam_size]
    return [pieces for _, pieces in sorted(ended, reverse=True)[: search.hypotheses]]


def test_the_search_is_a_plain_beam_search(network):
    chance, alone, endings = random.Random(0), Stepped(network), set()
    for job in (random_job(chance) for _ in range(100)):
        if job.search.beam_size in (1, 2, 5) and job.search.length_penalty:
            hypotheses = alone.decode(job)
            assert [decoded.pieces for decoded in hypotheses] == plain_beam_search(alone, job)
            endings.add(hypotheses[0].finished)
    assert endings == {True, False}


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs bounds checks")
def test_the_bounds_checks_are_on(network):
    with pytest.raises(IndexError):
        Stepped(network, cells=8).decode(Job(("s1",), (), 5, Search(16)))
