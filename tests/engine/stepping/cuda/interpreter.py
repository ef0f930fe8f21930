"""Runs the real kernels without a GPU, in Triton's interpreter. The host's memory stands in for the card's."""

import ctypes
import mmap

import numpy as np

from nmtserve.engine.driver import STEP_SIGNATURES, CudaError, StepCalls
from nmtserve.engine.stepping.arrays import aligned_zeros
from nmtserve.engine.stepping.cuda.launch import Buffer

NOT_A_NUMBER = 0xFF  # in every byte of a float
POISONED_BYTES = 4 << 20


class Interpreter:
    """Stands in for both `Gpu` and `Graphs`."""

    def __init__(self, capability=90, free_bytes=80 << 30):
        self.capability = capability
        self.free_bytes = free_bytes
        self.passes = []
        self._allocations = []
        self._error = None
        self.step_calls = StepCalls(
            copy=STEP_SIGNATURES.copy(self._copy),
            launch=STEP_SIGNATURES.launch(self._launch),
            record=STEP_SIGNATURES.record(lambda event, stream: 0),
            wait=STEP_SIGNATURES.wait(lambda event: 0),
        )

    def enter(self):
        pass

    def close(self):
        self._allocations.clear()

    def check(self, status):
        if status:
            raise CudaError("A kernel has failed.") from self._error

    def free_memory(self):
        return self.free_bytes

    def allocate(self, size):
        """Return memory whose start is poisoned, so that reading what nothing has written shows."""
        self.free_bytes -= size
        memory = np.frombuffer(mmap.mmap(-1, size), np.uint8)
        self._allocations.append(memory)
        memory[:POISONED_BYTES] = NOT_A_NUMBER
        return memory.ctypes.data

    def write(self, address, array):
        ctypes.memmove(address, array.tobytes(), array.nbytes)

    def pinned_zeros(self, shape, dtype):
        return aligned_zeros(shape, dtype)

    def stream(self, is_urgent):
        return 0

    def event(self, sleeps):
        return 0

    def record(self, passes, stream):
        self.passes += passes
        return range(len(self.passes) - len(passes), len(self.passes))

    def _copy(self, to, origin, size, stream):
        ctypes.memmove(to, origin, size)
        return 0

    def _launch(self, graph, stream):
        from nmtserve.engine.stepping.cuda.compiler import find_kernel

        try:
            with np.errstate(all="ignore"):  # rows that only fill a tile hold anything
                for launch in self.passes[graph]:
                    arguments = {name: as_argument(value) for name, value in launch.arguments.items()}
                    find_kernel(launch.kernel)[launch.grid](**arguments, OVERLAPS=False)
        except Exception as error:  # it cannot pass through compiled code
            self._error = error
            return 1
        return 0


def as_argument(value):
    """Return a buffer as a tensor. The interpreter follows raw addresses, so one element is enough."""
    import torch

    if not isinstance(value, Buffer):
        return value
    first_element = (ctypes.c_char * value.dtype.itemsize).from_address(value.address)
    return torch.from_numpy(np.frombuffer(first_element, value.dtype))
