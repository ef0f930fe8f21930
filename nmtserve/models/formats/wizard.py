"""OpenNMT models with their nmt-wizard-docker configuration, of which only what serving needs is kept."""

from pathlib import Path
from typing import Any

import msgspec
from jsonschema import SchemaError
from jsonschema.validators import validator_for
from msgspec import Struct

from nmtserve.config.model import (
    InferenceOptions,
    ModelConfig,
    OptionMapping,
    Serving,
    SourceTag,
    Tokenization,
    expand_settings,
    expand_variables,
)
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.settings import Settings
from nmtserve.engine.vocabulary import read_vocabulary
from nmtserve.models.choices import Choices
from nmtserve.models.description import describe_model
from nmtserve.models.families import OPENNMT
from nmtserve.models.formats.converted import copy_weights
from nmtserve.models.formats.wizard_tokenization import import_tokenization
from nmtserve.models.json_file import read_json

TRAINING_OPERATORS = ("alignment", "noise")  # and every filter
SETTINGS = sorted(set(Settings.__struct_fields__) - {"model", "source", "target"})  # `model` is a training run's id
# Where the frameworks keep the decoding options that mean the same here.
FRAMEWORK_SETTINGS = {
    "options/config/params/beam_width": "beam_size",
    "options/config/params/num_hypotheses": "n_best",
    "options/config/infer/n_best": "n_best",
    "options/config/trans/beam_size": "beam_size",
    "options/config/trans/n_best": "n_best",
}
SETTING_BY_PATH = FRAMEWORK_SETTINGS | {name: name for name in SETTINGS}

Block = dict[str, Any]  # a JSON object of the configuration, such as one operator


class WizardConfig(Struct):
    """The parts of an nmt-wizard-docker configuration that are read by name."""

    source: str | None = None
    target: str | None = None
    tokenization: Block | None = None  # the first version of the format had this, and operators by name
    preprocess: list[Block] | dict[str, Block] = []
    postprocess: list[Block] | dict[str, Block] = []
    serving: Block = {}
    inference_options: InferenceOptions | None = None


def is_wizard_model(folder: Path) -> bool:
    config = read_json(folder / "config.json")
    return "preprocess" in config or "tokenization" in config


