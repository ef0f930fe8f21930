"""Beam search for one sentence, one step at a time. Without a margin it chooses as CTranslate2 does."""

import math

from nmtserve.engine.stepping.compiled.jit import compiled
from nmtserve.engine.stepping.compiled.records import IMPOSSIBLE, NONE, Cells, Record, Records

REJOINED_TOKENS = 3


@compiled
def advance(
    sentence: Record, slot: int, rows: Records, rankings: Records, cells: Cells, end_token: int, free: int
) -> int:
    """Extends the hypotheses by their best tokens. The search for a free cell starts at `free`, which it returns."""
    parents, sentence.live_count = sentence.live_count, 0
    nodes = cells.nodes
    position = nodes[rows[0].cell].position + 1
    best = IMPOSSIBLE
    for rank in range(2 * sentence.beam):
        chosen, score = best_candidate(rows[:parents], rankings, nodes)
        best = max(best, score)
        if chosen == NONE or score < best - sentence.margin or sentence.live_count == sentence.beam:
            break
        ranking, parent = rankings[chosen], rows[chosen].cell
        token = ranking.tokens[ranking.taken]
        ranking.taken += 1
        ends = token == end_token or position == sentence.limit
        if rank >= sentence.beam if ends else sentence.margin < math.inf and rejoins(sentence, nodes, parent, token):
            continue

        while cells.owners[free] != NONE:
            free += 1
        cells.owners[free], node = slot, nodes[free]
        node.token, node.position, node.parent, node.log_probability = token, position, parent, score
        if ends:
            keep_ended(sentence, cells, free)
            sentence.best_has_ended |= rank == 0
        else:
            sentence.live[sentence.live_count] = free
            sentence.live_count += 1

    if sentence.length_penalty == 0:  # then no hypothesis can overtake the best by growing
        is_over = sentence.best_has_ended and sentence.ended_count >= sentence.hypotheses
    else:
        is_over = sentence.ended_count == sentence.beam
    if is_over:
        sentence.live_count = 0
    return free


@compiled
def best_candidate(rows: Records, rankings: Records, nodes: Records) -> tuple[int, float]:
    """The row whose next untaken token makes the likeliest hypothesis, and the log-probability of that."""
    chosen, best = NONE, IMPOSSIBLE / 2
    for index in range(len(rows)):
        ranking = rankings[index]
        gain = ranking.logits[ranking.taken] - ranking.peak - math.log(ranking.mass)
        score = nodes[rows[index].cell].log_probability + gain
        if score > best:
            chosen, best = index, score
    return chosen, best


@compiled
def rejoins(sentence: Record, nodes: Records, parent: int, token: int) -> bool:
    """Whether a better hypothesis ends in the same few tokens. The two would go on alike, and block the beam."""
    for index in range(sentence.live_count):
        better = nodes[sentence.live[index]]
        if better.token == token:
            same, one, other = 1, parent, better.parent
            while same < REJOINED_TOKENS and nodes[one].token == nodes[other].token:
                same, one, other = same + 1, nodes[one].parent, nodes[other].parent
            if same == REJOINED_TOKENS:
                return True
    return False


@compiled
def keep_ended(sentence: Record, cells: Cells, cell: int) -> None:
    """Sorts it in. From a full list, the worst drops out and frees its cell."""
    nodes = cells.nodes
    for index in range(sentence.ended_count):
        if merit(nodes[cell], sentence.length_penalty) > merit(nodes[sentence.ended[index]], sentence.length_penalty):
            cell, sentence.ended[index] = sentence.ended[index], cell
    if sentence.ended_count == sentence.beam:
        cells.owners[cell] = NONE
    else:
        sentence.ended[sentence.ended_count] = cell
        sentence.ended_count += 1


@compiled
def merit(node: Record, length_penalty: float) -> float:
    return float(node.log_probability / node.position**length_penalty)
