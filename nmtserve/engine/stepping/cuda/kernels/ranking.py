"""From a row's logits to its likeliest tokens. The vocabulary is in chunks, and only those with a winner are read."""

import triton
import triton.language as tl

from nmtserve.engine.stepping.cuda.kernels.common import (
    BANNED,
    IMPOSSIBLE,
    LOGITS,
    MASS,
    PEAK,
    PENALIZED,
    PENALTY,
    RANKING_WORDS,
    ROW_WORDS,
    TOKENS,
    WANTED,
    await_inputs,
    read_span,
)

MASS_UNIT = tl.constexpr(2.0**23)


@triton.jit
def summarize(chunks):
    """Return each chunk's largest logit, and its mass in fixed point, as a sum of integers is the same in any order."""
    peak = tl.max(chunks, -1)
    shares = tl.exp(chunks - tl.expand_dims(peak, -1))
    return peak, tl.sum((shares * MASS_UNIT).to(tl.int32), -1)


@triton.jit
def penalize(tokens, count, penalty, logits, peaks, masses, CHUNK: tl.constexpr):
    """Change the listed tokens' logits, and the summaries of their chunks. Without a penalty they are banned."""
    for index in range(count):
        token = tl.load(tokens + index)
        chunk = token // CHUNK
        neighbours = chunk * CHUNK + tl.arange(0, CHUNK)
        before = tl.load(logits + neighbours)
        changed = IMPOSSIBLE if penalty is None else tl.where(before < 0, before * penalty, before / penalty)
        after = tl.where(neighbours == token, changed, before)
        peak, mass = summarize(after)
        tl.store(logits + neighbours, after)
        tl.store(peaks + chunk, peak)
        tl.store(masses + chunk, mass)
        tl.debug_barrier()  # other threads read those next


@triton.jit
def rank(
    rows,
    lists,
    logits,
    peaks,
    masses,
    rankings,
    CHUNK: tl.constexpr,
    CHUNKS: tl.constexpr,
    BLOCK: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Write one row's ranking to the host. BLOCK is a power of two that holds the summaries of all CHUNKS."""
    number = tl.program_id(0)
    row, ranking = rows + number * ROW_WORDS, rankings + number * RANKING_WORDS
    wanted = tl.load(row + WANTED)
    penalized, penalized_count = read_span(row + PENALIZED, lists)
    banned, banned_count = read_span(row + BANNED, lists)
    penalty = tl.load((row + PENALTY).to(tl.pointer_type(tl.float64))).to(tl.float32)
    await_inputs(OVERLAPS)
    if wanted == 0:
        return
    logits += number.to(tl.int64) * (CHUNKS * CHUNK)
    peaks += number * CHUNKS
    masses += number * CHUNKS
    penalize(penalized, penalized_count, penalty, logits, peaks, masses, CHUNK)
    penalize(banned, banned_count, None, logits, peaks, masses, CHUNK)

    chunk = tl.arange(0, BLOCK)
    best = tl.load(peaks + chunk, chunk < CHUNKS, IMPOSSIBLE)  # of each chunk's tokens that are not yet ranked
    peak = tl.max(best)
    mass = tl.sum(tl.load(masses + chunk, chunk < CHUNKS, 0).to(tl.float32) * tl.exp(best - peak)) / MASS_UNIT
    tl.store((ranking + PEAK).to(tl.pointer_type(tl.float64)), peak.to(tl.float64))
    tl.store((ranking + MASS).to(tl.pointer_type(tl.float64)), mass.to(tl.float64))

    logit, token = peak, -1
    for place in range(wanted):
        chosen = tl.minimum(tl.argmax(best, 0), CHUNKS - 1)  # also if they are not numbers
        tokens = chosen * CHUNK + tl.arange(0, CHUNK)
        candidates = tl.load(logits + tokens)
        is_unranked = (candidates < logit) | ((candidates == logit) & (tokens > token))
        candidates = tl.where(is_unranked, candidates, IMPOSSIBLE)
        logit, within = tl.max(candidates, 0, return_indices=True)
        token = chosen * CHUNK + within
        tl.store(ranking + TOKENS + place, token)
        tl.store(ranking + LOGITS + place, logit.to(tl.int32, bitcast=True))
        best = tl.where(chunk == chosen, tl.max(tl.where(tokens == token, IMPOSSIBLE, candidates)), best)
