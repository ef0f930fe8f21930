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
    """A function that returns the best hypothesis of each text, as a reply's JSON has it."""

    def best(texts, prefix="", **config):
        settings = RequestedSettings((msgspec.json.encode(config),))
        sources = [Source(text, settings, prefix) for text in texts]
        return [msgspec.json.decode(reply.hypotheses)[0] for reply in run(translator.translate(sources))]

    return best


@pytest.fixture(scope="session")
def translate(translate_all):
    """A function that returns the best translation of one text."""
    return lambda text, **options: translate_all([text], **options)[0]["text"]


@pytest.fixture(scope="session")
def decode_as(translator):
    """A function that returns the engine's answer to a job, had it chosen the given words. The attention is real."""
    submit = partial(translator.queue.submit, ticket=Ticket(bulk=False))

    async def force(job, output):
        output, mean_score = output if isinstance(output, tuple) else (output, 0.0)
        pieces = translator.context.codec.target.encode(output).pieces
        forced = job._replace(prefix=tuple(pieces), limit=len(pieces) + 1, search=Search())
        [[decoded]] = await translator.context.codec.numbering.decode(submit, [forced])
        attention = decoded.attention if job.wants_attention else None  # as CTranslate2 has it
        return Decoded(decoded.pieces[: len(pieces)], mean_score, chosen_tokens=1, finished=True, attention=attention)

    return force


@pytest.fixture
def script(translator, decode_as, monkeypatch):
    """A function that says what the model writes for each sentence, as its own words differ between processors.

    An output may come with its score, and a dict gives one for each beam size. The function returns a list that fills
    with the sentences that the model reads.
    """
    codec = translator.context.codec

    def use(outputs):
        seen = []

        async def answer(numbered_job):
            job = codec.numbering.spell_job(numbered_job)
            _task_prefix, sentence = codec.source.decode(list(job.source)).text.split(": ", 1)
            seen.append(sentence)
            output = outputs[sentence]
            if isinstance(output, dict):
                output = output[job.search.beam_size]
            return [codec.numbering.number_result(await decode_as(job, output))]

        async def decode(jobs):
            return [await answer(job) for job in jobs]

        monkeypatch.setattr(translator.queue, "submit", lambda jobs, ticket, rank: asyncio.ensure_future(decode(jobs)))
        return seen

    return use
