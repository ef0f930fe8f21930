"""The CUDA network computes what CTranslate2 computes in float32, within the noise of float16."""

import numpy as np
import pytest

from benchmarks.random_models import random_spec, save
from nmtserve.engine.ctranslate2.decoder import Decoder
from nmtserve.engine.device import Device
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.vocabulary import read_vocabularies
from tests.engine.jobs import exactly
from tests.engine.stepping import models
from tests.engine.stepping.decoding import ManualBatch

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN slice")  # in rows that only fill a tile
FEW_LAYERS = {"layers": (1, 2)}  # the interpreter takes a third of a second for each, in each step
only_on_a_gpu = pytest.mark.parametrize("load", [pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True)


def check_agreement(network, weights, jobs, score_error=0.05):
    """Compare scores and attention with CTranslate2's. Each job joins a step after the one before it."""
    batch = ManualBatch(network)
    results = {}
    for job in jobs:
        batch.add(job)
        results.update(batch.step())
    results.update(batch.finish())
    exact = Decoder(weights, Device("cpu", 0, "float32", 1))
    for job in jobs:
        # By their scores, since two hypotheses that are as likely may change places.
        expected = [decoded.log_probability for decoded in exact.decode([job])[0]]
        assert [decoded.log_probability for decoded in results[job]] == pytest.approx(expected, abs=score_error)
        best = results[job][0]
        [[forced]] = exact.decode([Job(job.source, tuple(best.pieces), len(best.pieces) + 1)])
        assert np.abs(best.attention - forced.attention[: len(best.attention)]).max() < score_error / 5


def awkward_jobs(weights, end=()):
    """Return two jobs. The second has more keys than attention reads at once, and no whole number of tiles."""
    short, long = models.random_sources(weights, (1, 16), end)
    prefix = tuple(token for token in read_vocabularies(weights)[1].tokens if "<" not in token)[5:7]
    return [Job(short, (), 3, Search(2, 2)), Job(long, prefix, 4, Search(1))]


@pytest.mark.parametrize("family", models.FAMILIES)
def test_tiny_checkpoints(load, family, tmp_path):
    weights = models.tiny_checkpoint(family, tmp_path)
    check_agreement(load(weights), weights, awkward_jobs(weights, end=["</s>"]))


@pytest.mark.parametrize("shape", models.SHAPES)
def test_awkward_shapes(load, shape, tmp_path):
    weights = models.awkward_shape(shape, tmp_path, **FEW_LAYERS)
    check_agreement(load(weights), weights, awkward_jobs(weights))


def test_marians_own_format_and_a_long_source(load, tmp_path):
    weights = models.marians_own_format(tmp_path, layers=(1, 1))
    [source] = models.random_sources(weights, [70])
    check_agreement(load(weights), weights, [Job(source, (), 2, Search(1))])


def test_penalties(load, tmp_path):
    weights = save(random_spec(targets=140, layers=(1, 1), end_bias=0), tmp_path)
    network = load(weights)
    # The prefix holds the tokens that would come next, so that penalizing them changes the ranking.
    likeliest = [decoded.pieces[0] for decoded in ManualBatch(network).decode(Job(("s1",), (), 1, Search(3, 3)))]
    prefix = (*likeliest, *likeliest[:2])
    penalties = {"repetition_penalty": 1.7}, {"no_repeat_ngram_size": 1}, {"no_repeat_ngram_size": 3}, {}
    jobs = [Job(("s1",), prefix, len(prefix) + 1, Search(4, 4, **penalty)) for penalty in penalties]
    check_agreement(network, weights, jobs)
    assert len({str(exactly(ManualBatch(network).decode(job))) for job in (jobs[0], jobs[1], jobs[-1])}) == 3


def test_activations_past_the_range_of_float16(load, tmp_path):
    spec = random_spec(ffn_glu=True, layers=(1, 1), end_bias=0)
    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        layer.ffn.linear_0.weight *= 200
        layer.ffn.linear_0_noact.weight *= 200
    weights = save(spec, tmp_path)
    check_agreement(load(weights), weights, [Job(("s1", "s2"), (), 2, Search(2, 2))])


def test_an_overflow_gives_no_result_and_harms_no_other_sentence(load, tmp_path):
    spec = random_spec(pre_norm=False, layers=(1, 1), end_bias=0)
    spec.encoder.embeddings[0].weight[-1] *= 1e6
    network = load(save(spec, tmp_path))
    good = Job(("s1",), (), 2)
    bad = Job(("s1", "s72"), (), 2)
    batch = ManualBatch(network)
    alone = batch.decode(good)
    batch.add(bad)
    batch.add(good)
    results = batch.finish()
    assert results[bad] == []
    assert exactly(results[good]) == exactly(alone)


@only_on_a_gpu
@pytest.mark.parametrize("name", ["t5-small", "flan-t5-small"])
def test_real_weights(load, name, starter_weights, tmp_path):
    weights = starter_weights if name == "t5-small" else models.real_flan_t5(tmp_path)
    jobs = [Job(source, (), 40, Search(4, 4)) for source in models.english(weights)]
    check_agreement(load(weights), weights, jobs, score_error=0.1)
