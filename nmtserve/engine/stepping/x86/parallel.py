"""Splits a matrix product by its outputs between a batch's thread and its helpers, which changes no bit of the result.

One sentence is bound by how fast a core reads weights. The batch never waits for a helper that has not begun its share.
"""

from nmtserve.engine.stepping.arrays import Record
from nmtserve.engine.stepping.jit import compiled, inlined
from nmtserve.engine.stepping.x86.atomics import atomic_load, compare_and_swap, cycle_count, pause, sched_yield
from nmtserve.engine.stepping.x86.matmul import multiply_panels, plan_matmul
from nmtserve.engine.stepping.x86.records import PackedModel, Scratch, Team
from nmtserve.engine.stepping.x86.vectors import LANES

# A helper's status. The batch's thread moves it from IDLE to ASSIGNED and back, and the helper makes all other moves.
ABSENT, IDLE, ASSIGNED, WORKING = range(4)
SPINS_PER_YIELD = 256
CONTENDED_CYCLES = 500_000  # a yield that takes longer shows that the core has other work


@compiled
def multiply(model: PackedModel, matrix: Record, row_count: int, scratch: Scratch) -> None:
    """Multiply the first quantized rows by a matrix. A residual one adds to `states`, and any other fills `hidden`."""
    team = scratch.team
    matmul = team.shares[0]
    plan_matmul(matmul, matrix, row_count, scratch.quantized)
    assign_shares(matmul, team)
    multiply_panels(model, matmul, scratch, team.sums[0])

    for helper in range(1, len(team.shares)):
        status = team.statuses[helper]
        # Take back a share that its helper has not begun.
        if atomic_load(status) == ASSIGNED and compare_and_swap(status, ASSIGNED, IDLE):
            multiply_panels(model, team.shares[helper], scratch, team.sums[0])
        spins = 0
        while atomic_load(status) == WORKING:
            spins += 1
            spin(spins)


@inlined
def assign_shares(matmul: Record, team: Team) -> None:
    """Give each idle helper an equal number of panels from the end of the outputs. `matmul` keeps the rest."""
    idle_helpers = 0
    for helper in range(1, len(team.shares)):
        if atomic_load(team.statuses[helper]) == IDLE:
            idle_helpers += 1
    panels = matmul.matrix.outputs // LANES
    share_size = panels // (idle_helpers + 1) * LANES

    for helper in range(len(team.shares) - 1, 0, -1):
        status = team.statuses[helper]
        if idle_helpers and share_size and atomic_load(status) == IDLE:
            team.shares[helper] = matmul
            team.shares[helper].first_output = matmul.end_output - share_size
            if compare_and_swap(status, IDLE, ASSIGNED):  # unless it has just left
                matmul.end_output -= share_size
                idle_helpers -= 1


def run_helper(model: PackedModel, scratch: Scratch, helper: int, invitation: int) -> None:
    """Do the shares that come to this helper, until the invitation is withdrawn or another thread wants the core."""
    team = scratch.team
    status = team.statuses[helper]
    compare_and_swap(status, ABSENT, IDLE)
    spins = 0
    is_contended = False
    while True:
        if atomic_load(status) == ASSIGNED and compare_and_swap(status, ASSIGNED, WORKING):
            multiply_panels(model, team.shares[helper], scratch, team.sums[helper])
            compare_and_swap(status, WORKING, IDLE)
        else:
            should_leave = is_contended or atomic_load(team.invitation) != invitation
            if should_leave and compare_and_swap(status, IDLE, ABSENT):
                return
        spins += 1
        if spin(spins) > CONTENDED_CYCLES:
            is_contended = True


@compiled
def spin(spins: int) -> int:
    """Wait a moment, and now and then let other threads have the core. Return for how many cycles they had it."""
    if spins % SPINS_PER_YIELD:
        pause()
        return 0
    started = cycle_count()
    sched_yield()
    return int(cycle_count() - started)
