"""Hypotheses that differ in their first free token: a short job finds those tokens, and a job for each goes on."""

from collections.abc import Awaitable, Callable, Collection

from nmtserve.contract import limits
from nmtserve.engine.jobs import Decoded, Job

Answers = list[list[Decoded]]


async def alternatives(
    decode: Callable[[list[Job]], Awaitable[Answers]], jobs: list[Job], branching: Collection[int]
) -> Answers:
    """Decodes all jobs, and gives alternatives for those at the `branching` indices."""
    answers = await decode([first_tokens(job) if index in branching else job for index, job in enumerate(jobs)])
    unfinished = []
    for index in branching:
        best, *others = answers[index]
        # To stop after the prefix would lose the rest of the sentence, unless the model finds nothing better.
        starts = [best, *(other for other in others if not other.finished)][: jobs[index].search.hypotheses]
        answers[index] = [start for start in starts if start.finished or len(start.pieces) == jobs[index].limit]
        unfinished += [
            (index, start) for start in starts if not start.finished and len(start.pieces) < jobs[index].limit
        ]
    rests = await decode([after(jobs[index], start) for index, start in unfinished])
    for (index, start), [rest] in zip(unfinished, rests, strict=True):
        log_probability = start.log_probability + rest.log_probability
        answers[index].append(rest._replace(log_probability=log_probability, chosen_tokens=rest.chosen_tokens + 1))
    return answers


def first_tokens(job: Job) -> Job:
    count = min(job.search.hypotheses + 1, limits.BEAM_SIZE)
    return job._replace(limit=len(job.prefix) + 1, search=job.search._replace(beam_size=count, hypotheses=count))


def after(job: Job, start: Decoded) -> Job:
    return job._replace(prefix=tuple(start.pieces), search=job.search._replace(hypotheses=1))
