"""Reads what `torch.save` wrote, in either of its formats, without PyTorch.

The pickle may name only what describes a tensor, and each such name stands for a function of ours. No code of its runs.
"""

import io
import math
import pickle
import struct
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from nmtserve.contract.errors import InvalidInput

OLD_FORMAT = 0x1950A86A20F9469CFC6C
ELEMENTS: dict[str, Any] = {
    "DoubleStorage": np.float64,
    "FloatStorage": np.float32,
    "HalfStorage": np.float16,
    "BFloat16Storage": ml_dtypes.bfloat16,
    "LongStorage": np.int64,
    "IntStorage": np.int32,
    "ShortStorage": np.int16,
    "CharStorage": np.int8,
    "ByteStorage": np.uint8,
    "BoolStorage": np.bool_,
}
ZIP_HEADER = struct.Struct("<26xHH")  # up to the lengths of a member's name and extra field, which its data follows
COUNT = struct.Struct("<q")


class Storage(NamedTuple):
    key: str
    kind: str
    start: int  # where it is a view of another

    @property
    def element(self) -> np.dtype[Any]:
        element: np.dtype[Any] = np.dtype(ELEMENTS[self.kind])
        return element


class StoredTensor(NamedTuple):
    """A tensor. Tied ones share their storage."""

    storage: Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


Places = dict[str, tuple[int, int]]  # each storage's first byte in the file, and its size


class Unpickler(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], file: Path) -> None:
        super().__init__(stream, encoding="utf-8")
        self._file = file
        self.storages: dict[str, Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        # Each function is made afresh, as a pickle can set attributes on what it is given.
        if module in ("torch", "torch.cuda") and name in ELEMENTS:
            return name
        if module == "torch._utils" and name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
            return lambda storage, offset, shape, strides, *_: StoredTensor(storage, offset, shape, strides)
        if module == "torch._utils" and name in ("_rebuild_parameter", "_rebuild_parameter_with_state"):
            return lambda tensor, *_: tensor
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        named = f"{module}.{name}"[:100]
        raise InvalidInput(f"{self._file.name} holds code besides tensors, which is never run: {named!r}.")

    def persistent_load(self, description: Any) -> Storage:
        _, kind, key, _device, _size, *view = description
        self.storages[key] = storage = Storage(key, kind, view[0][1] if view and view[0] else 0)
        return storage


def open_pickle(file: Path) -> dict[str, Callable[[], NDArray[Any]]]:
    try:
        with file.open("rb") as stream:
            is_zip = stream.read(4) == b"PK\3\4"
            stream.seek(0)
            tensors, places = (read_zip if is_zip else read_old_format)(stream, file)
        for name, view in tensors.items():
            if not isinstance(view, StoredTensor):
                raise InvalidInput(f"{file.name} holds {str(name)[:100]!r}, which is not a tensor.")
            check_bounds(view, places[view.storage.key][1])
    except InvalidInput:
        raise
    except Exception:  # unpickling fails in too many ways to list
        raise InvalidInput(f"{file.name} is damaged, or was not written by PyTorch.") from None
    return {name: partial(read, file, view, places[view.storage.key][0]) for name, view in tensors.items()}


def read_zip(stream: IO[bytes], file: Path) -> tuple[Any, Places]:
    places = {}
    with zipfile.ZipFile(stream) as archive:
        members = {member.filename.partition("/")[2]: member for member in archive.infolist()}
        if any(member.compress_type != zipfile.ZIP_STORED for member in members.values()):
            raise InvalidInput(f"{file.name} has been compressed again. Use the file as PyTorch wrote it.")
        if "byteorder" in members and archive.read(members["byteorder"]) != b"little":
            raise InvalidInput(f"{file.name} was written on a big-endian machine.")
        tensors = Unpickler(io.BytesIO(archive.read(members["data.pkl"])), file).load()
    for name, member in members.items():
        stream.seek(member.header_offset)
        start = member.header_offset + ZIP_HEADER.size + sum(ZIP_HEADER.unpack(stream.read(ZIP_HEADER.size)))
        places[name.removeprefix("data/")] = start, member.file_size
    return tensors, places


def read_old_format(stream: IO[bytes], file: Path) -> tuple[Any, Places]:
    """Five pickles, and then each storage's count and elements."""
    magic, _version, system = (Unpickler(stream, file).load() for _ in range(3))
    if magic != OLD_FORMAT or not system["little_endian"]:
        raise ValueError
    tensors, places = (unpickler := Unpickler(stream, file)).load(), {}
    for key in Unpickler(stream, file).load():
        size = COUNT.unpack(stream.read(COUNT.size))[0] * unpickler.storages[key].element.itemsize
        places[key] = stream.tell(), size
        if size < 0 or stream.seek(size, io.SEEK_CUR) > file.stat().st_size:
            raise ValueError
    return tensors, places


def extent(view: StoredTensor) -> int:
    """How many elements there are from its first to its last."""
    steps = zip(view.shape, view.strides, strict=True)
    return 1 + sum((size - 1) * stride for size, stride in steps) if all(view.shape) else 0


def check_bounds(view: StoredTensor, size: int) -> None:
    """NumPy trusts the strides that it is given."""
    numbers, room = (view.storage.start, view.offset, *view.shape, *view.strides), size // view.storage.element.itemsize
    if not all(type(number) is int and number >= 0 for number in numbers):
        raise ValueError
    if view.storage.start + view.offset + extent(view) > room or math.prod(view.shape) > room:
        raise ValueError


def read(file: Path, view: StoredTensor, place: int) -> NDArray[Any]:
    element = view.storage.element
    first, size = place + (view.storage.start + view.offset) * element.itemsize, extent(view) * element.itemsize
    data = np.fromfile(file, np.uint8, size, offset=first)
    if len(data) < size:
        raise InvalidInput(f"{file.name} is cut short.")
    return np.ndarray(view.shape, element, data.data, strides=[stride * element.itemsize for stride in view.strides])
