from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from nmtserve.config.model import ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.model_file import MODEL_FILE
from nmtserve.models.choices import Choices
from nmtserve.models.families import MARIAN, T5, Family, describe, recognise
from nmtserve.models.huggingface.bart import BartConfig, bart_spec
from nmtserve.models.huggingface.checkpoint import Checkpoint
from nmtserve.models.huggingface.layers import Layers
from nmtserve.models.huggingface.t5 import T5Config, t5_spec
from nmtserve.models.huggingface.vocabulary import read_vocabularies
from nmtserve.models.json_file import read_json
from nmtserve.models.tokenizer_files import copy_tokenizer


class Architecture(NamedTuple):
    config: type
    spec: Callable[[Any, Layers, tuple[list[str], list[str]]], Any]
    untagged_family: Family | None = None  # where the vocabulary has no language tokens


ARCHITECTURES = {
    "marian": Architecture(BartConfig, bart_spec, MARIAN),
    "m2m_100": Architecture(BartConfig, bart_spec),
    "mbart": Architecture(BartConfig, bart_spec),
    "t5": Architecture(T5Config, t5_spec, T5),
}


def is_checkpoint(folder: Path) -> bool:
    # Converted models are often shared with the checkpoint's config merged into their own.
    is_converted = any(folder.glob("*_vocabulary.*")) or (
        any(folder.glob(f"*/{MODEL_FILE}")) and not any([*folder.glob("*.safetensors"), *folder.glob("pytorch_model*")])
    )
    return "model_type" in read_json(folder / "config.json") and not is_converted


def architecture_of(folder: Path) -> Architecture:
    config = read_json(folder / "config.json")
    if "auto_map" in config:
        raise InvalidInput("The checkpoint needs code of its own (`auto_map` in config.json), which is never run.")
    kind = str(config["model_type"])
    if kind not in ARCHITECTURES:
        raise InvalidInput(f"Models of type {kind!r} are not supported. These are: {', '.join(ARCHITECTURES)}.")
    return ARCHITECTURES[kind]


def import_checkpoint(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    architecture = architecture_of(folder)
    shape = read_json(folder / "config.json", architecture.config)
    tokenizer = copy_tokenizer(folder, weights)
    vocabularies = read_vocabularies(folder, weights / tokenizer.source)
    tokens = frozenset(vocabularies[0])
    config = describe(folder, tokenizer, tokens, choices, recognise(tokens, architecture.untagged_family))

    spec = architecture.spec(shape, Layers(Checkpoint(folder), choices.quantization), vocabularies)
    spec.register_source_vocabulary(vocabularies[0])
    spec.register_target_vocabulary(vocabularies[1])
    spec.validate()
    spec.optimize()  # stores tied tensors once
    spec.save(str(weights))
    positions = getattr(shape, "max_position_embeddings", config.max_length)
    return msgspec.structs.replace(config, max_length=min(config.max_length, positions))
