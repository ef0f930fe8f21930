"""The arrays that compiled code works on."""

import math
import mmap
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float32]
Halves = NDArray[np.uint16]  # the bits of float16, a type that Numba lacks
Bytes = NDArray[np.int8]
Indices = NDArray[np.int32]
Records = NDArray[np.void]
Record = Any  # an element of `Records`: a view, whose fields compiled code reads and writes as attributes
Allocator = Callable[[tuple[int, ...], DTypeLike], NDArray[Any]]

NONE = -1  # for an index or an offset
IMPOSSIBLE = -1e30  # the logit of a masked token
ALIGNMENT = 64  # both networks pad every width to a multiple of it


def record(**fields: Any) -> np.dtype[np.void]:
    """Return the type of a record whose fields are laid out as in C."""
    return np.dtype([*fields.items()], align=True)


def padded(size: int, multiple: int = ALIGNMENT) -> int:
    """Round a size up to a multiple."""
    return (size + multiple - 1) // multiple * multiple


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Allocate whole pages, so that no vector straddles two cache lines. Pages never written take no memory."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel without huge pages
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, dtype, memory)
