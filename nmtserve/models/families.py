"""What sets the model families apart once their weights are converted, as data."""

import re
from pathlib import Path
from typing import NamedTuple

import msgspec

from nmtserve.config.model import (
    FORMAT_VERSION,
    Languages,
    ModelConfig,
    MosesBpe,
    SentencePiece,
    Template,
    Tokenization,
)
from nmtserve.contract.errors import InvalidInput
from nmtserve.models.choices import Choices
from nmtserve.models.language_codes import by_bcp47, checked_tag, default_pair, english_name, narrow
from nmtserve.models.model_card import listed_languages, stated_languages, stated_licence, tokenizer_languages

END = ("</s>",)
TRADITIONAL = "們這說"  # a vocabulary with these reads both scripts of Chinese
TAGGED = Template(source_prefix=("{source}",), source_suffix=END, target_prefix=("{target}",))


class Family(NamedTuple):
    name: str
    template: Template
    signature: str = ""  # a pattern for a token that only this family has
    source_token: str | None = None  # patterns for the tokens that name languages; the group is the code
    target_token: str | None = None
    usual_sources: tuple[str, ...] = ()  # for a family that names languages in English words
    usual_targets: tuple[str, ...] = ()
    float16_safe: bool = True
    licence: str | None = None


NLLB_TOKEN = r"([a-z]{3}_[A-Z][a-z]{3})"
M2M_TOKEN = r"__([a-z]{2,3})__"
MBART_TOKEN = r"\[?([a-z]{2})_[A-Z]{2}\]?"  # the second half is often no country; fairseq adds the brackets
MADLAD_TOKEN = r"<2([a-z]{2,3}(?:[_-][A-Za-z]{2,4})?)>"
MARIAN_TOKEN = r">>(\w+)<<"

T5 = Family(
    "t5",
    Template(text_prefix="translate {source} to {target}:", source_suffix=END),
    "<extra_id_0>",
    usual_sources=("en",),
    usual_targets=("de", "fr", "ro"),
    float16_safe=False,
)
FAMILIES = (
    Family("nllb", TAGGED, "eng_Latn", NLLB_TOKEN, NLLB_TOKEN, licence="cc-by-nc-4.0"),
    Family("m2m-100", TAGGED, "__en__", M2M_TOKEN, M2M_TOKEN, licence="mit"),
    Family("mbart-50", TAGGED, r"\[?sl_SI\]?", MBART_TOKEN, MBART_TOKEN),
    Family(
        "madlad-400",
        Template(text_prefix="{target}", source_suffix=END),
        "<2en>",
        MADLAD_TOKEN,
        MADLAD_TOKEN,
        float16_safe=False,
        licence="apache-2.0",
    ),
    Family("marian", Template(source_prefix=("{target}",), source_suffix=END), MARIAN_TOKEN, target_token=MARIAN_TOKEN),
    T5,
)
MARIAN = Family("marian", Template(source_suffix=END))  # with one target, no token gives it away
PLAIN = Family("opennmt", Template())


def recognise(vocabulary: frozenset[str], otherwise: Family | None) -> Family:
    for family in FAMILIES:
        if any(map(re.compile(family.signature).fullmatch, vocabulary)):
            return family
    if vocabulary & {"en_XX", "[en_XX]"}:
        raise InvalidInput("mBART-25 is not supported; mBART-50 is.")
    if otherwise is None:
        raise InvalidInput("The tokenizer's files list no language tokens: is special_tokens_map.json missing?")
    return otherwise


def describe(
    folder: Path,
    tokenizer: SentencePiece | MosesBpe | Tokenization,
    vocabulary: frozenset[str],
    choices: Choices,
    family: Family,
    adds_end_token: bool = False,
) -> ModelConfig:
    """The config of the model in `folder`, as far as its files tell. `vocabulary` is that of the source side."""

    def side(name: str, token: str | None, usual: tuple[str, ...], wanted: tuple[str, ...]) -> dict[str, str]:
        if token:
            matches = list(filter(None, map(re.compile(token).fullmatch, vocabulary)))
            trained = listed_languages(folder, name)
            known = by_bcp47((match[1], match[0]) for match in [m for m in matches if m[1] in trained] or matches)
            return narrow(known, wanted, name) if wanted else known
        stated = by_bcp47((code, code) for code in stated_languages(folder, name))
        named = choices.pair[name == "target" :][:1]
        return {tag: english_name(tag) for tag in map(checked_tag, wanted or usual or stated or named)}

    sources = side("source", family.source_token, family.usual_sources, choices.sources)
    targets = side("target", family.target_token, family.usual_targets, choices.targets)
    if "zh" in sources and not choices.sources and vocabulary.issuperset(TRADITIONAL):
        sources.setdefault("zh-Hant", sources["zh"])
    languages = Languages(sources, targets)
    if choices.pair:  # a model for a group of languages may lack this one
        narrow(sources, choices.pair[:1], "source")
        narrow(targets, choices.pair[1:], "target")
    source, target = default_pair(
        languages,
        [*choices.sources, *choices.pair[:1], "en", *tokenizer_languages(folder, "source")[:1]],
        [*choices.targets, *choices.pair[1:], *tokenizer_languages(folder, "target")[:1], "de", "en", "fr", "es"],
    )
    if len(languages.targets) > 1 and b"{target}" not in msgspec.json.encode(family.template):
        raise InvalidInput("The model has no token to choose a target language with: give one --target.")
    return ModelConfig(
        format_version=FORMAT_VERSION,
        source=source,
        target=target,
        languages=languages,
        preprocess=(tokenizer,),
        template=msgspec.structs.replace(family.template, source_suffix=()) if adds_end_token else family.template,
        float16_safe=family.float16_safe,
        family=family.name,
        licence=stated_licence(folder) or family.licence,
    )
