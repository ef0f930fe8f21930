import asyncio
from contextlib import suppress
from functools import partial

import msgspec
import pytest

from nmtserve.engine.jobs import Decoded, Search
from nmtserve.engine.lane import Ticket
from nmtserve.translation.context import RequestedSettings
from nmtserve.translation.source import Source
from nmtserve.translation.translator import Translator


@pytest.fixture(scope="session")
def run():
    """One event loop for all tests, as a model has."""
    loop = asyncio.new_event_loop()
    yield loop.run_until_complete
    for task in asyncio.all_tasks(loop):  # those that listened to workers
        task.cancel()
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(task)
    loop.close()


@pytest.fixture(scope="session")
def translator(starter_weights):
    translator = Translator("t5-small", starter_weights.parent)
    yield translator
    translator.close()


@pytest.fixture(scope="session")
def translate_all(translator, run):
    """The best hypothesis of each text."""

    def best(texts, prefix="", **config):
        sources = [Source(text, RequestedSettings((msgspec.json.encode(config),)), prefix) for text in texts]
        return [msgspec.json.decode(reply.hypotheses)[0] for reply in run(translator.translate(sources))]

    return best


@pytest.fixture(scope="session")
def translate(translate_all):
    return lambda text, **options: translate_all([text], **options)[0]["text"]


@pytest.fixture(scope="session")
def decode_as(translator):
    """The engine's answer to a job, had it chosen these words. The attention is real."""
    submit = partial(translator.queue.submit, ticket=Ticket(bulk=False))

    async def force(job, output):
        output, mean_score = output if isinstance(output, tuple) else (output, 0.0)
        pieces = translator.context.codec.target.encode(output).pieces
        forced = job._replace(prefix=tuple(pieces), limit=len(pieces) + 1, search=Search())
        [[decoded]] = await translator.context.codec.numbering.decode(submit, [forced])
        attention = decoded.attention if job.wants_attention else None  # as CTranslate2 has it
        return Decoded(decoded.pieces[: len(pieces)], mean_score, 1, True, attention)

    return force


@pytest.fixture
def script(translator, decode_as, monkeypatch):
    """Says what the model writes for each sentence that it reads. Its own words differ between processors.

    An output may come with its score. Returns the list of what it has read.
    """

    def use(outputs):
        seen, numbering = [], translator.context.codec.numbering

        async def decode(numbered_jobs):
            jobs = [numbering.spell_job(job) for job in numbered_jobs]
            read = [translator.context.codec.source.decode(list(job.source)).text.split(": ", 1)[1] for job in jobs]
            seen.extend(read)
            answers = [await decode_as(job, outputs[sentence]) for job, sentence in zip(jobs, read, strict=True)]
            return [[numbering.number_result(decoded)] for decoded in answers]

        monkeypatch.setattr(translator.queue, "submit", lambda jobs, ticket, rank: asyncio.ensure_future(decode(jobs)))
        return seen

    return use
