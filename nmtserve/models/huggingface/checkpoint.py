"""A checkpoint's tensors by name, read one at a time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from nmtserve.contract.errors import InvalidInput
from nmtserve.models.huggingface.pickled import open_pickle
from nmtserve.models.json_file import read_json

LFS_POINTER_START = b"version https://git-lfs"
LFS_POINTER_BYTES = 1000  # a pointer is smaller than this

Tensor = NDArray[np.float32]
Readers = dict[str, Callable[[], Any]]  # for each tensor's name, a function that reads it


class Checkpoint:
    """The tensors in a folder's safetensors or PyTorch files, whole or in shards."""

    def __init__(self, folder: Path) -> None:
        self._readers: Readers = {}
        for file in weight_files(folder):
            if is_lfs_pointer(file):
                raise InvalidInput(f"{file.name} is only a pointer to the weights: run `git lfs pull` in its folder.")
            readers = open_safetensors(file) if file.suffix == ".safetensors" else open_pickle(file)
            # The prefix depends on which class saved the model.
            self._readers |= {name.removeprefix("model."): reader for name, reader in readers.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._readers

    def read(self, *names: str) -> Tensor:
        """Return the first of `names` that is stored, as tied tensors are saved under only one of theirs."""
        for name in names:
            if name in self:
                tensor = self._readers[name]()
                return np.require(tensor, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])  # quantizing works in place
        raise InvalidInput(f"The checkpoint lacks the tensor {names[0]}.")


def weight_files(folder: Path) -> list[Path]:
    """Return the checkpoint's one file, or its shards."""
    for name in ("model.safetensors", "pytorch_model.bin"):
        if (folder / name).exists():
            return [folder / name]

        index = read_json(folder / f"{name}.index.json")
        shards = set(index.get("weight_map", {}).values())
        if missing := shards - {path.name for path in folder.iterdir()}:
            raise InvalidInput(f"The checkpoint's folder lacks the shard {min(missing)}.")
        if shards:
            return [folder / shard for shard in sorted(shards)]
    raise InvalidInput("The checkpoint has no model.safetensors and no pytorch_model.bin.")


def is_lfs_pointer(file: Path) -> bool:
    return file.stat().st_size < LFS_POINTER_BYTES and file.read_bytes().startswith(LFS_POINTER_START)


def open_safetensors(file: Path) -> Readers:
    def read(name: str) -> Any:
        # Closed after each tensor, so that the pages it mapped are given back.
        with safe_open(file, framework="numpy") as tensors:
            return tensors.get_tensor(name)

    try:
        with safe_open(file, framework="numpy") as tensors:
            return {name: partial(read, name) for name in tensors.offset_keys()}
    except SafetensorError as error:
        raise InvalidInput(f"{file.name} is damaged: {error}") from None
