"""The x86 network and its step loop."""

from collections.abc import Callable
from functools import partial

import numpy as np

from nmtserve.engine.stepping.arrays import aligned_zeros
from nmtserve.engine.stepping.conversion import kv_slots_for_largest_job
from nmtserve.engine.stepping.exchange import Exchange, allocate_exchange
from nmtserve.engine.stepping.jit import entry_point
from nmtserve.engine.stepping.model.description import ModelDescription
from nmtserve.engine.stepping.model.screen import read_screen
from nmtserve.engine.stepping.model.variables import UnsupportedModel
from nmtserve.engine.stepping.network import Capacity, LaneBudget
from nmtserve.engine.stepping.search.state import SearchState
from nmtserve.engine.stepping.search.step import begin_step, end_step
from nmtserve.engine.stepping.x86.helper_threads import HelpedBatch, HelperThreads
from nmtserve.engine.stepping.x86.kernel import AVAILABLE
from nmtserve.engine.stepping.x86.packing import pack
from nmtserve.engine.stepping.x86.parallel import run_helper
from nmtserve.engine.stepping.x86.ranking import rank_unscreened
from nmtserve.engine.stepping.x86.records import CROSS_ATTENTION, DECODER, ENCODER, PackedModel, Scratch
from nmtserve.engine.stepping.x86.scratch import allocate_scratch, kv_layer_bytes
from nmtserve.engine.stepping.x86.screening import rank_screened
from nmtserve.engine.stepping.x86.transformer import run_stack

# Each lane has this much room in each batch.
HYPOTHESES = 64
KV_CACHE_BYTES = 96 << 20  # or what the largest single job needs; only the part in use takes memory

PREFILL_TOKENS = 128
REPORT_STEPS = 64


def run_steps(model: PackedModel, scratch: Scratch, state: SearchState, exchange: Exchange) -> None:
    counts = exchange.counts[0]
    while begin_step(state, exchange):
        run_stack(model, model.stacks[ENCODER], exchange.encoder_rows[: counts.encoder_rows], exchange, scratch)
        run_stack(model, model.stacks[DECODER], exchange.decoder_rows[: counts.decoder_rows], exchange, scratch)
        rank_screened(model, exchange, scratch)
        rank_unscreened(model, exchange, scratch)
        end_step(state, exchange)


class X86Network:
    """A `Network` whose batches share one copy of the packed weights, and one set of helper threads."""

    compute_type = "int8_float32"

    def __init__(self, model: ModelDescription, lone_threads: int = 1) -> None:
        """Pack the weights. A batch that runs alone will have `lone_threads`, its own included."""
        if not AVAILABLE:
            raise UnsupportedModel("the processor lacks AVX2")
        self.model = model
        screen = read_screen(model)
        self.screened_pairs = screen.pairs if screen else frozenset()
        self.packed = pack(model, screen)
        self.newest_scratch: Scratch  # for `observing.py`
        self._lone_threads = lone_threads
        self._helpers = HelperThreads(lone_threads - 1)

    def capacities(self, replicas: int) -> list[Capacity]:
        slot_bytes = self.model.kv_layers * kv_layer_bytes(self.model)
        kv_slots = max(KV_CACHE_BYTES // slot_bytes, kv_slots_for_largest_job(self.model.max_positions))
        budget = LaneBudget(HYPOTHESES, kv_slots)
        capacity = Capacity(small=budget, bulk=budget, prefill_tokens=PREFILL_TOKENS, report_steps=REPORT_STEPS)
        return [capacity] * replicas

    def build_step_loop(self, capacity: Capacity, state: SearchState) -> Callable[[], None]:
        max_positions = self.model.max_positions
        exchange = allocate_exchange(aligned_zeros, capacity.max_rows(max_positions), max_positions)
        scratch = allocate_scratch(self.model, self.packed, capacity, self._lone_threads)
        self.newest_scratch = scratch

        compiled_steps = entry_point(run_steps, self.packed, scratch, state, exchange, nogil=True)
        compiled_helper = entry_point(run_helper, self.packed, scratch, 0, 0, nogil=True)
        batch = HelpedBatch(state, scratch.team, partial(compiled_helper, self.packed, scratch))
        self._helpers.batches.append(batch)

        def step_loop() -> None:
            with self._helpers.helping(batch):
                compiled_steps(self.packed, scratch, state, exchange)

        return step_loop

    def set_alignment(self, layer: int, heads: int) -> None:
        """Report that layer's attention from now on, as if model.bin said so. 0 heads are all."""
        blocks = self.packed.blocks
        is_chosen = (blocks["kind"] == CROSS_ATTENTION) & (blocks["kv_layer"] == layer)
        blocks["alignment_heads"] = np.where(is_chosen, heads or self.packed.heads, 0)

    def close(self) -> None:
        self._helpers.close()
