"""The last step before a model is published: it loads and translates as the server will have it do."""

import asyncio
from pathlib import Path

import msgspec

from nmtserve.translation.context import RequestedSettings
from nmtserve.translation.source import Source
from nmtserve.translation.translator import Translator

SHORT_TEXT = "Maria"  # too short to be in another language, so that it always reaches the engine


def prove(name: str, version_folder: Path, sentence: str) -> tuple[str, str]:
    """Return the sentence's translation, and the name of the engine that made it."""
    translator = Translator(name, version_folder, "CPU")
    try:
        check_every_target(translator)
        reply, _ = asyncio.run(translator.translate([Source(sentence), Source(SHORT_TEXT)]))
        return reply.text.decode(), translator.engine.name
    finally:
        translator.close()


def check_every_target(translator: Translator) -> None:
    """Resolve a request's settings for each target language, which fails for one that cannot be served."""
    config = translator.config
    for target in config.languages.targets.keys() - {config.source}:
        layer = msgspec.json.encode({"target": target})
        translator.context.settings(RequestedSettings((layer,)))
