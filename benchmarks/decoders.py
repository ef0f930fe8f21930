"""The contestants of `engines.py`. Each takes jobs, and gives the pieces of each one's best hypothesis."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import batched, chain, groupby
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import uvloop

from nmtserve.config.model import ModelConfig
from nmtserve.engine.ctranslate2.engine import CTranslate2Engine
from nmtserve.engine.device import choose_device
from nmtserve.engine.jobs import Job
from nmtserve.engine.lane import Ticket
from nmtserve.engine.loading import load_stepping_engine
from nmtserve.engine.numbering import Numbering
from nmtserve.engine.protocol import Engine
from nmtserve.engine.queue import Queue
from nmtserve.engine.statistics import Statistics
from nmtserve.engine.stepping.model.architecture import read_model
from nmtserve.engine.vocabulary import read_vocabularies

BEAM = 2
Decode = Callable[[list[Job]], list[list[str]]]


class DecodingTask(NamedTuple):
    """A model, and the jobs that every contestant decodes with it."""

    config: ModelConfig
    weights: Path
    jobs: list[Job]
    is_forced: bool  # every output runs to its limit

    def numbering(self) -> Numbering:
        return Numbering(*read_vocabularies(self.weights))


class Tuning(NamedTuple):
    """The settings that plain CTranslate2 runs with."""

    compute_type: str
    replicas: int
    batch_size: int

    def __str__(self) -> str:
        return f"CTranslate2, {self.compute_type}, {self.replicas} × {self.batch_size}"


def tunings(task: DecodingTask) -> list[Tuning]:
    """Return the settings to try. On a GPU, they are the best of a wider search for one sentence and for bulk work."""
    device = choose_device(task.config)
    if device.kind == "cpu":
        return [Tuning("int8", replicas=device.replicas, batch_size=32)]
    return [Tuning("float16", replicas=2, batch_size=1024), Tuning("float16", replicas=4, batch_size=512)]


def stepping_engine(task: DecodingTask) -> AbstractContextManager[Decode]:
    model = read_model(task.weights, *read_vocabularies(task.weights), task.config.max_length)
    engine = load_stepping_engine(model, choose_device(task.config))
    return behind_a_queue(engine, task.numbering())


@contextmanager
def ctranslate2_engine(task: DecodingTask) -> Iterator[Decode]:
    """Run it with the peers' beam and no attention. In the server it would be greedy, and retry doubtful sentences."""

    def as_for_peers(job: Job) -> Job:
        return job._replace(search=job.search._replace(beam_size=BEAM), wants_attention=False)

    warm_up = task.jobs[0]
    engine = CTranslate2Engine(task.config, task.weights, choose_device(task.config), task.numbering(), warm_up)
    with behind_a_queue(engine, task.numbering()) as decode:
        yield lambda jobs: decode([as_for_peers(job) for job in jobs])


@contextmanager
def behind_a_queue(engine: Engine, numbering: Numbering) -> Iterator[Decode]:
    """Feed the engine from a queue on an event loop, as the server does, and close it afterwards."""

    async def decode(jobs: list[Job]) -> list[list[str]]:
        queue = Queue(engine, cache_bytes=0, statistics=Statistics())
        # The queue would decode equal sentences once, so each repetition is another owner's request.
        requests = split_repetitions(jobs)
        calls = []
        for owner, indexes in enumerate(requests):
            submit = partial(queue.submit, ticket=Ticket(bulk=len(jobs) > 1, owner=str(owner)))
            calls.append(numbering.decode(submit, [jobs[index] for index in indexes]))
        replies = await asyncio.gather(*calls)
        hypotheses = dict(zip(chain(*requests), chain(*replies), strict=True))
        return [hypotheses[index][0].pieces for index in range(len(jobs))]

    with closing(engine), closing(uvloop.new_event_loop()) as loop:
        yield lambda jobs: loop.run_until_complete(decode(jobs))


def split_repetitions(jobs: list[Job]) -> list[list[int]]:
    """Return the indexes of the jobs that come for the first time, of those that come for the second, and so on."""
    indexes: dict[int, list[int]] = defaultdict(list)
    times_seen: Counter[Job] = Counter()
    for index, job in enumerate(jobs):
        indexes[times_seen[job]].append(index)
        times_seen[job] += 1
    return list(indexes.values())


@contextmanager
def plain_ctranslate2(task: DecodingTask, tuning: Tuning) -> Iterator[Decode]:
    """Call CTranslate2 directly.

    Each batch has like lengths and its own limit, so that it has little padding and no loop holds it up long.
    """
    translator = ctranslate2.Translator(
        str(task.weights),
        choose_device(task.config).kind,
        compute_type=tuning.compute_type,
        inter_threads=tuning.replicas,
        intra_threads=1,
    )

    def make_batches(jobs: list[Job]) -> Iterator[tuple[Job, ...]]:
        if task.is_forced:
            # A forced output runs to its batch's limit, so only jobs with equal limits can share one.
            for _, group in groupby(jobs, key=lambda job: job.limit):
                yield from batched(group, tuning.batch_size)
        else:
            yield from batched(jobs, tuning.batch_size)

    def decode(jobs: list[Job]) -> list[list[str]]:
        longest_first = sorted(range(len(jobs)), key=lambda index: -len(jobs[index].source))
        futures = []
        for batch in make_batches([jobs[index] for index in longest_first]):
            futures += translator.translate_batch(
                [job.source for job in batch],
                [job.prefix for job in batch] if batch[0].prefix else None,
                beam_size=BEAM,
                max_decoding_length=max(job.limit for job in batch),
                asynchronous=True,
            )
        outputs = {index: future.result().hypotheses[0] for index, future in zip(longest_first, futures, strict=True)}
        return [outputs[index] for index in range(len(jobs))]

    yield decode
    translator.unload_model()
