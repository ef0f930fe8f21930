"""Splits a product by its outputs between a batch's thread and its helpers, which changes no bit of the result.

One sentence is bound by how fast a core reads weights. The batch never waits for a helper that has not begun its share.
"""

from nmtserve.engine.stepping.arrays import Record
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.x86.atomics import cycles, give_way, pause, read, replace
from nmtserve.engine.stepping.x86.linear import multiply_panels, plan_product
from nmtserve.engine.stepping.x86.records import Packed, Scratch
from nmtserve.engine.stepping.x86.vectors import LANES

ABSENT, IDLE, ASSIGNED, WORKING = range(4)  # a helper's states
PAUSES_PER_YIELD = 256
CROWDED_CYCLES = 500_000  # a yield that takes longer shows that the core has other work


@compiled
def multiply(model: Packed, matrix: Record, count: int, scratch: Scratch) -> None:
    """Multiply the first `count` quantized rows. A residual matrix adds to the states, and any other fills `inner`."""
    crew = scratch.crew
    product = crew.shares[0]
    plan_product(product, matrix, count, scratch.quantized)
    threads = 1
    for seat in range(1, len(crew.shares)):
        threads += read(crew.states[seat]) == IDLE
    # The last shares go to helpers, and this thread keeps what is left.
    share_size = matrix.outputs // LANES // threads * LANES
    for seat in range(len(crew.shares) - 1, 0, -1):
        if threads > 1 and share_size and read(crew.states[seat]) == IDLE:
            crew.shares[seat] = product
            crew.shares[seat].first = product.end - share_size
            if replace(crew.states[seat], IDLE, ASSIGNED):
                product.end -= share_size
                threads -= 1
    multiply_panels(model, product, scratch, crew.sums[0])
    for seat in range(1, len(crew.shares)):
        if read(crew.states[seat]) == ASSIGNED and replace(crew.states[seat], ASSIGNED, IDLE):
            multiply_panels(model, crew.shares[seat], scratch, crew.sums[0])
        pauses = 0
        while read(crew.states[seat]) == WORKING:
            pauses += 1
            wait(pauses)


def assist(model: Packed, scratch: Scratch, seat: int, call: int) -> None:
    """Do the shares that come to this seat, until the call is withdrawn or another thread wants the core."""
    crew = scratch.crew
    state = crew.states[seat]
    replace(state, ABSENT, IDLE)
    pauses, is_crowded = 0, False
    while True:
        if read(state) == ASSIGNED and replace(state, ASSIGNED, WORKING):
            multiply_panels(model, crew.shares[seat], scratch, crew.sums[seat])
            replace(state, WORKING, IDLE)
        elif (is_crowded or read(crew.call) != call) and replace(state, IDLE, ABSENT):
            return
        pauses += 1
        is_crowded |= wait(pauses) > CROWDED_CYCLES


@compiled
def wait(pauses: int) -> int:
    """Spin, and now and then let other threads have the core. Return for how many cycles they had it."""
    if pauses % PAUSES_PER_YIELD:
        pause()
        return 0
    started = cycles()
    give_way()
    return int(cycles() - started)
