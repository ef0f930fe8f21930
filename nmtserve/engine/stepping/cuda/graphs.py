"""Turns lists of launches into CUDA graphs, each of which the host starts with one call."""

from collections.abc import Sequence

from nmtserve.engine.driver import Gpu, KernelCall
from nmtserve.engine.stepping.cuda.binaries import Binary, binaries_for
from nmtserve.engine.stepping.cuda.launch import Launch, Variant

OVERLAPPING_CAPABILITY = 90  # from here on, a kernel can get ready while the one ahead of it runs
SCRATCH_POINTERS = [0, 0]  # the compiler adds these parameters to every kernel


class Graphs:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._overlaps = gpu.capability >= OVERLAPPING_CAPABILITY
        self._functions: dict[Variant, tuple[int, Binary]] = {}

    def record(self, passes: Sequence[Sequence[Launch]], stream: int) -> list[int]:
        """Return a graph for each pass. Their kernels are compiled together, as starting the compiler takes long."""
        variants = [[launch.variant(self._overlaps) for launch in launches] for launches in passes]
        missing = {variant for some in variants for variant in some} - self._functions.keys()
        for variant, binary in binaries_for(missing, self._gpu.capability).items():
            self._functions[variant] = self._gpu.function(binary.code, binary.function, binary.shared_bytes), binary
        return [
            self._gpu.graph(list(map(self._call, launches, their_variants)), stream)
            for launches, their_variants in zip(passes, variants, strict=True)
        ]

    def _call(self, launch: Launch, variant: Variant) -> KernelCall:
        function, binary = self._functions[variant]
        addresses = [launch.arguments[name].address for name in binary.parameters] + SCRATCH_POINTERS
        return KernelCall(function, launch.grid, launch.warps, binary.shared_bytes, addresses, self._overlaps)
