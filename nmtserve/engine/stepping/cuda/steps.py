"""The host's side of a step, compiled by Numba: it copies the rows over, launches three graphs, and waits once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.driver import StepCalls
from nmtserve.engine.stepping.arrays import Indices, Records
from nmtserve.engine.stepping.cuda.tiles import BUCKETS, FEWEST_TILE_ROWS
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.search.records import State
from nmtserve.engine.stepping.search.step import begin_step, end_step

ENCODER, DECODER, OUTPUT = range(3)


class Handles(NamedTuple):
    """What the driver knows one batch's things by."""

    stream: int
    event: int
    graphs: NDArray[np.int64]  # by pass and bucket
    sources: int  # where the arrays of these names go
    targets: int
    lists: int
    filler: Records  # one row that attends to nothing, wants nothing, and writes to a cell that nobody reads


def run_steps(calls: StepCalls, handles: Handles, state: State, exchange: Exchange) -> int:
    """Return the driver's status, which is 0 unless it has failed."""
    while begin_step(state, exchange):
        status = compute(calls, handles, exchange)
        if status:
            return status
        end_step(state, exchange)
    return 0


@compiled
def compute(calls: StepCalls, handles: Handles, exchange: Exchange) -> int:
    """The kernels write rankings and attention straight into the exchange. The first call that fails is the last."""
    counts, stream, graphs = exchange.counts[0], handles.stream, handles.graphs
    status: int = send(calls, handles.lists, exchange.lists[: counts.listed], stream)
    if counts.sources:
        filled = fill_bucket(exchange.sources, counts.sources, handles.filler)
        status = status or send(calls, handles.sources, exchange.sources[:filled], stream)
        status = status or calls.launch(graphs[ENCODER, bucket_of(counts.sources)], stream)
    filled = fill_bucket(exchange.targets, counts.targets, handles.filler)
    status = status or send(calls, handles.targets, exchange.targets[:filled], stream)
    status = status or calls.launch(graphs[DECODER, bucket_of(counts.targets)], stream)
    status = status or calls.launch(graphs[OUTPUT, bucket_of(counts.hypotheses)], stream)
    status = status or calls.record(handles.event, stream)
    return status or calls.wait(handles.event)


@compiled
def send(calls: StepCalls, address: int, array: Records | Indices, stream: int) -> int:
    status: int = calls.copy(address, array.ctypes.data, array.nbytes, stream)
    return status


@compiled
def fill_bucket(rows: Records, count: int, filler: Records) -> int:
    """Add as many fillers as the kernels will read after the first `count` rows, and return the new count."""
    end = max(BUCKETS[bucket_of(count)], FEWEST_TILE_ROWS)
    for index in range(count, end):
        rows[index] = filler[0]
    return end


@compiled
def bucket_of(count: int) -> int:
    index = 0
    while BUCKETS[index] < count:
        index += 1
    return index
