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
TYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16)  # by their number in the file

UINT8 = struct.Struct("<B")
UINT16 = struct.Struct("<H")
UINT32 = struct.Struct("<I")


class Variable(NamedTuple):
    """Where one array lies in the file."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int  # of its data; tied weights share it


class ModelFile:
    """The index of a model.bin. A file of an unknown version has no architecture and no variables."""

    def __init__(self, weights: Path) -> None:
        self.path = weights / MODEL_FILE
        self.architecture = ""
        self.revision = 0
        self.variables: dict[str, Variable] = {}
        with self.path.open("rb") as file:
            try:
                self.version = read_number(file, UINT32)
                if self.version in VERSIONS:
                    self._read_index(file)
            except (struct.error, ValueError, LookupError):
                raise InvalidInput(f"{MODEL_FILE} is cut short, or is not a CTranslate2 model.") from None

    def read(self, name: str) -> NDArray[Any]:
        """Return a variable as a read-only array that is mapped from the file."""
        shape, dtype, offset = self.variables[name]
        mapped = np.memmap(self.path, dtype, mode="r", offset=offset, shape=math.prod(shape))
        return np.asarray(mapped).reshape(shape)

    def _read_index(self, file: BinaryIO) -> None:
        self.architecture = read_name(file)
        self.revision = read_number(file, UINT32)

        variable_count = read_number(file, UINT32)
        for _ in range(variable_count):
            name = read_name(file)
            self.variables[name] = read_variable(file)

        alias_count = read_number(file, UINT32)
        for _ in range(alias_count):
            alias = read_name(file)
            name = read_name(file)
            self.variables[alias] = self.variables[name]
            if f"{name}_scale" in self.variables:  # quantized weights share their scales too
                self.variables.setdefault(f"{alias}_scale", self.variables[f"{name}_scale"])


def read_variable(file: BinaryIO) -> Variable:
    """Read a variable's header, and skip its data."""
    rank = read_number(file, UINT8)
    shape = tuple(read_number(file, UINT32) for _ in range(rank))
    dtype = np.dtype(TYPES[read_number(file, UINT8)])
    size = read_number(file, UINT32)
    if size != math.prod(shape) * dtype.itemsize:
        raise ValueError("the variable's size does not match its shape")
    offset = file.tell()
    file.seek(size, os.SEEK_CUR)
    return Variable(shape, dtype, offset)


def read_number(file: BinaryIO, layout: struct.Struct) -> int:
    number: int = layout.unpack(file.read(layout.size))[0]
    return number


def read_name(file: BinaryIO) -> str:
    """Read a string that follows its length, and drop its closing NUL."""
    length = read_number(file, UINT16)
    return file.read(length)[:-1].decode()
