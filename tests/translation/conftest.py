import asyncio

import msgspec
import pytest

from nmtserve.config.layers import read_layer
from nmtserve.engine.jobs import Search
from nmtserve.engine.lane import Ticket
from nmtserve.translation.document import Source
from nmtserve.translation.translator import Translator


@pytest.fixture(scope="session")
def translator(starter_repository):
    return Translator("t5-small", starter_repository / "t5-small" / "1")


@pytest.fixture(scope="session")
def translate_all(translator):
    """The best hypothesis of each text, as JSON would have it."""

    def run(texts, prefix="", **config):
        settings = translator.defaults.resolve([read_layer(config)], {})
        sources = [Source(text, settings, translator.codec.frame(settings.config), prefix) for text in texts]
        return [msgspec.to_builtins(best) for best, *_ in asyncio.run(translator.translate(sources))]

    return run


@pytest.fixture(scope="session")
def translate(translate_all):
    return lambda text, **options: translate_all([text], **options)[0]["text"]


@pytest.fixture(scope="session")
def decode_as(translator):
    """The engine's answer to a job, had it chosen these words. The attention is real."""
    decode = translator.queue.decode

    async def force(job, output):
        pieces = translator.codec.target.encode(output).pieces
        forced = job._replace(prefix=tuple(pieces), limit=len(pieces) + 1, search=Search())
        [decoded] = await decode(forced, Ticket(bulk=False))
        return decoded._replace(pieces=decoded.pieces[: len(pieces)], log_probability=0.0, finished=True)

    return force


@pytest.fixture
def script(translator, decode_as, monkeypatch):
    """Says what the model writes for each sentence that it reads. Its own words differ between processors."""

    def use(outputs):
        async def decode(job, ticket):
            _task, sentence = translator.codec.source.decode(list(job.source)).text.split(": ", 1)
            return [await decode_as(job, outputs[sentence])]

        monkeypatch.setattr(translator.queue, "decode", decode)

    return use
