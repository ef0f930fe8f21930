"""Turns lists of launches into CUDA graphs, each of which the host starts with one call."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from nmtserve.engine.driver import Gpu, KernelCall
from nmtserve.engine.stepping.cuda.binaries import Binary, binaries_for
from nmtserve.engine.stepping.cuda.launch import Launch, Variant

# From here on, a kernel can get ready while the one ahead of it runs. NVIDIA calls this programmatic dependent launch.
OVERLAPPING_CAPABILITY = 90
SCRATCH_POINTERS = [0, 0]  # the compiler adds these parameters to every kernel


class LoadedKernel(NamedTuple):
    """A binary that the driver has loaded."""

    function: int  # the driver's handle
    binary: Binary


class Graphs:
    """Records one GPU's graphs, and loads each variant of a kernel once for all of them."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._overlaps = gpu.capability >= OVERLAPPING_CAPABILITY
        self._kernels: dict[Variant, LoadedKernel] = {}

    def record(self, passes: Sequence[Sequence[Launch]], stream: int) -> list[int]:
        """Return a graph for each pass. Their kernels are compiled together, as starting the compiler takes long."""
        variants_by_pass = [[launch.variant(self._overlaps) for launch in launches] for launches in passes]
        self._load(set(chain.from_iterable(variants_by_pass)))

        graphs = []
        for launches, variants in zip(passes, variants_by_pass, strict=True):
            calls = [self._kernel_call(launch, variant) for launch, variant in zip(launches, variants, strict=True)]
            graphs.append(self._gpu.graph(calls, stream))
        return graphs

    def _load(self, variants: set[Variant]) -> None:
        missing = variants - self._kernels.keys()
        for variant, binary in binaries_for(missing, self._gpu.capability).items():
            function = self._gpu.function(binary.code, binary.function, binary.shared_bytes)
            self._kernels[variant] = LoadedKernel(function, binary)

    def _kernel_call(self, launch: Launch, variant: Variant) -> KernelCall:
        function, binary = self._kernels[variant]
        addresses = [launch.arguments[name].address for name in binary.parameters] + SCRATCH_POINTERS
        return KernelCall(function, launch.grid, launch.warps, binary.shared_bytes, addresses, self._overlaps)
