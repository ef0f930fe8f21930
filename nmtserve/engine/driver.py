"""The only calls to NVIDIA's driver. It numbers GPUs as CTranslate2 and Triton do."""

import ctypes
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nmtserve.contract.errors import Unavailable

# From cuda.h.
CAPABILITY_MAJOR = 75
CAPABILITY_MINOR = 76
MAX_DYNAMIC_SHARED_SIZE = 8
HOST_MEMORY_MAPPED = 2
STREAM_NON_BLOCKING = 1
EVENT_BLOCKING_SYNC = 1
EVENT_DISABLE_TIMING = 2
CAPTURE_THREAD_LOCAL = 1
PROGRAMMATIC_STREAM_SERIALIZATION = 6

HIGHEST_PRIORITY = -100  # the driver clamps it
WARP = 32  # threads


class CudaError(Unavailable):
    """A call to the driver failed. After such a failure in a step, the process cannot use the GPU again."""


class StepCalls(NamedTuple):
    """The functions that compiled code calls. Each takes handles, addresses and sizes, and returns a status."""

    copy: Any  # (to the device, from the host, bytes, stream)
    launch: Any  # (graph, stream)
    record: Any  # (event, stream)
    wait: Any  # (event)


STEP_SIGNATURES = StepCalls(
    copy=ctypes.CFUNCTYPE(c_int, c_uint64, c_uint64, c_uint64, c_uint64),
    launch=ctypes.CFUNCTYPE(c_int, c_uint64, c_uint64),
    record=ctypes.CFUNCTYPE(c_int, c_uint64, c_uint64),
    wait=ctypes.CFUNCTYPE(c_int, c_uint64),
)


class KernelCall(NamedTuple):
    """One launch of a kernel, with its arguments."""

    function: int
    grid: tuple[int, int]
    warps: int
    shared_bytes: int
    addresses: list[int]  # its arguments
    overlaps: bool  # it may start before the kernel ahead of it has ended, and waits for that itself


class LaunchAttribute(ctypes.Structure):
    """The driver's CUlaunchAttribute."""

    _fields_ = (("name", c_uint64), ("value", c_int * 16))


class LaunchConfig(ctypes.Structure):
    """The driver's CUlaunchConfig."""

    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared_bytes", c_uint),
        ("stream", c_uint64),
        ("attributes", POINTER(LaunchAttribute)),
        ("attribute_count", c_uint),
    )


