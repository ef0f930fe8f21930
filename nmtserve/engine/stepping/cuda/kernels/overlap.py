"""Programmatic dependent launch: a kernel starts, and loads what it can, before the one ahead of it has ended."""

import triton
import triton.language as tl
from triton.language.extra import cuda


@triton.jit
def await_inputs(OVERLAPS: tl.constexpr):
    """Wait for the kernel ahead, and let the next one get ready. Before this, only rows and weights may be read."""
    if OVERLAPS:
        cuda.gdc_wait()
        cuda.gdc_launch_dependents()
