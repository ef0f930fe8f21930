"""Hypotheses that differ in their first free token: a short job finds those tokens, and a job for each goes on."""

from collections.abc import Awaitable, Callable, Collection

from nmtserve.contract import limits
from nmtserve.engine.jobs import Decoded, Job

Answers = list[list[Decoded]]  # for each job, its hypotheses


async def alternatives(
    decode: Callable[[list[Job]], Awaitable[Answers]], jobs: list[Job], branching: Collection[int]
) -> Answers:
    """Decode all the jobs. Those at the `branching` indices get alternatives in place of the n best hypotheses."""
    first_round = [first_token_job(job) if index in branching else job for index, job in enumerate(jobs)]
    answers = await decode(first_round)

    to_continue: list[tuple[int, Decoded]] = []
    for index in branching:
        job = jobs[index]
        starts = choose_starts(answers[index], job.search.hypotheses)
        answers[index] = []
        for start in starts:
            if start.finished or len(start.pieces) == job.limit:
                answers[index].append(start)
            elif len(start.pieces) < job.limit:
                to_continue.append((index, start))

    continuations = await decode([continuation_job(jobs[index], start) for index, start in to_continue])
    for (index, start), [continuation] in zip(to_continue, continuations, strict=True):
        # The continuation was given its first token as a prefix, so its score leaves that token out.
        hypothesis = continuation._replace(
            log_probability=start.log_probability + continuation.log_probability,
            chosen_tokens=continuation.chosen_tokens + 1,
        )
        answers[index].append(hypothesis)
    return answers


def first_token_job(job: Job) -> Job:
    """Return a job for the best tokens after the prefix, with one to spare in case one is the end token."""
    count = min(job.search.hypotheses + 1, limits.BEAM_SIZE)
    search = job.search._replace(beam_size=count, hypotheses=count)
    return job._replace(limit=len(job.prefix) + 1, search=search)


def choose_starts(candidates: list[Decoded], count: int) -> list[Decoded]:
    """Return the first tokens that are worth an alternative."""
    best, *others = candidates
    # To stop after the prefix would lose the rest of the sentence, unless the model finds nothing better.
    unfinished = [other for other in others if not other.finished]
    return [best, *unfinished][:count]


def continuation_job(job: Job, start: Decoded) -> Job:
    """Return a job for the best hypothesis that begins with `start`."""
    return job._replace(prefix=tuple(start.pieces), search=job.search._replace(hypotheses=1))
