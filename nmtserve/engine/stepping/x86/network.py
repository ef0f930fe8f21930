"""The packed weights, which all threads share, and each thread's memory and loop."""

from collections.abc import Callable
from functools import partial

import numpy as np

from nmtserve.engine.stepping.arrays import aligned_zeros, padded
from nmtserve.engine.stepping.conversion import cells_for_largest_job
from nmtserve.engine.stepping.exchange import Exchange, allocate_exchange
from nmtserve.engine.stepping.jit import entry_point
from nmtserve.engine.stepping.model.description import Model
from nmtserve.engine.stepping.model.screen import read_screen
from nmtserve.engine.stepping.model.variables import Unsupported
from nmtserve.engine.stepping.network import Capacity, Room
from nmtserve.engine.stepping.search.records import State
from nmtserve.engine.stepping.search.step import begin_step, end_step
from nmtserve.engine.stepping.x86.helpers import HelpedBatch, Helpers
from nmtserve.engine.stepping.x86.kernel import AVAILABLE, GROUP, TILE_ROWS
from nmtserve.engine.stepping.x86.packing import pack
from nmtserve.engine.stepping.x86.ranking import SLICE, rank_tokens
from nmtserve.engine.stepping.x86.records import (
    CROSS_ATTENTION,
    DECODER,
    ENCODER,
    PRODUCT,
    Crew,
    Packed,
    Quantized,
    Scratch,
    Screening,
)
from nmtserve.engine.stepping.x86.screening import GROUPS, rank_screened
from nmtserve.engine.stepping.x86.sharing import assist
from nmtserve.engine.stepping.x86.transformer import run_stack
from nmtserve.engine.stepping.x86.vectors import LANES

# Each lane has this much room on each thread.
HYPOTHESES = 64
CELL_BYTES = 96 << 20  # or what the largest single job needs; only the part in use takes memory
JOINING_TOKENS = 128
REPORT_STEPS = 64


def run_steps(model: Packed, scratch: Scratch, state: State, exchange: Exchange) -> None:
    counts = exchange.counts[0]
    while begin_step(state, exchange):
        run_stack(model, model.stacks[ENCODER], exchange.sources[: counts.sources], exchange, scratch)
        run_stack(model, model.stacks[DECODER], exchange.targets[: counts.targets], exchange, scratch)
        rank_screened(model, exchange, scratch)
        rank_tokens(model, exchange, scratch)
        end_step(state, exchange)


class X86Network:
    compute_type = "int8_float32"

    def __init__(self, model: Model, lone_threads: int = 1) -> None:
        """A batch that runs alone gets `lone_threads`."""
        if not AVAILABLE:
            raise Unsupported("the processor lacks AVX2")
        self.model = model
        screen = read_screen(model)
        self.screened_pairs = screen.pairs if screen else frozenset()
        self.packed = pack(model, screen)
        self.newest_scratch: Scratch
        self._lone_threads = lone_threads
        self._helpers = Helpers(lone_threads - 1)
        # A layer of a cell has keys and values, and a float's four bytes for each vector of them.
        self._values_per_layer = 2 * model.heads.padded
        self._bytes_per_layer = self._values_per_layer + padded(4 * self._values_per_layer // LANES)

    def capacities(self, replicas: int) -> list[Capacity]:
        cells = CELL_BYTES // (self.model.layers * self._bytes_per_layer)
        room = Room(HYPOTHESES, max(cells, cells_for_largest_job(self.model.longest)))
        return [Capacity(small=room, bulk=room, joining_tokens=JOINING_TOKENS, report_steps=REPORT_STEPS)] * replicas

    def stepper(self, capacity: Capacity, state: State) -> Callable[[], None]:
        longest = self.model.longest
        sources = capacity.joining_rows(longest)
        targets = sources + capacity.hypotheses
        exchange = allocate_exchange(aligned_zeros, sources, targets, capacity.hypotheses, longest)
        scratch = self.newest_scratch = self._allocate_scratch(targets, capacity)
        run = entry_point(run_steps, self.packed, scratch, state, exchange, nogil=True)
        run_helper = entry_point(assist, self.packed, scratch, 0, 0, nogil=True)
        client = HelpedBatch(state, scratch.crew, partial(run_helper, self.packed, scratch))
        self._helpers.clients.append(client)

        def step() -> None:
            with self._helpers.helping(client):
                run(self.packed, scratch, state, exchange)

        return step

    def attend_with(self, layer: int, heads: int) -> None:
        """Report that layer's attention from now on, as if model.bin said so. 0 heads are all."""
        blocks = self.packed.blocks
        is_chosen = (blocks["kind"] == CROSS_ATTENTION) & (blocks["layer"] == layer)
        blocks["aligning_heads"] = is_chosen * (heads or self.packed.heads)

    def close(self) -> None:
        self._helpers.close()

    def _allocate_scratch(self, rows: int, capacity: Capacity) -> Scratch:
        model, cells = self.model, capacity.cells
        contents = aligned_zeros((model.layers, cells, self._bytes_per_layer), np.int8)
        # Rows are a little wider than needed: a power of two apart, they would compete for places in the cache.
        widest = max(self.packed.blocks["inward"]["outputs"].max(), model.width.padded, SLICE) + LANES
        return Scratch(
            cells=contents,
            cell_scales=contents[:, :, self._values_per_layer :].view(np.float32),
            cell_tokens=np.zeros(cells, np.int32),
            states=aligned_zeros((rows, model.width.padded), np.float32),
            inner=aligned_zeros((rows, widest + 16), np.float32),
            scores=aligned_zeros((model.heads.padded // LANES, padded(model.longest) + LANES + 16), np.float32),
            ranked_rows=np.zeros(capacity.hypotheses, np.int32),
            quantized=allocate_quantized(rows, widest),
            screening=allocate_screening(model, capacity.hypotheses),
            crew=allocate_crew(self._lone_threads),
        )


def allocate_quantized(rows: int, width: int) -> Quantized:
    values = aligned_zeros((rows, width), np.int8)
    nonzero = aligned_zeros((rows + 1, width // GROUP), np.int32)
    nonzero[-1] = range(width // GROUP)
    return Quantized(
        values=values,
        scales=np.zeros(rows, np.float32),
        offsets=np.zeros(rows, np.float32),
        groups=values.view(np.int32),
        nonzero=nonzero,
        nonzero_counts=np.zeros(rows, np.int32),
    )


def allocate_screening(model: Model, hypotheses: int) -> Screening:
    most_candidates = padded(2 * GROUPS + model.longest + 1)
    return Screening(
        survivors=aligned_zeros((hypotheses, 2 * GROUPS + 16), np.float32),
        candidates=np.zeros(most_candidates, np.int32),
        logits=aligned_zeros((most_candidates,), np.float32),
        is_listed=np.zeros(model.tokens.target_count, bool),
    )


def allocate_crew(seats: int) -> Crew:
    return Crew(
        call=aligned_zeros((1,), np.int64),
        states=aligned_zeros((seats, 16), np.int64),
        shares=aligned_zeros((seats,), PRODUCT),
        sums=aligned_zeros((seats, TILE_ROWS, LANES), np.int32),
    )