class Gpu:
    """One card. A thread calls `enter` before anything else, and `close` frees all that was made here."""

    def __init__(self, number: int) -> None:
        self._library = ctypes.CDLL("libcuda.so.1")
        self._cleanup = ExitStack()
        self._call("cuInit", 0)

        device = self._query(c_int, "cuDeviceGet", number)
        major = self._query(c_int, "cuDeviceGetAttribute", CAPABILITY_MAJOR, device)
        minor = self._query(c_int, "cuDeviceGetAttribute", CAPABILITY_MINOR, device)
        self.capability: int = 10 * major + minor  # 90 for compute capability 9.0

        self._context = self._query(c_uint64, "cuDevicePrimaryCtxRetain", device)
        self._cleanup.callback(self._library.cuDevicePrimaryCtxRelease_v2, device)
        self.enter()

        self.step_calls = StepCalls(
            copy=STEP_SIGNATURES.copy(("cuMemcpyHtoDAsync_v2", self._library)),
            launch=STEP_SIGNATURES.launch(("cuGraphLaunch", self._library)),
            record=STEP_SIGNATURES.record(("cuEventRecord", self._library)),
            wait=STEP_SIGNATURES.wait(("cuEventSynchronize", self._library)),
        )

    def enter(self) -> None:
        """Make this card's context the calling thread's."""
        # PYFUNCTYPE keeps the GIL, as this is called between steps and returns at once.
        signature = ctypes.PYFUNCTYPE(c_int, c_uint64)
        set_current_context = signature(("cuCtxSetCurrent", self._library))
        self.check(set_current_context(self._context))

    def close(self) -> None:
        """Free everything. Errors are ignored, as a GPU that has failed frees nothing until the process ends."""
        self._library.cuCtxSetCurrent(c_uint64(self._context))
        self._cleanup.close()

    def check(self, status: int) -> None:
        """Raise a CudaError unless the status of a call to the driver is success."""
        if status:
            name = c_char_p()
            self._library.cuGetErrorName(status, byref(name))
            raise CudaError(f"The GPU has failed with {name.value.decode() if name.value else status}.")

    def free_memory(self) -> int:
        """Return how many bytes of the card's memory are free."""
        total = c_size_t()
        free: int = self._query(c_size_t, "cuMemGetInfo_v2", byref(total))
        return free

    def allocate(self, size: int) -> int:
        """Return the address of `size` new bytes on the card."""
        return self._create("cuMemAlloc_v2", "cuMemFree_v2", c_size_t(size))

    def write(self, address: int, array: NDArray[Any]) -> None:
        """Copy the array to an address on the card, and wait until it is there."""
        array = np.ascontiguousarray(array)
        self._call("cuMemcpyHtoD_v2", c_uint64(address), c_void_p(array.ctypes.data), c_size_t(array.nbytes))
        self._call("cuStreamSynchronize", None)  # the copy may return before the bytes have arrived

    def pinned_zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Return an array in the host's memory that kernels reach at the same address."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        address = self._create("cuMemHostAlloc", "cuMemFreeHost", c_size_t(size), HOST_MEMORY_MAPPED)
        ctypes.memset(address, 0, size)
        buffer = (ctypes.c_char * size).from_address(address)
        return np.ndarray(shape, dtype, memoryview(buffer))

    def stream(self, is_urgent: bool) -> int:
        """Create a stream, and return its handle. An urgent one's kernels go first."""
        priority = HIGHEST_PRIORITY if is_urgent else 0
        return self._create("cuStreamCreateWithPriority", "cuStreamDestroy_v2", STREAM_NON_BLOCKING, priority)

    def event(self, sleeps: bool) -> int:
        """Create an event. A thread that waits for it either sleeps, or spins and notices sooner."""
        flags = EVENT_DISABLE_TIMING | (EVENT_BLOCKING_SYNC if sleeps else 0)
        return self._create("cuEventCreate", "cuEventDestroy_v2", flags)

    def function(self, binary: bytes, name: str, shared_bytes: int) -> int:
        """Load a compiled module, and return the handle of its kernel of that name."""
        module = self._create("cuModuleLoadData", "cuModuleUnload", binary)
        function: int = self._query(c_uint64, "cuModuleGetFunction", c_uint64(module), name.encode())
        self._call("cuFuncSetAttribute", c_uint64(function), MAX_DYNAMIC_SHARED_SIZE, shared_bytes)
        return function

    def graph(self, calls: Sequence[KernelCall], stream: int) -> int:
        """Record the calls as a graph, so that one launch makes them all, and return its handle."""
        with self._capture(stream) as recorded:
            for call in calls:
                self._launch(call, stream)
        try:
            return self._create("cuGraphInstantiateWithFlags", "cuGraphExecDestroy", recorded, c_uint64(0))
        finally:
            self._library.cuGraphDestroy(recorded)

    @contextmanager
    def _capture(self, stream: int) -> Iterator[c_uint64]:
        """Yield a handle that, after the block, is the graph of what was launched on the stream within it."""
        recorded = c_uint64()
        self._call("cuStreamBeginCapture_v2", c_uint64(stream), CAPTURE_THREAD_LOCAL)
        try:
            yield recorded
        finally:
            status = self._library.cuStreamEndCapture(c_uint64(stream), byref(recorded))
        self.check(status)

    def _launch(self, call: KernelCall, stream: int) -> None:
        may_overlap = LaunchAttribute(name=PROGRAMMATIC_STREAM_SERIALIZATION, value=(1,))
        config = LaunchConfig(
            grid=(*call.grid, 1),
            block=(WARP * call.warps, 1, 1),
            shared_bytes=call.shared_bytes,
            stream=stream,
            attributes=ctypes.pointer(may_overlap),
            attribute_count=1 if call.overlaps else 0,
        )
        # The driver takes an array of pointers to the arguments.
        values = [c_uint64(address) for address in call.addresses]
        arguments = (c_void_p * len(values))(*map(ctypes.addressof, values))
        self._call("cuLaunchKernelEx", byref(config), c_uint64(call.function), arguments, None)

    def _call(self, name: str, *arguments: Any) -> None:
        self.check(getattr(self._library, name)(*arguments))

    def _query(self, result_type: Any, name: str, *arguments: Any) -> Any:
        """Call a function whose first parameter receives its result."""
        result = result_type()
        self._call(name, byref(result), *arguments)
        return result.value

    def _create(self, create: str, destroy: str, *arguments: Any) -> int:
        """Create a resource and return its handle. `close` destroys it."""
        handle: int = self._query(c_uint64, create, *arguments)
        self._cleanup.callback(getattr(self._library, destroy), c_uint64(handle))
        return handle
