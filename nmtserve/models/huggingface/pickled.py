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

ZIP_MAGIC = b"PK\3\4"
ZIP_HEADER = struct.Struct("<26xHH")  # up to the lengths of a member's name and extra field, which its data follows
OLD_FORMAT_MAGIC = 0x1950A86A20F9469CFC6C
ELEMENT_COUNT = struct.Struct("<q")  # before each storage, in the old format
LONGEST_NAME = 100  # characters of a name from the file that an error shows
DTYPES: dict[str, Any] = {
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


class Storage(NamedTuple):
    """A flat array in the file, as the pickle refers to it."""

    key: str
    class_name: str  # one of DTYPES
    start: int  # in elements, where it is a view of another

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = np.dtype(DTYPES[self.class_name])
        return dtype


class StoredTensor(NamedTuple):
    """A view of a storage, measured in elements. Tied tensors share their storage."""

    storage: Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def start(self) -> int:
        """The index of its first element in the stored array."""
        return self.storage.start + self.offset

    @property
    def extent(self) -> int:
        """How many elements there are from its first to its last."""
        if not all(self.shape):
            return 0
        return 1 + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))


class StorageLocation(NamedTuple):
    """Where a storage is in the file, in bytes."""

    start: int
    size: int


class TensorUnpickler(pickle.Unpickler):
    """An unpickler that gives a `StoredTensor` for each tensor, and refuses every other class."""

    def __init__(self, stream: IO[bytes], file: Path) -> None:
        super().__init__(stream, encoding="utf-8")
        self._file = file
        self.storages: dict[str, Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        # Each function is made afresh, as a pickle can set attributes on what it is given.
        if module in ("torch", "torch.cuda") and name in DTYPES:
            return name
        if module == "torch._utils" and name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
            return lambda storage, offset, shape, strides, *_: StoredTensor(storage, offset, shape, strides)
        if module == "torch._utils" and name in ("_rebuild_parameter", "_rebuild_parameter_with_state"):
            return lambda tensor, *_: tensor
        if module == "collections" and name == "OrderedDict":
            return OrderedDict
        full_name = f"{module}.{name}"[:LONGEST_NAME]
        raise InvalidInput(f"{self._file.name} holds code besides tensors, which is never run: {full_name!r}.")

    def persistent_load(self, description: Any) -> Storage:
        _, class_name, key, _device, _size, *rest = description
        view = rest[0] if rest else None  # only the old format has one: its key, start and size
        storage = Storage(key, class_name, start=view[1] if view else 0)
        self.storages[key] = storage
        return storage


def open_pickle(file: Path) -> dict[str, Callable[[], NDArray[Any]]]:
    """Check the file, and return for each tensor's name a function that reads it."""
    readers: dict[str, Callable[[], NDArray[Any]]] = {}
    try:
        tensors, locations = read_contents(file)
        for name, tensor in tensors.items():
            if not isinstance(tensor, StoredTensor):
                raise InvalidInput(f"{file.name} holds {str(name)[:LONGEST_NAME]!r}, which is not a tensor.")
            location = locations[tensor.storage.key]
            check_bounds(tensor, location)
            readers[name] = partial(read_tensor, file, tensor, location)
    except InvalidInput:
        raise
    except Exception:  # unpickling fails in too many ways to list
        raise InvalidInput(f"{file.name} is damaged, or was not written by PyTorch.") from None
    return readers


def read_contents(file: Path) -> tuple[Any, dict[str, StorageLocation]]:
    """Return the object that was saved, and the location of each storage by its key."""
    with file.open("rb") as stream:
        is_zip = stream.read(len(ZIP_MAGIC)) == ZIP_MAGIC
        stream.seek(0)
        return read_zip(stream, file) if is_zip else read_old_format(stream, file)


def read_zip(stream: IO[bytes], file: Path) -> tuple[Any, dict[str, StorageLocation]]:
    """Read the format of PyTorch 1.6 and later: one folder in a zip, with data.pkl and a data/KEY for each storage."""
    with zipfile.ZipFile(stream) as archive:
        members = {member.filename.partition("/")[2]: member for member in archive.infolist()}
        if any(member.compress_type != zipfile.ZIP_STORED for member in members.values()):
            raise InvalidInput(f"{file.name} has been compressed again. Use the file as PyTorch wrote it.")
        if "byteorder" in members and archive.read(members["byteorder"]) != b"little":
            raise InvalidInput(f"{file.name} was written on a big-endian machine.")
        tensors = TensorUnpickler(io.BytesIO(archive.read(members["data.pkl"])), file).load()

    locations = {}
    for name, member in members.items():
        stream.seek(member.header_offset)
        name_length, extra_length = ZIP_HEADER.unpack(stream.read(ZIP_HEADER.size))
        start = member.header_offset + ZIP_HEADER.size + name_length + extra_length
        locations[name.removeprefix("data/")] = StorageLocation(start, member.file_size)
    return tensors, locations


def read_old_format(stream: IO[bytes], file: Path) -> tuple[Any, dict[str, StorageLocation]]:
    """Read five pickles, and then find each storage's count and elements."""
    magic, _version, system = (TensorUnpickler(stream, file).load() for _ in range(3))
    if magic != OLD_FORMAT_MAGIC or not system["little_endian"]:
        raise ValueError("not a little-endian file of PyTorch's")
    unpickler = TensorUnpickler(stream, file)
    tensors = unpickler.load()
    storage_keys = TensorUnpickler(stream, file).load()

    locations = {}
    for key in storage_keys:
        [count] = ELEMENT_COUNT.unpack(stream.read(ELEMENT_COUNT.size))
        size = count * unpickler.storages[key].dtype.itemsize
        locations[key] = StorageLocation(stream.tell(), size)
        if size < 0 or stream.seek(size, io.SEEK_CUR) > file.stat().st_size:
            raise ValueError("a storage reaches outside the file")
    return tensors, locations


def check_bounds(tensor: StoredTensor, location: StorageLocation) -> None:
    """Refuse a tensor that reaches outside its storage. NumPy trusts the strides that it is given."""
    numbers = (tensor.storage.start, tensor.offset, *tensor.shape, *tensor.strides)
    if not all(type(number) is int and number >= 0 for number in numbers):
        raise ValueError("a tensor's layout is not in natural numbers")
    capacity = location.size // tensor.storage.dtype.itemsize
    if tensor.start + tensor.extent > capacity or math.prod(tensor.shape) > capacity:
        raise ValueError("a tensor is larger than its storage")


def read_tensor(file: Path, tensor: StoredTensor, location: StorageLocation) -> NDArray[Any]:
    dtype = tensor.storage.dtype
    first_byte = location.start + tensor.start * dtype.itemsize
    byte_count = tensor.extent * dtype.itemsize
    data = np.fromfile(file, np.uint8, byte_count, offset=first_byte)
    if len(data) < byte_count:
        raise InvalidInput(f"{file.name} is cut short.")
    byte_strides = [stride * dtype.itemsize for stride in tensor.strides]
    return np.ndarray(tensor.shape, dtype, data.data, strides=byte_strides)
