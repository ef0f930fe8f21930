"""OPUS-MT's own downloads, which are Marian models."""

import tempfile
from pathlib import Path

import yaml

from nmtserve.config.model import ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.vocabulary import read_vocabulary
from nmtserve.models.choices import Choices
from nmtserve.models.families import MARIAN, describe, recognise
from nmtserve.models.tokenizer_files import copy_tokenizer

DECODER_FILE = "decoder.yml"


def import_opus_mt(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    from ctranslate2.converters import MarianConverter  # slow to import where Transformers is installed

    decoder = yaml.safe_load((folder / DECODER_FILE).read_bytes())
    model, *vocabularies = (folder / Path(name).name for name in (decoder["models"][0], *decoder["vocabs"]))
    for path in (model, *vocabularies):
        if not path.is_file():
            raise InvalidInput(f"{DECODER_FILE} names {path.name}, which is missing.")
    with tempfile.TemporaryDirectory() as scratch:
        converter = MarianConverter(str(model), [str(as_yaml(path, Path(scratch))) for path in vocabularies])
        converter.convert(str(weights), quantization=choices.quantization, force=True)

    vocabulary = frozenset(read_vocabulary(weights, "source").tokens)
    family = recognise(vocabulary, otherwise=MARIAN)._replace(licence="cc-by-4.0")
    return describe(folder, copy_tokenizer(folder, weights), vocabulary, choices, family, adds_end_token=True)


def as_yaml(vocabulary: Path, scratch: Path) -> Path:
    """Later releases list one token a line, which the converter does not read."""
    if vocabulary.suffix.lower() in (".yml", ".yaml"):
        return vocabulary
    tokens = vocabulary.read_text(encoding="utf-8-sig").replace("'", "''").removesuffix("\n").split("\n")
    copy = scratch / vocabulary.name
    copy.write_text("".join(f"'{token}': {index}\n" for index, token in enumerate(tokens)), encoding="utf-8")
    return copy
