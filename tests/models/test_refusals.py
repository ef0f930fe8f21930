"""Unsupported, damaged and unsafe sources get one line and change nothing."""

import json
import os
import shutil
import tarfile
import zipfile

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from nmtserve.models import starter
from nmtserve.models.hub import download
from tests.models import tiny


class MakesFolder:
    """An object whose unpickling would make a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("file", ["pytorch_model.bin", "model.pt"])
def test_code_in_a_checkpoint_is_not_run(file, models, checkpoint, tmp_path):
    (checkpoint / "model.safetensors").unlink()
    if file == "model.pt":
        (checkpoint / "config.json").unlink()
    torch.save({"shared.weight": MakesFolder(tmp_path / "ran")}, checkpoint / file)
    assert "holds code" in models.refusal("add", checkpoint)
    assert not (tmp_path / "ran").exists()


def test_a_model_that_writes_nonsense(models, tmp_path):
    folder = shutil.copytree(download(starter.HUB_NAME, starter.REVISION), tmp_path / "t5")
    tensors = load_file(folder / "model.safetensors")
    head = np.random.default_rng(0).permutation(tensors["shared.weight"])
    save_file(tensors | {"lm_head.weight": head}, folder / "model.safetensors")
    assert "writes nonsense" in models.refusal("add", folder)
    assert "Added t5" in models.output("add", folder, "--allow-nonsense")


def test_a_clone_without_its_large_files(models, checkpoint):
    (checkpoint / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\nsize 9\n")
    assert "git lfs pull" in models.refusal("add", checkpoint)


@pytest.mark.parametrize("side", ["source", "target"])
def test_a_sentencepiece_file_of_another_model(side, models, checkpoint):
    tiny.write_sentencepiece(checkpoint / f"{side}.spm", ("Старый дом стоит у реки.", "Там никто не живёт."))
    assert f"{side} SentencePiece file" in models.refusal("add", checkpoint)


def test_a_shared_sentencepiece_file_of_another_model(models, tmp_path):
    tiny.m2m(tmp_path / "m2m")
    tiny.write_sentencepiece(tmp_path / "m2m/sentencepiece.bpe.model", ("Старый дом стоит у реки.",))
    assert "shared SentencePiece file" in models.refusal("add", tmp_path / "m2m")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"auto_map": {"AutoModel": "custom.Model"}}, "code of its own"),
        ({"model_type": "llama"}, "'llama' are not supported"),
        ({"activation_function": "mish"}, "'mish' is not supported"),
        ({"encoder_layers": "two"}, "encoder_layers"),
        ({"encoder_layers": 4}, "lacks the tensor encoder.layers.2"),
    ],
)
def test_an_unsupported_checkpoint(change, cause, models, checkpoint):
    tiny.write_json(checkpoint / "config.json", json.loads((checkpoint / "config.json").read_bytes()) | change)
    assert cause in models.refusal("add", checkpoint)


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "vocab.json", "source.spm"])
def test_a_file_that_is_cut_short_is_named(file, models, checkpoint):
    models.add(checkpoint)
    os.truncate(checkpoint / file, (checkpoint / file).stat().st_size // 2)
    assert file in models.refusal("add", checkpoint, "--name", "model")


def test_a_converted_model_that_is_cut_short(models, checkpoint):
    weights = models.add(checkpoint).weights
    os.truncate(weights / "model.bin", 20_000)
    assert "model.bin is cut short" in models.refusal("add", weights, "--source", "en", "--target", "de")


def test_weights_that_convert_but_cannot_translate(models, checkpoint):
    tensors = load_file(checkpoint / "model.safetensors")
    tensors["final_logits_bias"] *= float("nan")
    save_file(tensors, checkpoint / "model.safetensors")
    assert "damaged" in models.refusal("add", checkpoint)


@pytest.mark.parametrize("name", ["../escaped", "model/../../escaped", "..\\escaped", "{}/escaped"])
def test_an_archive_cannot_write_outside_its_folder(name, models, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr(name.format(tmp_path), "text")
    assert "outside its folder" in models.refusal("add", tmp_path / "model.zip")
    assert not (tmp_path / "escaped").exists()


def test_an_archive_cannot_hold_links(models, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    with tarfile.open(tmp_path / "model.tar", "w") as archive:
        archive.add(tmp_path / "link", "source.spm")
    assert "is a link" in models.refusal("add", tmp_path / "model.tar")


def test_what_is_no_model(models, checkpoint, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    assert "Found no model" in models.refusal("add", tmp_path / "empty")
    assert "not a whole zip or tar" in models.refusal("add", tmp_path / "cut.zip")
    assert "is not a file" in models.refusal("add", tmp_path / "missing")
    assert "is not a file" in models.refusal("add", "downloads/missing.zip")
    assert "copy its folder" in models.refusal("add", models.add(checkpoint).weights.parent)
