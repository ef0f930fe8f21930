"""A call of a kernel as plain data, from which come both the code to compile and the graph to run."""

from typing import Any, NamedTuple

import numpy as np

POINTER_TYPES = {"float16": "*fp16", "float32": "*fp32", "int32": "*i32"}


class Buffer(NamedTuple):
    """Memory that kernels reach. Its address is a multiple of 16."""

    address: int
    dtype: np.dtype[Any]

    def offset_by(self, elements: int) -> "Buffer":
        return Buffer(self.address + elements * self.dtype.itemsize, self.dtype)


class Variant(NamedTuple):
    """All that a kernel is compiled for."""

    kernel: str  # module.function, under `kernels`
    pointers: tuple[tuple[str, str], ...]  # each one's name and type
    constants: tuple[tuple[str, Any], ...]
    warps: int
    stages: int


class Launch(NamedTuple):
    """One call of a kernel, over a grid of programs."""

    kernel: str
    grid: tuple[int, int]
    arguments: dict[str, Any]  # by name: buffers, and constants
    warps: int
    stages: int = 1  # of loads that run ahead of the arithmetic

    def variant(self, overlaps: bool) -> Variant:
        """Return what to compile. With `overlaps`, the kernel may start before the one ahead of it has ended."""
        pointers = []
        constants: list[tuple[str, Any]] = [("OVERLAPS", overlaps)]
        for name, value in self.arguments.items():
            if isinstance(value, Buffer):
                pointers.append((name, POINTER_TYPES[value.dtype.type.__name__]))
            else:
                constants.append((name, value))
        return Variant(self.kernel, tuple(pointers), tuple(constants), self.warps, self.stages)
