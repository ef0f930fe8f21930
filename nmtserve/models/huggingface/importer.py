"""Recognises a Transformers checkpoint, and converts it with the weight mapping for its `model_type`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from nmtserve.config.model import ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.model_file import MODEL_FILE
from nmtserve.models.choices import Choices
from nmtserve.models.description import describe_model
from nmtserve.models.families import MARIAN, T5, Family, recognise_family
from nmtserve.models.huggingface.bart import BartConfig, bart_spec
from nmtserve.models.huggingface.checkpoint import Checkpoint
from nmtserve.models.huggingface.layers import LayerCopier
from nmtserve.models.huggingface.t5 import T5Config, t5_spec
from nmtserve.models.huggingface.vocabulary import TokenLists, read_token_lists
from nmtserve.models.json_file import read_json
from nmtserve.models.tokenizer_files import copy_tokenizer


class Architecture(NamedTuple):
    """How to convert the checkpoints of one `model_type`."""

    config_type: type  # the struct that its config.json is read into
    build_spec: Callable[[Any, LayerCopier, TokenLists], Any]
    untagged_family: Family | None = None  # where the vocabulary has no language tokens


ARCHITECTURES = {
    "marian": Architecture(BartConfig, bart_spec, untagged_family=MARIAN),
    "m2m_100": Architecture(BartConfig, bart_spec),
    "mbart": Architecture(BartConfig, bart_spec),
    "t5": Architecture(T5Config, t5_spec, untagged_family=T5),
}


def is_checkpoint(folder: Path) -> bool:
    # Converted models are often shared with the checkpoint's config merged into their own.
    return "model_type" in read_json(folder / "config.json") and not is_converted(folder)


def is_converted(folder: Path) -> bool:
    """Tell whether the folder is a CTranslate2 model, or has one in a subfolder and no weights besides."""
    if any(folder.glob("*_vocabulary.*")):
        return True
    has_checkpoint_weights = any(folder.glob("*.safetensors")) or any(folder.glob("pytorch_model*"))
    return any(folder.glob(f"*/{MODEL_FILE}")) and not has_checkpoint_weights


def architecture_of(folder: Path) -> Architecture:
    """Return the checkpoint's architecture, or refuse one that is not supported."""
    config = read_json(folder / "config.json")
    if "auto_map" in config:
        raise InvalidInput("The checkpoint needs code of its own (`auto_map` in config.json), which is never run.")
    model_type = str(config["model_type"])
    if model_type not in ARCHITECTURES:
        raise InvalidInput(f"Models of type {model_type!r} are not supported. These are: {', '.join(ARCHITECTURES)}.")
    return ARCHITECTURES[model_type]


def import_checkpoint(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    architecture = architecture_of(folder)
    checkpoint_config = read_json(folder / "config.json", architecture.config_type)
    tokenizer = copy_tokenizer(folder, weights)
    tokens = read_token_lists(folder, weights / tokenizer.source)

    vocabulary = frozenset(tokens.source)
    family = recognise_family(vocabulary, otherwise=architecture.untagged_family)
    config = describe_model(folder, family, tokenizer=tokenizer, choices=choices, vocabulary=vocabulary)

    copier = LayerCopier(Checkpoint(folder), choices.quantization)
    spec = architecture.build_spec(checkpoint_config, copier, tokens)
    spec.register_source_vocabulary(tokens.source)
    spec.register_target_vocabulary(tokens.target)
    spec.validate()
    spec.optimize()  # stores tied tensors once
    spec.save(str(weights))

    positions = getattr(checkpoint_config, "max_position_embeddings", config.max_length)
    return msgspec.structs.replace(config, max_length=min(config.max_length, positions))
