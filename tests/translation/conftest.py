import asyncio

import msgspec
import pytest

from nmtserve.config.layers import read_layer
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
