import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import msgspec
import pytest
from ctranslate2.converters import TransformersConverter

from nmtserve.engine.model_file import ModelFile
from nmtserve.models import starter
from nmtserve.models.attention import read_attention
from nmtserve.translation.context import ATTENTION_FLOORS, LOWEST_SCORES
from tests.models import tiny
from tests.models.commands import Model, Repository

COMMITTED = Path(__file__).parents[2] / "model_repository/t5-small"
FILES = ("config.pbtxt", "1/model.py", "1/config.json")


def start(repository, before="", after="", **environment):
    """Start `ensure_starter` in a process that can import neither torch nor transformers."""
    code = f"""
import os, pathlib, sys
sys.modules["torch"] = sys.modules["transformers"] = None
from nmtserve.models.starter import ensure_starter
{before}
ensure_starter(pathlib.Path(sys.argv[1]))
{after}"""
    command = [sys.executable, "-c", code, repository]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment)


def translates(model, text="The house is wonderful."):
    decoded = model.decode(text, limit=30)
    translation = model.codec.target.decode(decoded.pieces).text
    return decoded.finished and decoded.log_probability > -3 and translation != text


def finish(process):
    _, errors = process.communicate()
    assert process.returncode == 0, errors


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    """A missing repository, after two processes gave it the starter at once."""
    repository = tmp_path_factory.mktemp("starter") / "repository"
    for process in [start(repository), start(repository)]:
        finish(process)
    return repository


def test_two_at_once_make_one_model_that_translates(fetched):
    assert [path.name for path in fetched.iterdir()] == ["t5-small"]
    assert sorted(path.name for path in (fetched / "t5-small").iterdir()) == ["1", "config.pbtxt"]
    model = Model(fetched / "t5-small/1")
    assert translates(model)


def test_the_committed_files_are_what_the_code_writes(fetched):
    for file in FILES:
        assert (COMMITTED / file).read_text() == (fetched / "t5-small" / file).read_text()


def test_the_conversion_equals_the_official_converters(fetched, tmp_path):
    TransformersConverter(starter.HUB_NAME).convert(str(tmp_path / "official"), quantization="int8")
    ours = Model(fetched / "t5-small/1")
    theirs = Model(fetched / "t5-small/1")
    theirs.weights = tmp_path / "official"

    assert ModelFile(ours.weights).variables.keys() == ModelFile(theirs.weights).variables.keys()
    for text in tiny.ENGLISH[:3]:
        decoded = ours.decode(text, limit=40)
        expected = theirs.decode(text, limit=40)
        assert (decoded.pieces, decoded.log_probability) == (expected.pieces, expected.log_probability)
    assert read_attention(ours.weights).current.layer == 1


def test_probing_finds_the_layer_and_thresholds_that_were_measured(tmp_path):
    config = Repository(tmp_path).add(starter.HUB_NAME).config
    assert config.lowest_score == pytest.approx(LOWEST_SCORES["t5"], abs=0.15)
    assert 0.2 < config.doubt_thresholds["*"] < 0.6
    found = config.alignment
    assert msgspec.structs.replace(found, floor=None) == starter.ALIGNMENT
    assert found.floor == pytest.approx(ATTENTION_FLOORS["t5"], abs=0.03)


def test_a_checkout_gets_weights_and_keeps_its_edits(tmp_path):
    shutil.copytree(COMMITTED, tmp_path / "t5-small", ignore=shutil.ignore_patterns("weights"))
    config = tmp_path / "t5-small/1/config.json"
    config.write_text(config.read_text().replace('"target": "de"', '"target": "fr"'))
    assert "not fetched" in Repository(tmp_path).output("list")

    starter.ensure_starter(tmp_path)

    model = Model(config.parent)
    assert model.config.target == "fr"
    assert translates(model)


def test_a_repository_with_a_model_needs_no_network_and_no_heavy_import(models, checkpoint):
    models.add(checkpoint)
    finish(start(models.path, after="assert not {'huggingface_hub', 'ctranslate2', 'numpy'} & set(sys.modules)"))
    assert [path.name for path in models.path.iterdir()] == ["model"]


def test_a_killed_run_leaves_no_model_and_the_next_one_succeeds(tmp_path):
    # At the last slow step: the weights have been copied into the repository.
    process = start(tmp_path / "repository", "os.fsync = lambda _: os.kill(os.getpid(), 9)", TMPDIR=str(tmp_path))
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    assert not any(path.is_dir() for path in (tmp_path / "repository").iterdir())

    finish(start(tmp_path / "repository"))
    assert [path.name for path in (tmp_path / "repository").iterdir()] == ["t5-small"]


def test_no_network_is_one_line(models, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    assert "Could not download google-t5/t5-small" in models.refusal("add", starter.HUB_NAME)
