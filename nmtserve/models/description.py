"""A model's first config: what its files, its family and the user's choices tell, before it has been run."""

import re
from pathlib import Path

import msgspec

from nmtserve.config.model import FORMAT_VERSION, Languages, ModelConfig, MosesBpe, SentencePiece, Tokenization
from nmtserve.contract.errors import InvalidInput
from nmtserve.models.choices import Choices, Side
from nmtserve.models.families import Family
from nmtserve.models.language_codes import (
    NamedLanguage,
    by_bcp47,
    checked_tag,
    default_pair,
    english_name,
    select_languages,
)
from nmtserve.models.model_card import stated_languages, stated_licence, tokenizer_languages, trained_languages

TRADITIONAL_CHARACTERS = "們這說"  # a vocabulary with these reads both scripts of Chinese
COMMON_TARGETS = ("de", "en", "fr", "es")  # the default target is the first of these, if nothing else tells


def describe_model(
    folder: Path,
    family: Family,
    *,
    tokenizer: SentencePiece | MosesBpe | Tokenization,
    choices: Choices,
    vocabulary: frozenset[str] = frozenset(),
    adds_end_token: bool = False,
) -> ModelConfig:
    """Return the config of the model in `folder`, as far as its files tell.

    `vocabulary` is that of the source side. With `adds_end_token`, CTranslate2 ends each source by itself.
    """
    languages = find_languages(folder, family, vocabulary, choices)
    source, target = choose_default_pair(folder, languages, choices)

    template = family.template
    can_choose_target = b"{target}" in msgspec.json.encode(template)
    if len(languages.targets) > 1 and not can_choose_target:
        raise InvalidInput("The model has no token to choose a target language with: give one --target.")
    if adds_end_token:
        template = msgspec.structs.replace(template, source_suffix=())

    return ModelConfig(
        format_version=FORMAT_VERSION,
        source=source,
        target=target,
        languages=languages,
        preprocess=(tokenizer,),
        template=template,
        float16_safe=family.float16_safe,
        family=family.name,
        licence=stated_licence(folder) or family.licence,
    )


def find_languages(folder: Path, family: Family, vocabulary: frozenset[str], choices: Choices) -> Languages:
    def on_side(side: Side, token_pattern: str | None, usual: tuple[str, ...]) -> dict[str, str]:
        wanted = choices.languages(side)
        if token_pattern:
            known = languages_with_tokens(vocabulary, token_pattern, trained_languages(folder, side))
            return select_languages(known, wanted, side) if wanted else known
        stated = by_bcp47(NamedLanguage(code, name=code) for code in stated_languages(folder, side))
        codes = wanted or usual or stated or choices.pair_languages(side)
        return {tag: english_name(tag) for tag in map(checked_tag, codes)}

    sources = on_side("source", family.source_token, family.usual_sources)
    targets = on_side("target", family.target_token, family.usual_targets)
    if "zh" in sources and not choices.sources and vocabulary.issuperset(TRADITIONAL_CHARACTERS):
        sources.setdefault("zh-Hant", sources["zh"])

    # These refuse a model for a group of languages that lacks the requested one.
    select_languages(sources, choices.pair_languages("source"), "source")
    select_languages(targets, choices.pair_languages("target"), "target")
    return Languages(sources, targets)


def languages_with_tokens(vocabulary: frozenset[str], token_pattern: str, trained_codes: list[str]) -> dict[str, str]:
    """Return each language's token. If any are among `trained_codes`, return only those."""
    matches = map(re.compile(token_pattern).fullmatch, vocabulary)
    languages = [NamedLanguage(code=match[1], name=match[0]) for match in matches if match]
    trained = [language for language in languages if language.code in trained_codes]
    return by_bcp47(trained or languages)


def choose_default_pair(folder: Path, languages: Languages, choices: Choices) -> tuple[str, str]:
    preferred_sources = [
        *choices.sources,
        *choices.pair_languages("source"),
        "en",
        *tokenizer_languages(folder, "source")[:1],
    ]
    preferred_targets = [
        *choices.targets,
        *choices.pair_languages("target"),
        *tokenizer_languages(folder, "target")[:1],
        *COMMON_TARGETS,
    ]
    return default_pair(languages, preferred_sources, preferred_targets)
