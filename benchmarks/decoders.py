"""The contestants of `engines.py`. Each takes jobs, and gives the pieces of each one's best hypothesis."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import chain, groupby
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


class Trial(NamedTuple):
    config: ModelConfig
    weights: Path
    jobs: list[Job]
    is_forced: bool  # every output runs to its limit

    def numbering(self) -> Numbering:
        return Numbering(*read_vocabularies(self.weights))


class Tuning(NamedTuple):
    compute_type: str
    replicas: int
    batch_size: int

    def __str__(self) -> str:
        return f"CTranslate2, {self.compute_type}, {self.replicas} × {self.batch_size}"


def tunings(trial: Trial) -> list[Tuning]:
    """On a GPU, the best for one sentence and for bulk work out of a wider search."""
    device = choose_device(trial.config)
    if device.kind == "cpu":
        return [Tuning("int8", device.replicas, 32)]
    return [Tuning("float16", 2, 1024), Tuning("float16", 4, 512)]


def stepping_engine(trial: Trial) -> AbstractContextManager[Decode]:
    model = read_model(trial.weights, *read_vocabularies(trial.weights), trial.config.max_length)
    return behind_a_queue(load_stepping_engine(model, choose_device(trial.config)), trial.numbering())


@contextmanager
def ctranslate2_engine(trial: Trial) -> Iterator[Decode]:
    """It gets the peers' beam and skips attention. In the server it would be greedy, and retry doubtful sentences."""
    engine = CTranslate2Engine(
        trial.config, trial.weights, choose_device(trial.config), trial.numbering(), trial.jobs[0]
    )
    with behind_a_queue(engine, trial.numbering()) as decode:
        yield lambda jobs: decode(
            [job._replace(search=job.search._replace(beam_size=BEAM), wants_attention=False) for job in jobs]
        )


@contextmanager
def behind_a_queue(engine: Engine, numbering: Numbering) -> Iterator[Decode]:
    async def decode(jobs: list[Job]) -> list[list[str]]:
        queue = Queue(engine, 0, Statistics())
        # The queue would decode equal sentences once, so each repetition is another owner's request.
        requests: dict[int, dict[int, Job]] = defaultdict(dict)
        repetitions: Counter[Job] = Counter()
        for index, job in enumerate(jobs):
            requests[repetitions[job]][index] = job
            repetitions[job] += 1
        calls = []
        for repetition, some in requests.items():
            submit = partial(queue.submit, ticket=Ticket(bulk=len(jobs) > 1, owner=str(repetition)))
            calls.append(numbering.decode(submit, [*some.values()]))
        replies = await asyncio.gather(*calls)
        answers = dict(zip(chain(*requests.values()), chain(*replies), strict=True))
        return [answers[index][0].pieces for index in range(len(jobs))]

    with closing(engine), closing(uvloop.new_event_loop()) as loop:
        yield lambda jobs: loop.run_until_complete(decode(jobs))


@contextmanager
def plain_ctranslate2(trial: Trial, tuning: Tuning) -> Iterator[Decode]:
    """Each batch has like lengths and its own limit, so that it has little padding and no loop holds it up long."""
    device = choose_device(trial.config).kind
    translator = ctranslate2.Translator(
        str(trial.weights), device, compute_type=tuning.compute_type, inter_threads=tuning.replicas, intra_threads=1
    )

    def decode(jobs: list[Job]) -> list[list[str]]:
        order = sorted(range(len(jobs)), key=lambda index: -len(jobs[index].source))
        groups = [list(group) for _, group in groupby(order, lambda index: trial.is_forced and jobs[index].limit)]
        results = []
        for group in groups:
            for first in range(0, len(group), tuning.batch_size):
                batch = [jobs[index] for index in group[first : first + tuning.batch_size]]
                results += translator.translate_batch(
                    [job.source for job in batch],
                    [job.prefix for job in batch] if batch[0].prefix else None,
                    beam_size=BEAM,
                    max_decoding_length=max(job.limit for job in batch),
                    asynchronous=True,
                )
        outputs = {index: result.result().hypotheses[0] for index, result in zip(order, results, strict=True)}
        return [outputs[index] for index in range(len(jobs))]

    yield decode
    translator.unload_model()