def import_wizard_model(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    file = choices.wizard_config or folder / "config.json"
    wizard = read_json(file, WizardConfig)
    check_postprocess(wizard)
    blocks = preprocess_blocks(wizard)
    served_blocks = select_served_blocks(blocks)
    copy_weights(folder, weights, choices)

    try:
        choices = choices.with_default_languages(expand_variables(wizard.source), expand_variables(wizard.target))
        operators = [import_operator(block, folder, weights, choices) for block in served_blocks]
        tokenizer = next(operator for operator in operators if isinstance(operator, Tokenization))

        values = msgspec.to_builtins(describe_model(folder, OPENNMT, tokenizer=tokenizer, choices=choices))
        settings = read_settings(read_json(file))
        settings["serving"] = known_fields(wizard.serving, Serving)
        values |= expand_settings(settings)
        values["preprocess"] = msgspec.to_builtins(operators)
        if wizard.inference_options:
            inference_options = import_inference_options(wizard.inference_options, blocks, served_blocks)
            values["inference_options"] = msgspec.to_builtins(inference_options)
        return msgspec.convert(values, ModelConfig, strict=False)
    except (ValueError, msgspec.MsgspecError) as error:
        raise InvalidInput(f"{file.name} is invalid: {error}") from None


def check_postprocess(wizard: WizardConfig) -> None:
    for block in as_list(wizard.postprocess):
        if applies_when_serving(block):
            raise InvalidInput(f"The postprocess operator {block.get('op')!r} is not supported.")


def preprocess_blocks(wizard: WizardConfig) -> list[Block]:
    """Return all preprocess operators in their order, from either version of the format."""
    blocks = as_list(wizard.preprocess)
    if wizard.tokenization:
        return blocks + as_list({"tokenization": wizard.tokenization})
    return blocks


def as_list(operators: list[Block] | dict[str, Block]) -> list[Block]:
    if isinstance(operators, list):
        return operators
    return [{"op": name, "name": name, **block} for name, block in operators.items()]


def applies_when_serving(block: Block) -> bool:
    kind = str(block.get("op"))
    is_for_training = kind in TRAINING_OPERATORS or kind.endswith("_filter")
    return not block.get("disabled") and not is_for_training


def select_served_blocks(blocks: list[Block]) -> list[Block]:
    """Return the source tags and the last tokenization. Refuse any other operator that would apply."""
    active = [block for block in blocks if applies_when_serving(block)]
    for block in active:
        if block.get("op") not in ("tokenization", "source_tag"):
            raise InvalidInput(
                f"The preprocess operator {block.get('op')!r} is not supported; tokenization and source_tag are."
            )

    tokenizations = [block for block in active if block["op"] == "tokenization"]
    if not tokenizations:
        raise InvalidInput("The configuration has no `tokenization` operator.")
    # Each tokenization starts again from the plain text, so the model only ever saw the last.
    return [block for block in active if block["op"] == "source_tag" or block is tokenizations[-1]]


def import_operator(block: Block, folder: Path, weights: Path, choices: Choices) -> Tokenization | SourceTag:
    if block["op"] == "tokenization":
        return import_tokenization(block, folder, weights, choices)
    return import_source_tag(block, weights)


def import_source_tag(block: Block, weights: Path) -> SourceTag:
    operator = msgspec.convert(expand_variables(known_fields(block, SourceTag)), SourceTag)
    if unknown_tags := read_vocabulary(weights, "source").missing_tokens(list(operator.tags.values())):
        raise InvalidInput(f"The model's vocabulary lacks the tag {min(unknown_tags)!r}.")
    return operator


def known_fields(block: Block, struct: type[Struct]) -> Block:
    """Return the part of the block that `struct` has fields for."""
    return {key: value for key, value in block.items() if key in struct.__struct_fields__}


def read_settings(config: Block) -> Block:
    """Return the decoding settings that the configuration has, under nmtserve's names."""
    settings = {}
    for path, name in SETTING_BY_PATH.items():
        value = value_at(config, path)
        if value is not None:
            settings[name] = value
    return settings


def value_at(config: Block, path: str) -> Any:
    """Return the value at a path such as `options/config/infer`, or None."""
    value: Any = config
    for key in path.split("/"):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def import_inference_options(
    options: InferenceOptions, blocks: list[Block], served_blocks: list[Block]
) -> InferenceOptions:
    """Return the options with each `config_path` pointing into the imported config."""
    try:
        validator_for(options.json_schema).check_schema(options.json_schema)
    except SchemaError as error:
        raise InvalidInput(f"The json_schema of inference_options is invalid: {error.message}") from None

    mappings = []
    for mapping in options.options:
        paths = [mapping.config_path] if isinstance(mapping.config_path, str) else mapping.config_path
        imported_paths = [import_config_path(path, blocks, served_blocks) for path in paths]
        kept_paths = [path for path in imported_paths if path]
        if kept_paths:
            config_path = kept_paths[0] if len(kept_paths) == 1 else kept_paths
            mappings.append(OptionMapping(mapping.option_path, config_path))
    return InferenceOptions(options.json_schema, mappings)


def import_config_path(path: str, blocks: list[Block], served_blocks: list[Block]) -> str | None:
    """Return where a `config_path` points in the imported config, or None if it is to an operator that was left out."""
    if path in SETTING_BY_PATH:
        return SETTING_BY_PATH[path]

    # An operator is addressed by its index or its name: preprocess/3/value, preprocess/politeness/value.
    section, _, rest = path.partition("/")
    address, _, key = rest.partition("/")
    for index, block in enumerate(blocks):
        if section != "preprocess" or address not in (str(index), block.get("name")):
            continue
        if not applies_when_serving(block):
            return None
        if block["op"] == "source_tag" and key in ("", "value"):
            new_address = block.get("name") or served_blocks.index(block)
            return f"preprocess/{new_address}/value"
    raise InvalidInput(f"The config_path {path!r} leads to no decoding setting and to no source_tag operator.")
