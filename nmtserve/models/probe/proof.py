"""The last step before a model is published: it loads and translates as the server will have it do."""

import asyncio
from pathlib import Path

import msgspec

from nmtserve.translation.context import RequestedSettings
from nmtserve.translation.source import Source
from nmtserve.translation.translator import Translator

NAME = "Maria"  # too short to be in another language, so that it always reaches the engine


def prove(name: str, version_folder: Path, sentence: str) -> tuple[str, str]:
    """The sentence's translation, and the engine that made it."""
    translator = Translator(name, version_folder, "CPU")
    try:
        for target in translator.config.languages.targets.keys() - {translator.config.source}:
            translator.context.settings(RequestedSettings((msgspec.json.encode({"target": target}),)))
        reply, _ = asyncio.run(translator.translate([Source(sentence), Source(NAME)]))
        return reply.text.decode(), translator.engine.name
    finally:
        translator.close()
