"""Reads model.bin, in which CTranslate2 stores a model's weights and settings as named arrays."""

import math
import os
import struct
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from nmtserve.contract.errors import InvalidInput

MODEL_FILE = "model.bin"
SCREEN_FILE = "screen.npz"  # ours, beside it; see stepping/model/screen.py
VERSIONS = range(4, 7)  # earlier ones have another layout, and later ones may
TYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16)


class Variable(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int  # of its data; tied weights share it


class ModelFile:
    """A file of another version has no architecture and no variables."""

    def __init__(self, weights: Path) -> None:
        self.path = weights / MODEL_FILE
        self.architecture, self.revision = "", 0
        self.variables: dict[str, Variable] = {}
        with self.path.open("rb") as file:
            try:
                self.version = read_number(file, "I")
                if self.version in VERSIONS:
                    self._read_index(file)
            except (struct.error, ValueError, LookupError):
                raise InvalidInput(f"{MODEL_FILE} is cut short, or is not a CTranslate2 model.") from None

    def read(self, name: str) -> NDArray[Any]:
        shape, dtype, offset = self.variables[name]
        return np.asarray(np.memmap(self.path, dtype, "r", offset, math.prod(shape))).reshape(shape)

    def _read_index(self, file: BinaryIO) -> None:
        self.architecture, self.revision = read_name(file), read_number(file, "I")
        for _ in range(read_number(file, "I")):
            name = read_name(file)
            shape = tuple(read_number(file, "I") for _ in range(read_number(file, "B")))
            dtype, size = np.dtype(TYPES[read_number(file, "B")]), read_number(file, "I")
            if size != math.prod(shape) * dtype.itemsize:
                raise ValueError(name)
            self.variables[name] = Variable(shape, dtype, file.tell())
            file.seek(size, os.SEEK_CUR)
        for _ in range(read_number(file, "I")):
            alias, name = read_name(file), read_name(file)
            self.variables[alias] = self.variables[name]
            if f"{name}_scale" in self.variables:
                self.variables.setdefault(f"{alias}_scale", self.variables[f"{name}_scale"])


def read_number(file: BinaryIO, code: str) -> int:
    number: int = struct.unpack(f"<{code}", file.read(struct.calcsize(code)))[0]
    return number


def read_name(file: BinaryIO) -> str:
    return file.read(read_number(file, "H"))[:-1].decode()
