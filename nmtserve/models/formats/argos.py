"""Argos Translate's packages, which hold a CTranslate2 model."""

from pathlib import Path

from msgspec import Struct

from nmtserve.config.model import ModelConfig, Template
from nmtserve.models.choices import Choices
from nmtserve.models.description import describe_model
from nmtserve.models.families import Family
from nmtserve.models.formats.converted import copy_weights
from nmtserve.models.json_file import read_json
from nmtserve.models.tokenizer_files import copy_tokenizer

METADATA_FILE = "metadata.json"


class ArgosMetadata(Struct):
    """The fields that are read from a package's metadata.json."""

    from_code: str
    to_code: str
    target_prefix: str = ""


def is_argos(folder: Path) -> bool:
    return (folder / METADATA_FILE).exists() and (folder / "model").is_dir()


def import_argos(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    metadata = read_json(folder / METADATA_FILE, ArgosMetadata)
    copy_weights(folder, weights, choices)
    choices = choices.with_default_languages(metadata.from_code, metadata.to_code)
    family = Family(name="argos", template=Template(target_prefix=tuple(metadata.target_prefix.split())))
    return describe_model(folder, family, tokenizer=copy_tokenizer(folder, weights), choices=choices)
