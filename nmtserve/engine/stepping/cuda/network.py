"""The CUDA network, which sets up each batch's memory, stream and graphs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.driver import Gpu
from nmtserve.engine.stepping.cuda.graphs import Graphs
from nmtserve.engine.stepping.cuda.launch import Buffer
from nmtserve.engine.stepping.cuda.memory import device_arrays, kv_layer_length, max_padded_rows, plan_batches
from nmtserve.engine.stepping.cuda.passes import PassBuilder
from nmtserve.engine.stepping.cuda.steps import BatchHandles, run_steps
from nmtserve.engine.stepping.cuda.tiles import BUCKETS
from nmtserve.engine.stepping.cuda.weights import DeviceWeights
from nmtserve.engine.stepping.exchange import ROW, Exchange, allocate_exchange
from nmtserve.engine.stepping.jit import entry_point
from nmtserve.engine.stepping.model.description import ModelDescription
from nmtserve.engine.stepping.model.variables import UnsupportedModel
from nmtserve.engine.stepping.network import Capacity
from nmtserve.engine.stepping.search.state import SearchState

OLDEST_CAPABILITY = 80  # before it, the compiler uses no tensor cores
PASSES = PassBuilder.encoder, PassBuilder.decoder, PassBuilder.output_layer  # in the order of `RowCounts`


class CudaNetwork:
    """A `Network` on one GPU. It takes all memory and compiles all kernels at the start, so a step cannot run out."""

    compute_type = "float16"
    screened_pairs: frozenset[tuple[str, str]] = frozenset()

    def __init__(self, model: ModelDescription, gpu: Gpu, graphs: Graphs | None = None) -> None:
        self.model = model
        self._gpu = gpu
        self._graphs = graphs or Graphs(gpu)
        self._weights = DeviceWeights(gpu, model)

    def capacities(self, replicas: int) -> list[Capacity]:
        if self._gpu.capability < OLDEST_CAPABILITY:
            raise UnsupportedModel(f"the GPU is older than Ampere (compute capability {self._gpu.capability / 10})")
        return plan_batches(self.model, replicas, self._gpu.free_memory())

    def build_step_loop(self, capacity: Capacity, state: SearchState) -> Callable[[], None]:
        gpu = self._gpu
        max_positions = self.model.max_positions
        exchange = allocate_exchange(gpu.pinned_zeros, max_padded_rows(capacity, max_positions), max_positions)
        buffers = self._allocate_buffers(capacity, exchange)
        padding_row = np.zeros(1, ROW)
        padding_row["kv_slot"] = capacity.kv_slots  # the one after those that the search knows

        # Small requests go first on the GPU, and their thread spins where the others' sleep.
        is_urgent = capacity.small.hypotheses > 0
        stream = gpu.stream(is_urgent)
        handles = BatchHandles(
            stream=stream,
            event=gpu.event(sleeps=not is_urgent),
            graphs=self._record_graphs(capacity, buffers, stream),
            encoder_rows=buffers["encoder_rows"].address,
            decoder_rows=buffers["decoder_rows"].address,
            lists=buffers["lists"].address,
            padding_row=padding_row,
        )
        arguments = gpu.step_calls, handles, state, exchange
        compiled_steps = entry_point(run_steps, *arguments, nogil=True)

        def step_loop() -> None:
            gpu.enter()
            status = compiled_steps(*arguments)
            gpu.check(status)

        return step_loop

    def close(self) -> None:
        self._gpu.close()

    def _allocate_buffers(self, capacity: Capacity, exchange: Exchange) -> dict[str, Buffer]:
        """Return all that a batch's kernels reach: its arrays on the GPU, and its outputs in pinned host memory."""
        buffers = {
            "rankings": Buffer(exchange.rankings.ctypes.data, np.dtype(np.int32)),
            "attention": Buffer(exchange.attention.ctypes.data, np.dtype(np.float16)),
        }
        for name, array in device_arrays(self.model, capacity).items():
            buffers[name] = Buffer(self._gpu.allocate(array.nbytes), np.dtype(array.dtype))
        return buffers

    def _record_graphs(self, capacity: Capacity, buffers: dict[str, Buffer], stream: int) -> NDArray[np.int64]:
        """Return a table of graphs by pass and bucket, with 0 for the buckets that the batch is too small for."""
        max_rows = max_padded_rows(capacity, self.model.max_positions)
        layer_length = kv_layer_length(self.model, capacity)
        launches = {}
        for pass_index, list_launches in enumerate(PASSES):
            for bucket_index, bucket in enumerate(BUCKETS):
                if bucket <= max_rows[pass_index]:
                    builder = PassBuilder(self.model, self._weights, buffers, layer_length, row_count=bucket)
                    launches[pass_index, bucket_index] = list(list_launches(builder))

        table = np.zeros((len(PASSES), len(BUCKETS)), np.int64)
        graphs = self._graphs.record(list(launches.values()), stream)
        for indices, graph in zip(launches, graphs, strict=True):
            table[indices] = graph
        return table
