"""pytorch_model.bin as PyTorch writes it, read without PyTorch."""

import os
import pickle
import shutil
import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from nmtserve.contract.errors import InvalidInput
from nmtserve.models import starter
from nmtserve.models.attention import set_attention
from nmtserve.models.choices import Choices
from nmtserve.models.hub import download
from nmtserve.models.huggingface.importer import import_checkpoint
from nmtserve.models.huggingface.pickled import open_pickle

either_format = pytest.mark.parametrize("is_zip", [True, False], ids=["zip", "old"])


def saved(tmp_path, tensors, is_zip):
    """Write the tensors to a pytorch_model.bin, and return its path."""
    file = tmp_path / "pytorch_model.bin"
    torch.save(tensors, file, _use_new_zipfile_serialization=is_zip)
    return file


@either_format
@pytest.mark.parametrize("kind", [torch.float32, torch.float16, torch.bfloat16, torch.float64, torch.int64])
def test_views_of_one_storage(tmp_path, is_zip, kind):
    whole = torch.arange(60).reshape(6, 10).to(kind)
    tensors = {
        "whole": whole,
        "tied": whole,
        "transposed": whole.T,
        "corner": whole[2:5, 3::2],
        "scalar": whole[4, 4],
        "empty": whole[:0],
        "expanded": whole[1].expand(2, -1),
        "parameter": torch.nn.Parameter(whole.clone(), requires_grad=False),
    }
    readers = open_pickle(saved(tmp_path, tensors, is_zip))
    assert {name: read().astype(np.float64).tolist() for name, read in readers.items()} == {
        name: tensor.double().tolist() for name, tensor in tensors.items()
    }


@either_format
def test_the_real_t5_gives_the_starters_weights(tmp_path, starter_weights, is_zip):
    original = download(starter.HUB_NAME, starter.REVISION)
    folder = shutil.copytree(original, tmp_path / "t5", ignore=shutil.ignore_patterns("*.safetensors"))
    tensors = load_file(f"{original}/model.safetensors")
    saved(folder, tensors | {"lm_head.weight": tensors["shared.weight"]}, is_zip)
    weights = tmp_path / "weights"
    weights.mkdir()
    import_checkpoint(folder, weights, Choices())
    set_attention(weights, starter.ALIGNMENT)
    assert (weights / "model.bin").read_bytes() == (starter_weights / "model.bin").read_bytes()


@either_format
@pytest.mark.parametrize(
    ("value", "named"), [(os.getcwd, "getcwd"), (np.zeros(2), "numpy"), (torch.nn.ReLU(), "ReLU"), (3, "'step'")]
)
def test_anything_else_is_refused_by_name(tmp_path, is_zip, value, named):
    with pytest.raises(InvalidInput, match=named):
        open_pickle(saved(tmp_path, {"weight": torch.zeros(2), "step": value}, is_zip))


@either_format
def test_a_file_that_is_cut_short_anywhere_is_refused(tmp_path, is_zip):
    file = saved(tmp_path, {"weight": torch.zeros(50)}, is_zip)
    for size in range(file.stat().st_size - 30, -1, -7):
        os.truncate(file, size)
        with pytest.raises(InvalidInput, match=file.name):
            open_pickle(file)


def test_a_tensor_cannot_reach_past_its_storage(tmp_path):
    with zipfile.ZipFile(saved(tmp_path, {"weight": torch.zeros(50)}, is_zip=True)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    file = tmp_path / "short.bin"
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data[:-4] if name.endswith("data/0") else data)
    with pytest.raises(InvalidInput, match="damaged"):
        open_pickle(file)


def test_a_plain_pickle_is_no_checkpoint(tmp_path):
    file = tmp_path / "plain.bin"
    file.write_bytes(pickle.dumps({"weight": [1.0]}))
    with pytest.raises(InvalidInput, match="not written by PyTorch"):
        open_pickle(file)
