"""What the stepping decoder is not sure of goes to CTranslate2."""

import shutil

import numpy as np
import pytest
from ctranslate2.specs import Activation

from benchmarks.random_models import random_spec, save
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.model_file import SCREEN_FILE
from nmtserve.engine.stepping.model.variables import UnsupportedModel
from nmtserve.translation.translator import Translator
from tests.engine.stepping.decoding import load
from tests.servers import edit_config


@pytest.mark.parametrize(
    ("config", "engine", "obstacle"),
    [
        ({}, "stepping", None),
        ({"serving": {"engine": "stepping"}}, "stepping", None),
        ({"serving": {"engine": "ctranslate2"}}, "ctranslate2", None),
        ({"serving": {"compute_type": "float32"}}, "ctranslate2", None),
        ({"max_length": 100_000}, "ctranslate2", "`max_length` is over 2048"),
    ],
)
def test_the_config_decides(starter_weights, tmp_path, config, engine, obstacle):
    folder = shutil.copytree(starter_weights.parent, tmp_path / "1")
    edit_config(folder, **config)
    description = Translator("starter", folder).description
    assert (description.engine, description.obstacle) == (engine, obstacle)


@pytest.mark.parametrize(
    ("config", "serving", "cause"),
    [({"max_length": 100_000}, {}, "`max_length` is over"), ({}, {"compute_type": "float32"}, "`compute_type` is")],
)
def test_a_model_that_demands_the_stepping_engine_gets_no_other(starter_weights, tmp_path, config, serving, cause):
    folder = shutil.copytree(starter_weights.parent, tmp_path / "1")
    edit_config(folder, **config, serving={"engine": "stepping", **serving})
    with pytest.raises(InvalidInput, match=f"demands the stepping engine, but {cause}"):
        Translator("starter", folder)


@pytest.mark.parametrize(
    ("options", "change", "cause"),
    [
        ({"with_relative_position": True}, None, "relative_position_keys"),
        ({"activation": Activation.Tanh}, None, "activation"),
        ({"positions": 63}, None, "max_length"),
        ({}, lambda spec: setattr(spec.decoder, "alibi", True), "alibi"),
        ({}, lambda spec: setattr(spec.decoder, "final_logit_softcapping", 30.0), "final_logit_softcapping"),
        ({}, lambda spec: setattr(spec.encoder, "num_heads", np.int16(6)), "num_heads"),
        ({}, lambda spec: setattr(spec.decoder.projection, "bias", np.zeros(5, np.float32)), "unexpected shape"),
        ({}, lambda spec: spec.decoder.projection.bias.fill(np.nan), "not numbers"),
        ({}, lambda spec: setattr(spec.config, "decoder_start_token", None), "no start token"),
    ],
)
def test_an_unknown_variable_or_setting_is_never_guessed_at(tmp_path, options, change, cause):
    spec = random_spec(**options)
    if change:
        change(spec)
    with pytest.raises(UnsupportedModel, match=cause):
        load(save(spec, tmp_path))


def test_weights_in_int16_are_left_to_ctranslate2(tmp_path):
    with pytest.raises(UnsupportedModel, match="int16"):
        load(save(random_spec(), tmp_path, "int16"))


def test_tied_weights_are_held_once(starter_weights, tmp_path):
    weights = shutil.copytree(starter_weights, tmp_path / "weights", ignore=shutil.ignore_patterns(SCREEN_FILE))
    assert load(weights).packed.packed.nbytes < (weights / "model.bin").stat().st_size
