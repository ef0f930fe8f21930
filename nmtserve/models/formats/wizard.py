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
from nmtserve.models.families import PLAIN, describe
from nmtserve.models.formats.converted import copy_weights
from nmtserve.models.formats.wizard_tokenization import import_options
from nmtserve.models.json_file import read_json

TRAINING_OPERATORS = ("alignment", "noise")  # and every filter
SETTINGS = sorted(set(Settings.__struct_fields__) - {"model", "source", "target"})  # `model` is a training run's id
# Where the frameworks keep the decoding options that mean the same here.
SETTING_AT = {
    "options/config/params/beam_width": "beam_size",
    "options/config/params/num_hypotheses": "n_best",
    "options/config/infer/n_best": "n_best",
    "options/config/trans/beam_size": "beam_size",
    "options/config/trans/n_best": "n_best",
} | {name: name for name in SETTINGS}

Block = dict[str, Any]


class WizardConfig(Struct):
    source: str | None = None
    target: str | None = None
    tokenization: Block | None = None  # the first version of the format had this, and operators by name
    preprocess: list[Block] | dict[str, Block] = []
    postprocess: list[Block] | dict[str, Block] = []
    serving: Block = {}
    inference_options: InferenceOptions | None = None


def is_wizard_model(folder: Path) -> bool:
    return not {"preprocess", "tokenization"}.isdisjoint(read_json(folder / "config.json"))


def import_wizard_model(folder: Path, weights: Path, choices: Choices) -> ModelConfig:
    file = choices.wizard_config or folder / "config.json"
    wizard = read_json(file, WizardConfig)
    if refused := [block.get("op") for block in as_list(wizard.postprocess) if applies(block)]:
        raise InvalidInput(f"The postprocess operator {refused[0]!r} is not supported.")
    blocks = as_list(wizard.preprocess) + as_list({"tokenization": wizard.tokenization} if wizard.tokenization else {})
    kept = keep_operators(blocks)
    copy_weights(folder, weights, choices)
    try:
        choices = choices.or_pair(expand_variables(wizard.source), expand_variables(wizard.target))
        operators = [import_operator(block, folder, weights, choices) for block in kept]
        tokenizer = next(operator for operator in operators if isinstance(operator, Tokenization))
        serving = {key: value for key, value in wizard.serving.items() if key in Serving.__struct_fields__}
        values = msgspec.to_builtins(describe(folder, tokenizer, frozenset(), choices, PLAIN))
        values |= expand_settings({**read_settings(read_json(file)), "serving": serving})
        values["preprocess"] = msgspec.to_builtins(operators)
        if wizard.inference_options:
            values["inference_options"] = msgspec.to_builtins(import_mappings(wizard.inference_options, blocks, kept))
        return msgspec.convert(values, ModelConfig, strict=False)
    except (ValueError, msgspec.MsgspecError) as error:
        raise InvalidInput(f"{file.name} is invalid: {error}") from None


def as_list(operators: list[Block] | dict[str, Block]) -> list[Block]:
    if isinstance(operators, list):
        return operators
    return [{"op": name, "name": name, **block} for name, block in operators.items()]


def applies(block: Block) -> bool:
    kind = str(block.get("op"))
    return not (block.get("disabled") or kind in TRAINING_OPERATORS or kind.endswith("_filter"))


def keep_operators(blocks: list[Block]) -> list[Block]:
    active = [block for block in blocks if applies(block)]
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
        source, target = (import_options(block, side, folder, weights, choices) for side in ("source", "target"))
        return Tokenization(name=block.get("name"), source=source, target=target)
    fields = {key: value for key, value in block.items() if key in SourceTag.__struct_fields__}
    tag = msgspec.convert(expand_variables(fields), SourceTag)
    if unknown := read_vocabulary(weights, "source").lacks([*tag.tags.values()]):
        raise InvalidInput(f"The model's vocabulary lacks the tag {min(unknown)!r}.")
    return tag


def read_settings(config: Block) -> Block:
    settings = {}
    for path, name in SETTING_AT.items():
        value: Any = config
        for key in path.split("/"):
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            settings[name] = value
    return settings


def import_mappings(options: InferenceOptions, blocks: list[Block], kept: list[Block]) -> InferenceOptions:
    try:
        validator_for(options.json_schema).check_schema(options.json_schema)
    except SchemaError as error:
        raise InvalidInput(f"The json_schema of inference_options is invalid: {error.message}") from None
    mappings = []
    for mapping in options.options:
        paths = [mapping.config_path] if isinstance(mapping.config_path, str) else mapping.config_path
        if moved := [new for path in paths if (new := move_path(path, blocks, kept))]:
            mappings.append(OptionMapping(mapping.option_path, moved[0] if len(moved) == 1 else moved))
    return InferenceOptions(options.json_schema, mappings)


def move_path(path: str, blocks: list[Block], kept: list[Block]) -> str | None:
    """Where a `config_path` points in the imported config, or None if it is to an operator that was left out."""
    if path in SETTING_AT:
        return SETTING_AT[path]
    section, _, inside = path.partition("/")
    address, _, key = inside.partition("/")
    for index, block in enumerate(blocks):
        if section == "preprocess" and address in (str(index), block.get("name")):
            if not applies(block):
                return None
            if block["op"] == "source_tag" and key in ("", "value"):
                return f"preprocess/{block.get('name') or kept.index(block)}/value"
    raise InvalidInput(f"The config_path {path!r} leads to no decoding setting and to no source_tag operator.")
