"""A model's config.json: default settings, and everything that only its operator may decide."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.settings import Settings

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
WEIGHTS_FOLDER = "weights"  # beside config.json: the CTranslate2 model and the tokenizer's files
ANY_TARGET = "*"
ENVIRONMENT_VARIABLE = re.compile(r"\$\{(\w+)\}")  # ${HOME}

Positive = Annotated[int, Meta(ge=1)]


class Section(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The base of every object inside config.json."""


class Languages(Section, frozen=True):
    """BCP 47 codes, each with the model's own name for that language. Any source goes with any other target."""

    sources: dict[str, str]
    targets: dict[str, str]


class Template(Section, frozen=True):
    """What surrounds a sentence. `{source}` and `{target}` stand for the model's names of the languages."""

    text_prefix: str = ""  # is tokenized, whereas the three below hold whole tokens
    source_prefix: tuple[str, ...] = ()
    source_suffix: tuple[str, ...] = ()
    target_prefix: tuple[str, ...] = ()


class Alignment(Section, frozen=True):
    """How the model's attention is read as word alignment."""

    layer: int | None = None  # a record of what the weights were converted with
    heads: int = 0  # likewise: the mean of that layer's first heads, or with 0 of all
    shift: Literal[0, 1] = 0  # 1 reads a token's attention at the step where it is the decoder's input
    # A translation that gives its source a smaller share of its attention is invented. None is the family's.
    floor: Annotated[float, Meta(ge=0, le=1)] | None = None


class Operator(Section, frozen=True, kw_only=True, tag_field="op"):
    """A step of `preprocess`: a tokenizer or a source tag."""

    name: str | None = None  # lets inference_options address the operator


class SentencePiece(Operator, frozen=True, tag="sentencepiece"):
    """Tokenizes with SentencePiece."""

    source: str  # model files in the weights folder
    target: str


class MosesBpe(Operator, frozen=True, tag="moses_bpe"):
    """Tokenizes with Moses, and then with BPE."""

    source: str  # BPE codes in the weights folder
    target: str


class Tokenization(Operator, frozen=True, tag="tokenization"):
    """Tokenizes with OpenNMT's tokenizer."""

    source: dict[str, Any]  # pyonmttok options; paths are relative to the weights folder
    target: dict[str, Any]


class SourceTag(Operator, frozen=True, tag="source_tag"):
    """Puts the token `tags[value]` before the sentence, for models trained with domain or politeness tags."""

    tags: dict[str, str]
    value: str | None = None


class OptionMapping(Section, frozen=True):
    """Where in the config one of a request's options is written. Paths are keys joined by `/`."""

    option_path: str
    config_path: str | list[str]


class InferenceOptions(Section, frozen=True):
    """The `options` that a request may send, and what each one sets."""

    json_schema: dict[str, Any]
    options: list[OptionMapping]


class Serving(Section, frozen=True):
    """The engine and the resources that the model runs with. None leaves the choice to the server."""

    engine: Literal["auto", "stepping", "ctranslate2"] = "auto"
    max_batch_size: Positive | None = None
    timeout: Annotated[float, Meta(gt=0, le=limits.TIMEOUT_SECONDS)] = limits.TIMEOUT_SECONDS
    compute_type: str | None = None
    replicas: Positive | None = None
    text_workers: Positive | None = None
    lone_threads: Positive | None = None
    cache_mb: Annotated[int, Meta(ge=0)] = 16
    max_waiting_requests: Positive | None = None
    max_waiting_characters: Positive = 2 * limits.CHARACTERS


class ModelConfig(Settings, frozen=True, kw_only=True):
    """The whole of config.json: the defaults of a request's settings, and the description of the model."""

    format_version: int
    source: str  # the default pair
    target: str
    languages: Languages
    preprocess: tuple[SentencePiece | MosesBpe | Tokenization | SourceTag, ...]
    template: Template = Template()
    alignment: Alignment = Alignment()
    max_length: Annotated[int, Meta(ge=32)] = 512  # tokens that the model takes, and gives
    marker: Annotated[str, Meta(pattern=r"^[^\s{}]+\{\}[^\s{}]*$")] = "X{}"  # stands in for protected text
    # By target language or ANY_TARGET: the doubt beyond which a sentence is decoded again with a beam.
    doubt_thresholds: dict[str, float] = msgspec.field(default_factory=dict)
    # A lower score than this is a fault. None is the family's.
    lowest_score: Annotated[float, Meta(lt=0)] | None = None
    float16_safe: bool = True
    inference_options: InferenceOptions | None = None
    serving: Serving = Serving()
    family: str | None = None
    origin: str | None = None
    licence: str | None = None


def read_config(version_folder: Path) -> ModelConfig:
    """Read and validate the config.json of one version of a model."""
    try:
        text = (version_folder / CONFIG_FILE).read_text(encoding="utf-8-sig")
        values = msgspec.json.decode(text, type=dict)
        if values.get("format_version") != FORMAT_VERSION:
            raise ValueError(f"this release reads `format_version` {FORMAT_VERSION}")
        # As in a request, a setting that is null keeps its default.
        for setting in Settings.__struct_fields__:
            if values.get(setting) is None:
                values.pop(setting, None)
        return msgspec.convert(expand_settings(values), ModelConfig, strict=False)
    except FileNotFoundError:
        raise InvalidInput(f"{CONFIG_FILE} is missing.") from None
    except (ValueError, msgspec.MsgspecError) as error:
        raise InvalidInput(f"{CONFIG_FILE} is invalid: {error}") from None


def expand_settings(values: dict[str, Any]) -> dict[str, Any]:
    """Expand environment variables everywhere but in the glossary, whose terms may hold ${placeholders}."""
    return {key: value if key == "glossary" else expand_variables(value) for key, value in values.items()}


def expand_variables(value: Any) -> Any:
    """Replace ${NAME} in every string of a JSON value by that environment variable."""
    if isinstance(value, dict):
        return {key: expand_variables(item) for key, item in value.items()}
    if isinstance(value, list):
        return [expand_variables(item) for item in value]
    if isinstance(value, str):
        return ENVIRONMENT_VARIABLE.sub(read_variable, value)
    return value


def read_variable(match: re.Match[str]) -> str:
    name = match[1]
    if name not in os.environ:
        raise ValueError(f"the environment variable {name} is not set")
    return os.environ[name]
