"""Beam search for one sentence, one step at a time. Without a margin it chooses as CTranslate2 does."""

import math

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, NONE, Record, Records
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.kv_slots import add_token
from nmtserve.engine.stepping.search.state import SearchState

RECOMBINATION_TOKENS = 3  # the quick search keeps only the better of two hypotheses that end in so many equal tokens


@inlined
def advance_beam(state: SearchState, sentence: Record, rows: Records, rankings: Records) -> None:
    """Replace the live hypotheses, whose rows and rankings these are, by their best continuations.

    Each ranking is sorted, so merging them gives the candidates best first.
    """
    job = sentence.job
    is_quick_search = job.margin < math.inf
    is_last_token = rows[0].position + 1 == job.limit
    sentence.live_count = 0
    for hypothesis in range(len(rows)):
        sentence.next_rank[hypothesis] = 0

    best_score = IMPOSSIBLE
    for rank in range(2 * job.beam_size):
        hypothesis, score = best_candidate(sentence, rows, rankings, state.nodes)
        best_score = max(best_score, score)
        if hypothesis == NONE or score < best_score - job.margin or sentence.live_count == job.beam_size:
            break
        parent = rows[hypothesis].kv_slot
        token = rankings[hypothesis].tokens[sentence.next_rank[hypothesis]]
        sentence.next_rank[hypothesis] += 1

        ends = token == state.control[0].end_token or is_last_token
        if ends and rank >= job.beam_size:
            continue  # only a candidate within the beam may finish
        if not ends and is_quick_search and recombines(sentence, state.nodes, parent, token):
            continue

        kv_slot = add_token(state, sentence, parent, token, score)
        if ends:
            insert_ended(sentence, state.nodes, kv_slot)
            if rank == 0:
                sentence.best_has_ended = True
        else:
            sentence.live[sentence.live_count] = kv_slot
            sentence.live_count += 1

    if can_stop(sentence):
        sentence.live_count = 0


@inlined
def best_candidate(sentence: Record, rows: Records, rankings: Records, nodes: Records) -> tuple[int, float]:
    """Return the hypothesis whose next unused token makes the likeliest candidate, and that one's log-probability."""
    best_hypothesis = NONE
    best_score = IMPOSSIBLE / 2  # no banned token gets past this
    for hypothesis in range(len(rows)):
        ranking = rankings[hypothesis]
        logit = ranking.logits[sentence.next_rank[hypothesis]]
        token_log_probability = logit - ranking.max_logit - math.log(ranking.sum_exp)
        score = nodes[rows[hypothesis].kv_slot].log_probability + token_log_probability
        if score > best_score:
            best_hypothesis = hypothesis
            best_score = score
    return best_hypothesis, best_score


@inlined
def recombines(sentence: Record, nodes: Records, parent: int, token: int) -> bool:
    """Tell whether a better hypothesis ends in the same few tokens. The two would go on alike, and block the beam."""
    for index in range(sentence.live_count):
        better = nodes[sentence.live[index]]
        if better.token != token:
            continue
        equal_tokens = 1
        candidate_slot = parent
        better_slot = better.parent
        while equal_tokens < RECOMBINATION_TOKENS and nodes[candidate_slot].token == nodes[better_slot].token:
            equal_tokens += 1
            candidate_slot = nodes[candidate_slot].parent
            better_slot = nodes[better_slot].parent
        if equal_tokens == RECOMBINATION_TOKENS:
            return True
    return False


@inlined
def insert_ended(sentence: Record, nodes: Records, kv_slot: int) -> None:
    """Sort a hypothesis into `ended`. From a full list the worst drops out, and its slot serves the next token."""
    length_penalty = sentence.job.length_penalty
    for index in range(sentence.ended_count):
        listed_slot = sentence.ended[index]
        if normalized_score(nodes[kv_slot], length_penalty) > normalized_score(nodes[listed_slot], length_penalty):
            sentence.ended[index] = kv_slot
            kv_slot = listed_slot  # which now moves down the list

    if sentence.ended_count == sentence.job.beam_size:
        sentence.spare_slot = kv_slot
    else:
        sentence.ended[sentence.ended_count] = kv_slot
        sentence.ended_count += 1


@inlined
def normalized_score(node: Record, length_penalty: float) -> float:
    """Return the score by which ended hypotheses of different lengths are compared."""
    length = node.position
    return float(node.log_probability / length**length_penalty)


@inlined
def can_stop(sentence: Record) -> bool:
    """Tell whether enough hypotheses have ended."""
    if sentence.job.length_penalty == 0:  # then no hypothesis can overtake the best by growing
        return bool(sentence.best_has_ended and sentence.ended_count >= sentence.job.n_best)
    return bool(sentence.ended_count == sentence.job.beam_size)
