"""Argos Translate's packages, which hold a CTranslate2 model."""

from pathlib import Path

from msgspec import Struct

from nmtserve.config.model import ModelConfig, Template
from nmtserve.models.choices import Choices
from nmtserve.models.families import Family, describe
from nmtserve.models.formats.converted import copy_weights
from nmtserve.models.json_file import read_json
from nmtserve.models.tokenizer_files import copy_tokenizer

METADATA_FILE = "metadata.json"


class Metadata(Struct):
    from_code: str
    to_code: str
    target_prefix: str = ""


def is_argos(folder: Path) -> bool:
    return (folder / METADATA_FILE).exists() and (folder / "model").is_dir()


def import_argos(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    metadata = read_json(folder / METADATA_FILE, Metadata)
    copy_weights(folder, weights, choices)
    choices = choices.or_pair(metadata.from_code, metadata.to_code)
    family = Family("argos", Template(target_prefix=tuple(metadata.target_prefix.split())))
    return describe(folder, copy_tokenizer(folder, weights), frozenset(), choices, family)
