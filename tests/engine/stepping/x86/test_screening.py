"""The screened output layer ranks as the whole one does, and only where it may."""

import random
import shutil

import numpy as np
import pytest

from benchmarks.random_models import random_spec, save
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.model_file import SCREEN_FILE
from nmtserve.engine.stepping.model.screen import Screen, read_screen, write_screen
from nmtserve.models.probe.screen import MOST_MISSED, fit_screen, missed_share
from nmtserve.translation.context import RequestedSettings
from nmtserve.translation.translator import Translator
from tests.engine.jobs import exactly
from tests.engine.stepping.decoding import ManualBatch, describe, load
from tests.engine.stepping.models import english, random_job

SCREENED = Search(may_screen=True)
PAIRS = frozenset({("en", "de")})


def with_screen(folder, is_perfect=True, **options):
    """Load a random model with a screen. A perfect screen is the layer itself, and any other is noise."""
    model = describe(save(random_spec(**{"targets": 2500, **options}), folder))
    layer = model.file.read(model.projection.name) * model.projection.scales[:, None]
    expansion = layer if is_perfect else np.random.default_rng(0).permutation(layer) * 10
    write_screen(Screen(np.eye(model.width.size, dtype=np.float32), expansion, PAIRS), model)
    return load(folder)


def test_a_perfect_screen_finds_the_best_token_with_its_probability(tmp_path):
    batch = ManualBatch(with_screen(tmp_path))
    for number in range(60):
        job = Job((f"s{number}",), (f"t{number}",), 2, SCREENED)
        [screened] = batch.decode(job)
        likeliest = batch.decode(job._replace(search=Search(4, 4)))
        whole = {str(decoded.pieces): decoded.log_probability for decoded in likeliest}
        assert screened.log_probability == pytest.approx(whole[str(screened.pieces)], abs=0.15)
        assert screened.log_probability > max(whole.values()) - 0.15


def test_the_sources_tokens_are_candidates_and_a_banned_one_is_not(tmp_path):
    batch = ManualBatch(with_screen(tmp_path, is_perfect=False, sources=2600))
    # A target token has the number of the source token with the same digits. The last source token has no twin.
    source = tuple(f"s{number}" for number in (*range(100, 160), 2590))
    likeliest = batch.decode(Job(source, ("t1",), 2, Search(16, 16)))
    twin = next(decoded.pieces[1] for decoded in likeliest if not decoded.finished).replace("t", "s")
    without, copying = (Job((*source, last), ("t1",), 2, SCREENED) for last in ("s0", twin))
    assert batch.decode(without)[0].pieces[1:] != batch.decode(copying)[0].pieces[1:] == [twin.replace("s", "t")]

    eager = ManualBatch(with_screen(tmp_path, end_bias=50))
    [ending] = eager.decode(Job(("</s>",), (), 5, SCREENED))
    assert ending.finished and len(ending.pieces) == 1


def test_screened_rows_change_no_bit_of_each_other_or_of_other_searches(tmp_path):
    network = with_screen(tmp_path / "screened", is_perfect=False)
    rng = random.Random(0)
    plain = ManualBatch(load(save(random_spec(targets=2500), tmp_path / "plain")))
    jobs = [random_job(rng, 64) for _ in range(12)]
    jobs += [job._replace(search=Search(may_screen=number % 2 == 0)) for number, job in enumerate(jobs)]
    jobs += [job._replace(search=job.search._replace(may_screen=True)) for job in jobs[:12]]
    batch = ManualBatch(network, hypotheses=400, kv_slots=40_000)
    alone = ManualBatch(network)
    for job in jobs:
        batch.add(job)
    differences = set()
    for job, results in batch.finish().items():
        assert exactly(results) == exactly(alone.decode(job))
        if exactly(results) != exactly(plain.decode(job)):
            differences.add(job.search._replace(length_penalty=1.0))
    assert differences == {SCREENED}


@pytest.mark.parametrize("fault", ["cut short", "flipped bytes", "other weights"])
def test_a_screen_that_is_damaged_or_of_another_model_is_ignored(tmp_path, fault):
    assert with_screen(tmp_path).screened_pairs == PAIRS
    file = tmp_path / SCREEN_FILE
    whole = file.read_bytes()
    if fault == "other weights":
        save(random_spec(targets=2500, inner=64, sources=80), tmp_path)
    elif fault == "cut short":
        file.write_bytes(whole[:5000])
    else:
        file.write_bytes(whole[:50_000] + bytes(99) + whole[50_099:])
    assert not load(tmp_path).screened_pairs


def test_a_screen_is_not_proved_on_states_unlike_those_it_was_fitted_to(tmp_path):
    model = describe(save(random_spec(width=256, heads=4, targets=9000), tmp_path))
    rng = np.random.default_rng(0)
    ours, others = rng.standard_normal((2, 20, 256), np.float32)
    screen = fit_screen(model, rng.standard_normal((900, 20), np.float32) @ ours)
    fresh = rng.standard_normal((300, 20), np.float32)
    assert missed_share(screen, model, fresh @ ours) <= MOST_MISSED < missed_share(screen, model, fresh @ others)


def test_the_starter_is_screened_for_its_proved_languages_only(starter_weights, tmp_path):
    folder = shutil.copytree(starter_weights.parent, tmp_path / "1")
    model = describe(folder / "weights")
    screen = read_screen(model)
    assert screen.pairs and screen.pairs <= {("en", "de"), ("en", "fr"), ("en", "ro")}
    write_screen(screen._replace(pairs=PAIRS), model)
    translator = Translator("starter", folder, "CPU")
    plans = [
        translator.context.settings(RequestedSettings((b'{"target": "%s"}' % code,)))[1] for code in (b"de", b"fr")
    ]
    assert [plan.search.may_screen for plan in plans] == [True, False]
    batch = ManualBatch(translator.engine.network)
    for source in english(starter_weights):
        [screened], [whole] = (batch.decode(Job(source, (), 60, search)) for search in (SCREENED, Search()))
        assert screened.finished and screened.log_probability > whole.log_probability - 3
    translator.close()
