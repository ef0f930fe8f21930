"""The host's side of a step, compiled by Numba: it copies the rows over, launches three graphs, and waits once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.driver import StepCalls
from nmtserve.engine.stepping.arrays import Indices, Records
from nmtserve.engine.stepping.cuda.tiles import BUCKETS, MIN_TILE_ROWS
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.search.state import SearchState
from nmtserve.engine.stepping.search.step import begin_step, end_step

ENCODER, DECODER, OUTPUT = range(3)  # the passes
SUCCESS = 0  # the driver's status


class BatchHandles(NamedTuple):
    """The driver's handles and the device's addresses for one batch."""

    stream: int
    event: int
    graphs: NDArray[np.int64]  # by pass and bucket
    encoder_rows: int  # where the exchange's arrays of these three names are copied to
    decoder_rows: int
    lists: int
    padding_row: Records  # one row that attends to nothing, ranks nothing, and writes to a KV slot that nobody reads


def run_steps(calls: StepCalls, handles: BatchHandles, state: SearchState, exchange: Exchange) -> int:
    """Step the batch, and return SUCCESS or the status of the first call to the driver that fails."""
    while begin_step(state, exchange):
        status = run_passes(calls, handles, exchange)
        if status != SUCCESS:
            return status
        end_step(state, exchange)
    return SUCCESS


@compiled
def run_passes(calls: StepCalls, handles: BatchHandles, exchange: Exchange) -> int:
    """Compute one step and wait for it. The kernels write rankings and attention straight into the exchange."""
    counts = exchange.counts[0]
    stream = handles.stream
    status: int = upload(calls, handles.lists, exchange.lists[: counts.lists], stream)
    if status == SUCCESS and counts.encoder_rows:
        status = launch_stack(calls, handles, ENCODER, exchange.encoder_rows, counts.encoder_rows)
    if status == SUCCESS:
        status = launch_stack(calls, handles, DECODER, exchange.decoder_rows, counts.decoder_rows)
    if status == SUCCESS:
        status = calls.launch(handles.graphs[OUTPUT, bucket_index(counts.hypotheses)], stream)
    if status == SUCCESS:
        status = calls.record(handles.event, stream)
    if status == SUCCESS:
        status = calls.wait(handles.event)
    return status


@compiled
def launch_stack(calls: StepCalls, handles: BatchHandles, stack: int, rows: Records, count: int) -> int:
    """Upload the first `count` rows with as much padding as the kernels read, and launch the ENCODER or the DECODER."""
    bucket = bucket_index(count)
    padded_count = max(BUCKETS[bucket], MIN_TILE_ROWS)
    for index in range(count, padded_count):
        rows[index] = handles.padding_row[0]

    address = handles.encoder_rows if stack == ENCODER else handles.decoder_rows
    status: int = upload(calls, address, rows[:padded_count], handles.stream)
    if status == SUCCESS:
        status = calls.launch(handles.graphs[stack, bucket], handles.stream)
    return status


@compiled
def upload(calls: StepCalls, address: int, array: Records | Indices, stream: int) -> int:
    status: int = calls.copy(address, array.ctypes.data, array.nbytes, stream)
    return status


@compiled
def bucket_index(rows: int) -> int:
    """Return the index of the smallest bucket that holds so many rows."""
    index = 0
    while BUCKETS[index] < rows:
        index += 1
    return index
