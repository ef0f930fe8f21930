"""A model on one GPU. All memory is taken and all kernels are compiled at the start, so a step cannot run out."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.driver import Gpu
from nmtserve.engine.stepping.cuda.graphs import Graphs
from nmtserve.engine.stepping.cuda.launch import Buffer
from nmtserve.engine.stepping.cuda.memory import RowCounts, count_rows, device_arrays, plan_batches
from nmtserve.engine.stepping.cuda.passes import Pass
from nmtserve.engine.stepping.cuda.steps import Handles, run_steps
from nmtserve.engine.stepping.cuda.tiles import BUCKETS
from nmtserve.engine.stepping.cuda.weights import DeviceWeights
from nmtserve.engine.stepping.exchange import ROW, Exchange, allocate_exchange
from nmtserve.engine.stepping.jit import entry_point
from nmtserve.engine.stepping.model.description import Model
from nmtserve.engine.stepping.model.variables import Unsupported
from nmtserve.engine.stepping.network import Capacity
from nmtserve.engine.stepping.search.records import State

OLDEST_CAPABILITY = 80  # before it, the compiler uses no tensor cores


class CudaNetwork:
    compute_type = "float16"
    screened_pairs: frozenset[tuple[str, str]] = frozenset()

    def __init__(self, model: Model, gpu: Gpu, graphs: Graphs | None = None) -> None:
        self.model = model
        self._gpu = gpu
        self._graphs = graphs or Graphs(gpu)
        self._weights = DeviceWeights(gpu, model)

    def capacities(self, replicas: int) -> list[Capacity]:
        if self._gpu.capability < OLDEST_CAPABILITY:
            raise Unsupported(f"the GPU is older than Ampere (compute capability {self._gpu.capability / 10})")
        return plan_batches(self.model, replicas, self._gpu.free_memory())

    def stepper(self, capacity: Capacity, state: State) -> Callable[[], None]:
        gpu = self._gpu
        rows = count_rows(capacity, self.model.longest)
        exchange = allocate_exchange(gpu.pinned_zeros, *rows, self.model.longest)
        buffers = self._allocate(capacity, exchange)
        # Small requests go first on the GPU, and their thread spins where the others' sleep.
        is_urgent = capacity.small.hypotheses > 0
        stream = gpu.stream(is_urgent)
        filler = np.zeros(1, ROW)
        filler["cell"] = capacity.cells
        handles = Handles(
            stream=stream,
            event=gpu.event(sleeps=not is_urgent),
            graphs=self._record_graphs(buffers, capacity.cells + 1, rows, stream),
            sources=buffers["sources"].address,
            targets=buffers["targets"].address,
            lists=buffers["lists"].address,
            filler=filler,
        )
        arguments = gpu.step_calls, handles, state, exchange
        run = entry_point(run_steps, *arguments, nogil=True)

        def step() -> None:
            gpu.enter()
            gpu.check(run(*arguments))

        return step

    def close(self) -> None:
        self._gpu.close()

    def _allocate(self, capacity: Capacity, exchange: Exchange) -> dict[str, Buffer]:
        buffers = {
            "rankings": Buffer(exchange.rankings.ctypes.data, np.dtype(np.int32)),
            "attention": Buffer(exchange.attention.ctypes.data, np.dtype(np.float16)),
        }
        for name, array in device_arrays(self.model, capacity).items():
            dtype: np.dtype[Any] = np.dtype(array.dtype)
            buffers[name] = Buffer(self._gpu.allocate(array.length * dtype.itemsize), dtype)
        return buffers

    def _record_graphs(self, buffers: dict[str, Buffer], cells: int, rows: RowCounts, stream: int) -> NDArray[np.int64]:
        graphs = np.zeros((len(rows), len(BUCKETS)), np.int64)
        is_needed = np.array(BUCKETS) <= np.array(rows)[:, None]
        passes = [
            list(launches(Pass(self.model, self._weights, buffers, cells, bucket)))
            for launches, most_rows in zip((Pass.encode, Pass.decode, Pass.rank), rows, strict=True)
            for bucket in BUCKETS
            if bucket <= most_rows
        ]
        graphs[is_needed] = self._graphs.record(passes, stream)
        return graphs
