"""The sentences that one thread is decoding, and the memory for them."""

import math

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.jobs import Decoded, Job
from nmtserve.engine.stepping.compiled import records
from nmtserve.engine.stepping.compiled.jit import entry_point
from nmtserve.engine.stepping.compiled.kernel import TILE_ROWS
from nmtserve.engine.stepping.compiled.ranking import SLICE
from nmtserve.engine.stepping.compiled.records import (
    NONE,
    WIDEST_BEAM,
    Cells,
    Model,
    Quantized,
    Scratch,
    Sentences,
)
from nmtserve.engine.stepping.compiled.step import step
from nmtserve.engine.stepping.compiled.vectors import LANES
from nmtserve.engine.stepping.network import Network
from nmtserve.engine.stepping.packing import aligned_zeros, padded

# The quick search is a beam that keeps a second hypothesis only while its log-probability is this close to the best.
QUICK_BEAM, QUICK_MARGIN = 2, 0.6


def beam_of(job: Job) -> int:
    return job.search.beam_size or QUICK_BEAM


def cells_for(job: Job) -> int:
    """The most that it can need: the model's own three tokens, and each hypothesis with one more that has ended."""
    return len(job.source) + len(job.prefix) + 3 + beam_of(job) * (job.limit - len(job.prefix) + 2)


def cell_bytes(model: Model) -> int:
    """Each layer has keys and values, and a float's four bytes for each vector of them."""
    width = 2 * model.heads * model.head_size
    return int(model.blocks["layer"].max() + 1) * (width + padded(4 * width // LANES))


def first_free(owners: NDArray[np.int16], count: int) -> list[int]:
    is_free = owners == NONE
    cells: list[int] = is_free[: len(owners) - np.count_nonzero(is_free) + count].nonzero()[0][:count].tolist()
    return cells


def chain(tokens: list[int], cells: list[int]) -> list[tuple[int, int, int, float]]:
    """The nodes of tokens that are given, and so have no log-probability."""
    return [(token, at, cells[at - 1] if at else NONE, 0.0) for at, token in enumerate(tokens)]


class Batch:
    def __init__(self, network: Network, hypotheses: int, cells: int) -> None:
        """The caller keeps its sentences' beams within `hypotheses`, and their `cells_for` within `cells`."""
        self._network = network
        model = network.model
        blocks, longest, width = model.blocks, model.longest, model.heads * model.head_size
        rows = longest + 2 * hypotheses
        layers = blocks["layer"].max() + 1
        contents = aligned_zeros((layers, cells, cell_bytes(model) // layers), np.int8)
        self._cells = Cells(
            np.full(cells, NONE, np.int16),
            np.zeros(cells, records.NODE),
            contents,
            contents[:, :, 2 * width :].view(np.float32),
            aligned_zeros((cells, padded(longest)), np.float32),
        )
        self._sentences = Sentences(
            np.zeros(hypotheses, records.SENTENCE),
            np.zeros((2 * hypotheses, longest), np.int32),
            np.zeros(rows, records.ROW),
            np.zeros(hypotheses, records.RANKING),
        )
        # Rows are a little wider than needed: a power of two apart, they would compete for places in the cache.
        widest = max(blocks["inward"]["outputs"].max(), padded(model.width), SLICE) + LANES
        scratch = Scratch(
            aligned_zeros((rows, padded(model.width)), np.float32),
            aligned_zeros((rows, widest + 16), np.float32),
            aligned_zeros((width // LANES, padded(longest) + LANES + 16), np.float32),
        )
        values, nonzero = aligned_zeros((rows, widest), np.int8), aligned_zeros((rows + 1, widest // 4), np.int32)
        nonzero[-1] = range(widest // 4)
        quantized = Quantized(
            values,
            np.zeros(rows, np.float32),
            np.zeros(rows, np.float32),
            values.view(np.int32),
            nonzero,
            np.zeros(rows, np.int32),
            aligned_zeros((TILE_ROWS, LANES), np.int32),
        )
        self._arguments = model, self._sentences, self._cells, scratch, quantized
        self._step = entry_point(step, *self._arguments)
        self._running: list[int] = []
        self._free_slots = list(range(hypotheses))

    def join(self, job: Job) -> int:
        """Returns the sentence's slot."""
        source, target = self._network.source_ids(job.source), self._network.target_ids(job.prefix)
        longest = self._network.model.longest
        if not (len(source) <= longest and len(target) <= job.limit <= longest and beam_of(job) <= WIDEST_BEAM):
            raise ValueError("The job is past the model's limits.")  # and compiled code checks no bounds
        slot, search = self._free_slots.pop(), job.search
        # The lowest free cells, so that no more memory is touched than is needed at once.
        cells = first_free(self._cells.owners, len(source) + len(target))
        self._cells.owners[cells] = slot
        self._sentences.paths[slot, : len(source)] = cells[: len(source)]
        self._cells.nodes[cells] = chain(source, cells[: len(source)]) + chain(target, cells[len(source) :])
        state = self._sentences.states[slot]
        state["is_new"] = True
        state["source_length"], state["forced"], state["limit"] = len(source), len(job.prefix), job.limit
        state["beam"], state["margin"] = beam_of(job), math.inf if search.beam_size else QUICK_MARGIN
        for name in ("hypotheses", "length_penalty", "repetition_penalty", "no_repeat_ngram_size"):
            state[name] = getattr(search, name)
        state["live"][0], state["live_count"] = cells[-1], 1
        return slot

    def step(self, slots: list[int]) -> list[int]:
        """Advances these sentences by a token, and returns those that have ended.

        The new ones among them may have as many source tokens, and as many forced ones, as the longest single job.
        """
        states = self._sentences.states
        if slots != self._running:
            self._running = slots
            states["is_running"] = False
            states["is_running"][slots] = True
        if not self._step(*self._arguments):
            return []
        return [slot for slot, live in zip(slots, states["live_count"][slots].tolist(), strict=True) if not live]

    def results(self, slot: int, job: Job) -> list[Decoded]:
        state = self._sentences.states[slot]
        if not state["ended_count"]:
            raise ArithmeticError("The model's scores are not numbers.")
        return [self._read(end, job) for end in state["ended"][: min(state["ended_count"], job.search.hypotheses)]]

    def leave(self, slot: int) -> None:
        owners = self._cells.owners
        owners[owners == slot] = NONE
        self._sentences.states[slot], self._running = 0, []
        self._free_slots.append(slot)

    def _read(self, end: int, job: Job) -> Decoded:
        nodes, network = self._cells.nodes, self._network
        path, parent = [end], nodes["parent"].item
        while (cell := parent(path[-1])) != NONE:
            path.append(cell)
        path.reverse()
        tokens = nodes["token"][path[1:]].tolist()
        finished = tokens[-1] == network.model.end_token
        columns = slice(len(network.before), len(network.before) + len(job.source))
        return Decoded(
            network.pieces(tokens[:-1] if finished else tokens),
            nodes["log_probability"].item(end),
            len(tokens) - len(job.prefix),
            finished,
            self._cells.attention[path[:-1], columns].astype(np.float16),
        )
