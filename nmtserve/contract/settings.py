"""The keys that a request may set, with their bounds."""

from typing import Annotated, Any, Literal, get_type_hints

from msgspec import Meta, Struct, defstruct

from nmtserve.contract import limits

STARTER = "t5-small"  # the default model, where a repository has it

Name = Annotated[str, Meta(min_length=1, max_length=128)]
Term = Annotated[str, Meta(max_length=limits.GLOSSARY_TERM_LENGTH, pattern=r"\S")]
Tags = Annotated[tuple[Name, ...], Meta(max_length=256)]
Format = Literal["text", "html", "xml", "markdown"]
Mode = Literal["default", "alternatives"]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The settings that a request may override, with the defaults of a model's config.json."""

    model: Name | None = None
    source: Name | None = None
    target: Name | None = None
    n_best: Annotated[int, Meta(ge=1, le=limits.N_BEST)] | None = None
    beam_size: Annotated[int, Meta(ge=1, le=limits.BEAM_SIZE)] | None = None
    # Keep coverage_penalty out: with greedy search it can crash CTranslate2.
    length_penalty: Annotated[float, Meta(ge=0, le=3)] = 1.0
    repetition_penalty: Annotated[float, Meta(ge=1, le=3)] = 1.0
    no_repeat_ngram_size: Annotated[int, Meta(ge=0, le=16)] = 0
    align: bool = True
    align_sentences: bool = False
    split_sentences: bool = True
    split_lines: bool | None = None  # whether a line break ends a sentence; unless set, that depends
    format: Format = "text"
    ignore_tags: Tags = ()
    splitting_tags: Tags = ()
    non_splitting_tags: Tags = ()
    outline_detection: bool = True  # without it, XML's elements are inline unless they are splitting tags
    accelerator: Literal["_", "&"] | None = None  # marks a menu's access key in plain text
    glossary: Annotated[dict[Term, Term], Meta(max_length=limits.GLOSSARY_TERMS)] = {}


# The same fields as a request sends them: any may be null, which leaves that setting as it was.
Overrides: Any = defstruct(
    "Overrides",
    [(name, annotation | None, None) for name, annotation in get_type_hints(Settings, include_extras=True).items()],
    namespace={"__doc__": "Overrides of the model's config.json."},
    forbid_unknown_fields=True,
)
