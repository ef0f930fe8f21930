"""Downloads, by a command that can import no PyTorch."""

import os
import shutil
import subprocess
import sys

import pytest

from nmtserve.config.model import read_config
from tests.models import published, tiny
from tests.models.hub import Hub

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from nmtserve.cli.main import main; main()"


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path / "hub") as server:
        yield server
        server.shutdown()


@pytest.fixture
def add(hub, models, tmp_path):
    environment = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "cache"), "NO_PROXY": "*", "no_proxy": "*"}

    def run(*arguments):
        command = [sys.executable, "-c", WITHOUT_TORCH, "add", *arguments, "--model-repository", models.path]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, cwd=tmp_path)

    return run


def test_pairs_get_their_opus_mt_models_and_a_missing_one_stops_no_other(hub, add, models):
    for name in ("opus-mt-de-en", "opus-mt-fr-en", "opus-mt-en-zls"):
        folder = published.opus(hub.folder / "Helsinki-NLP", name)
        (folder / "tf_model.h5").write_text("the same weights again")
    result = add("de-en", "ko-fi", "fr-en", "en-sr-Latn")
    configs = {folder.name: read_config(folder / "1") for folder in models.path.iterdir()}
    assert {name: (config.source, config.target) for name, config in configs.items()} == {
        "opus-mt-de-en": ("de", "en"),
        "opus-mt-fr-en": ("fr", "en"),
        "opus-mt-en-zls": ("en", "sr-Latn"),
    }
    assert result.returncode == 1
    assert "nmtserve add ko-en en-fi" in result.stderr.splitlines()[-1]
    assert "tf_model.h5" not in hub.downloads


def test_what_needs_pytorch_says_so_before_the_download(hub, add):
    folder = hub.folder / "team/news"
    folder.mkdir(parents=True)
    (folder / "step_9.pt").write_text("weights")
    result = add("team/news")
    assert "nmtserve[torch]" in result.stderr
    assert hub.downloads == []


def test_weights_in_a_subfolder_and_the_files_that_a_configuration_names(hub, add, models, checkpoint):
    weights = models.add(checkpoint).weights
    folder = hub.folder / "team/news"
    shutil.copytree(weights, folder / "ct2", ignore=shutil.ignore_patterns("*.spm"))
    shutil.copy(weights / "source.spm", folder / "pieces.en")
    (folder / "target.bpe").write_text("#version: 0.2\ni n\n")
    sides = {
        "source": {"mode": "none", "sp_model_path": "${MODEL_DIR}/pieces.en"},
        "target": {"mode": "aggressive", "bpe_model_path": "/training/target.bpe"},
    }
    tiny.write_json(folder / "config.json", {"source": "en", "target": "de", "tokenization": sides})
    result = add("team/news")
    assert result.returncode == 0, result.stderr
    assert {"ct2/model.bin", "pieces.en", "target.bpe"} <= {*hub.downloads}


def test_a_converted_model_in_a_subfolder_beside_its_checkpoints_config(hub, add, models, checkpoint):
    folder = hub.folder / "team/converted"
    shutil.copytree(models.add(checkpoint).weights, folder / "int8")
    for name in ("config.json", "tokenizer_config.json"):
        shutil.copy(checkpoint / name, folder)
    result = add("team/converted")
    assert result.returncode == 0, result.stderr
