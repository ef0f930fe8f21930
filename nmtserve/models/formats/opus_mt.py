"""OPUS-MT's own downloads, which are Marian models."""

import tempfile
from pathlib import Path

import yaml

from nmtserve.config.model import ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.vocabulary import read_vocabulary
from nmtserve.models.choices import Choices
from nmtserve.models.description import describe_model
from nmtserve.models.families import MARIAN, recognise_family
from nmtserve.models.tokenizer_files import copy_tokenizer

DECODER_FILE = "decoder.yml"


def is_opus_mt(folder: Path) -> bool:
    return (folder / DECODER_FILE).exists()


def import_opus_mt(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    convert_marian(folder, weights, choices)
    vocabulary = frozenset(read_vocabulary(weights, "source").tokens)
    family = recognise_family(vocabulary, otherwise=MARIAN)._replace(licence="cc-by-4.0")
    tokenizer = copy_tokenizer(folder, weights)
    return describe_model(
        folder, family, tokenizer=tokenizer, choices=choices, vocabulary=vocabulary, adds_end_token=True
    )


def convert_marian(folder: Path, weights: Path, choices: Choices) -> None:
    from ctranslate2.converters import MarianConverter  # slow to import where Transformers is installed

    decoder = yaml.safe_load((folder / DECODER_FILE).read_bytes())
    model = folder / Path(decoder["models"][0]).name
    vocabularies = [folder / Path(name).name for name in decoder["vocabs"]]
    for path in (model, *vocabularies):
        if not path.is_file():
            raise InvalidInput(f"{DECODER_FILE} names {path.name}, which is missing.")

    with tempfile.TemporaryDirectory() as scratch:
        yaml_vocabularies = [str(as_yaml(path, Path(scratch))) for path in vocabularies]
        converter = MarianConverter(str(model), yaml_vocabularies)
        converter.convert(str(weights), quantization=choices.quantization, force=True)


def as_yaml(vocabulary: Path, scratch: Path) -> Path:
    """Return the vocabulary as a YAML file. Later releases list one token a line, which the converter does not read."""
    if vocabulary.suffix.lower() in (".yml", ".yaml"):
        return vocabulary

    text = vocabulary.read_text(encoding="utf-8-sig")
    escaped_tokens = text.replace("'", "''").removesuffix("\n").split("\n")
    copy = scratch / vocabulary.name
    copy.write_text("".join(f"'{token}': {index}\n" for index, token in enumerate(escaped_tokens)), encoding="utf-8")
    return copy
