"""Beam search for one sentence, one step at a time. Without a margin it chooses as CTranslate2 does."""

import math

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, NONE, Record, Records
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.cells import add_token
from nmtserve.engine.stepping.search.records import State

REJOINED_TOKENS = 3


@inlined
def advance(state: State, sentence: Record, rows: Records, rankings: Records) -> None:
    """Extend the hypotheses, whose rows and rankings these are, by their best tokens."""
    job = sentence.job
    is_quick_search = job.margin < math.inf
    is_last_token = rows[0].position + 1 == job.limit
    sentence.live_count = 0
    for index in range(len(rows)):
        sentence.taken[index] = 0

    best_score = IMPOSSIBLE
    for rank in range(2 * job.beam):
        chosen, score = best_candidate(sentence, rows, rankings, state.nodes)
        best_score = max(best_score, score)
        if chosen == NONE or score < best_score - job.margin or sentence.live_count == job.beam:
            break
        parent = rows[chosen].cell
        token = rankings[chosen].tokens[sentence.taken[chosen]]
        sentence.taken[chosen] += 1
        ends = token == state.progress[0].end_token or is_last_token
        if ends and rank >= job.beam:
            continue  # only a candidate within the beam may finish
        if not ends and is_quick_search and rejoins(sentence, state.nodes, parent, token):
            continue

        cell = add_token(state, sentence, parent, token, score)
        if ends:
            keep_ended(sentence, state.nodes, cell)
            sentence.best_has_ended |= rank == 0
        else:
            sentence.live[sentence.live_count] = cell
            sentence.live_count += 1
    if has_enough(sentence):
        sentence.live_count = 0


@inlined
def best_candidate(sentence: Record, rows: Records, rankings: Records, nodes: Records) -> tuple[int, float]:
    """Return the row whose next untaken token makes the likeliest hypothesis, and the log-probability of that."""
    chosen, best = NONE, IMPOSSIBLE / 2
    for index in range(len(rows)):
        ranking = rankings[index]
        gain = ranking.logits[sentence.taken[index]] - ranking.peak - math.log(ranking.mass)
        score = nodes[rows[index].cell].log_probability + gain
        if score > best:
            chosen, best = index, score
    return chosen, best


@inlined
def rejoins(sentence: Record, nodes: Records, parent: int, token: int) -> bool:
    """Tell whether a better hypothesis ends in the same few tokens. The two would go on alike, and block the beam."""
    for index in range(sentence.live_count):
        better = nodes[sentence.live[index]]
        if better.token == token:
            same, one, other = 1, parent, better.parent
            while same < REJOINED_TOKENS and nodes[one].token == nodes[other].token:
                same, one, other = same + 1, nodes[one].parent, nodes[other].parent
            if same == REJOINED_TOKENS:
                return True
    return False


@inlined
def keep_ended(sentence: Record, nodes: Records, cell: int) -> None:
    """Sort a hypothesis in. From a full list the worst drops out, and its cell serves the next token."""
    length_penalty = sentence.job.length_penalty
    for index in range(sentence.ended_count):
        if merit(nodes[cell], length_penalty) > merit(nodes[sentence.ended[index]], length_penalty):
            cell, sentence.ended[index] = sentence.ended[index], cell
    if sentence.ended_count == sentence.job.beam:
        sentence.spare_cell = cell
    else:
        sentence.ended[sentence.ended_count] = cell
        sentence.ended_count += 1


@inlined
def merit(node: Record, length_penalty: float) -> float:
    return float(node.log_probability / node.position**length_penalty)


@inlined
def has_enough(sentence: Record) -> bool:
    if sentence.job.length_penalty == 0:  # then no hypothesis can overtake the best by growing
        return bool(sentence.best_has_ended and sentence.ended_count >= sentence.job.hypotheses)
    return bool(sentence.ended_count == sentence.job.beam)
