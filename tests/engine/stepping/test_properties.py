"""Seeded properties of a batch. `test_compilation.py` runs them again for each kernel, with bounds checks on."""

import random

import numba
import numpy as np
import pytest

from benchmarks.random_models import random_spec, save
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.stepping.batch import Batch, beam_of, cells_for
from nmtserve.engine.stepping.compiled.kernel import GROUP, WEIGHT_OFFSET, multiply_tile
from nmtserve.engine.stepping.compiled.linear import quantize
from nmtserve.engine.stepping.packing import in_panels
from tests.engine.jobs import exactly
from tests.engine.stepping.decoding import Alone, load

LONGEST = 64


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    spec = random_spec(inner=300)
    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        layer.ffn.linear_0.bias -= 1.3  # so few pass the ReLU that some batches skip zeros, and others do not
    return load(save(spec, tmp_path_factory.mktemp("random")), LONGEST)


def random_job(chance):
    def tokens(letter, count):
        return tuple(f"{letter}{chance.randrange(80)}" for _ in range(count))

    limit = chance.choice([1, 2, 9, 20, LONGEST])
    beam = chance.choice([None, None, 1, 2, 5, 16])
    penalties = chance.choice([0, 0.6, 1, 3]), chance.choice([1, 1, 2]), chance.choice([0, 0, 1, 3, 16])
    return Job(
        tokens("s", chance.choice([0, 1, 7, 30, LONGEST - 1, LONGEST])),
        tokens("t", chance.choice([0, 0, limit // 2, limit - 1])),
        limit,
        Search(beam, chance.randint(1, beam or 1), *penalties),
        chance.random() < 0.7,
    )


@pytest.mark.parametrize("seed", range(4))
def test_joining_pausing_and_leaving_change_no_bit(network, seed):
    chance, alone = random.Random(seed), Alone(network)
    hypotheses, cells = 40, 2000
    batch, present, checked = Batch(network, hypotheses, cells), {}, 0
    while checked < 60:
        jobs, joined = [*present.values(), job := random_job(chance)], []
        if sum(map(beam_of, jobs)) <= hypotheses and sum(map(cells_for, jobs)) <= cells:
            joined = [batch.join(job)]
            present[joined[0]] = job
        for slot in batch.step([slot for slot in present if slot in joined or chance.random() < 0.8]):
            job = present.pop(slot)
            assert exactly(batch.results(slot, job)) == exactly(alone.decode(job))
            batch.leave(slot)
            checked += 1
        if present and chance.random() < 0.05:
            batch.leave(cancelled := chance.choice([*present]))
            del present[cancelled]


def test_a_job_needs_no_more_cells_than_it_reserves(network):
    chance = random.Random(0)
    for job in (random_job(chance) for _ in range(100)):
        batch = Batch(network, beam_of(job), cells_for(job))
        slot = batch.join(job)
        while not batch.step([slot]):
            pass
        for decoded in batch.results(slot, job):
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
    chance, alone, endings = random.Random(0), Alone(network), set()
    for job in (random_job(chance) for _ in range(100)):
        if job.search.beam_size in (1, 2, 5) and job.search.length_penalty:
            hypotheses = alone.decode(job)
            assert [decoded.pieces for decoded in hypotheses] == plain_beam_search(alone, job)
            endings.add(hypotheses[0].finished)
    assert endings == {True, False}


@numba.njit
def multiply(panel, rows, values, sums):
    for row in range(len(rows)):
        quantize(rows[row], values[row])
    multiply_tile(panel, values.view(np.int32), np.arange(rows.shape[1] // GROUP, dtype=np.int32), sums, 0, 0)


@pytest.mark.parametrize("height", range(1, 6))
def test_products_are_exact_for_the_largest_values(height):
    chance = np.random.default_rng(height)
    weights = chance.choice(np.array([-128, -127, 0, 126, 127], np.int8), (64, 256))
    rows = chance.choice(np.array([-1, -0.49, 0.5, 1], np.float32), (height, 256))
    values, sums = np.zeros(rows.shape, np.int8), np.zeros((height, 64), np.int32)
    multiply(in_panels(weights), rows, values, sums)
    assert np.abs(values).max() >= 63
    assert (sums == values.astype(int) @ (weights.astype(int) + WEIGHT_OFFSET).T).all()


@pytest.mark.parametrize("change", [{"source": ("s1",) * (LONGEST + 1)}, {"limit": LONGEST + 1}, {"limit": 0}])
def test_a_job_past_the_limits_is_refused(network, change):
    with pytest.raises(ValueError, match="limits"):
        Alone(network).decode(Job(("s1",), (), 5)._replace(**change))


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs bounds checks")
def test_the_bounds_checks_are_on(network):
    batch = Batch(network, 16, cells=8)
    with pytest.raises(IndexError):
        batch.step([batch.join(Job(("s1",), (), 5, Search(16)))])
