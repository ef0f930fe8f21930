import asyncio

import msgspec
import pytest

from nmtserve.engine.jobs import Decoded, Search
from nmtserve.engine.lane import Ticket
from nmtserve.translation.source import Source
from nmtserve.translation.tools import Asked
from nmtserve.translation.translator import Translator


@pytest.fixture(scope="session")
def run():
    """One event loop for all tests, as a model has."""
    loop = asyncio.new_event_loop()
    yield loop.run_until_complete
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
        sources = [Source(text, Asked((msgspec.json.encode(config),)), prefix) for text in texts]
        return [msgspec.json.decode(reply.hypotheses)[0] for reply in run(translator.translate(sources))]

    return best


@pytest.fixture(scope="session")
def translate(translate_all):
    return lambda text, **options: translate_all([text], **options)[0]["text"]


@pytest.fixture(scope="session")
def decode_as(translator):
    """The engine's answer to a job, had it chosen these words. The attention is real."""
    decode = translator.queue.decode

    async def force(job, output):
        output, mean_score = output if isinstance(output, tuple) else (output, 0.0)
        pieces = translator.tools.codec.target.encode(output).pieces
        forced = job._replace(prefix=tuple(pieces), limit=len(pieces) + 1, search=Search())
        [[decoded]] = await decode([forced], Ticket(bulk=False))
        attention = decoded.attention if job.wants_attention else None  # as CTranslate2 has it
        return Decoded(decoded.pieces[: len(pieces)], mean_score, 1, True, attention)

    return force


@pytest.fixture
def script(translator, decode_as, monkeypatch):
    """Says what the model writes for each sentence that it reads. Its own words differ between processors.

    An output may come with its score. Returns the list of what it has read.
    """

    def use(outputs):
        seen = []

        async def decode(jobs, ticket, rank):
            read = [translator.tools.codec.source.decode(list(job.source)).text.split(": ", 1)[1] for job in jobs]
            seen.extend(read)
            return [[await decode_as(job, outputs[sentence])] for job, sentence in zip(jobs, read, strict=True)]

        monkeypatch.setattr(translator.queue, "decode", decode)
        return seen

    return use
