"""From each family's own names of languages to BCP 47."""

import re
from collections import Counter
from collections.abc import Iterable

import langcodes

from nmtserve.config.model import Languages
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import closest

# Codes of M2M-100, NLLB, OPUS and Argos that langcodes does not map to the one that people ask for.
OWN_CODES = {"ns": "nso", "pbt": "ps", "jap": "ja", "pob": "pt-BR", "pb": "pt-BR", "zt": "zh-Hant"}


def to_bcp47(code: str) -> str | None:
    """`de` for `deu_Latn`, `zh-Hant` for `cmn_Hant`, and None for what is not one language."""
    first, *rest = code.replace("_", "-").lower().split("-")
    try:
        language = langcodes.Language.get("-".join([OWN_CODES.get(first, first), *rest])).prefer_macrolanguage()
    except ValueError:
        return None
    if not language.is_valid() or language.language in (None, "mul", "zxx") or is_group(language):
        return None
    # A script goes without saying where it is the language's usual one. Chinese has two.
    usual_script = langcodes.Language.make(language.language).maximize().script
    if language.script == usual_script and language.language != "zh":
        language = language.update_dict({"script": None})
    return language.to_tag()


def is_group(language: langcodes.Language) -> bool:
    return language.language_name().endswith(" languages")


def by_bcp47(names: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From pairs of a family's code and the model's name for it. Of two for one language, the shorter code wins."""
    known: dict[str, str] = {}
    for code, name in sorted(names, key=lambda pair: (len(pair[0]), pair)):
        if tag := to_bcp47(code):
            known.setdefault(tag, name)
    # A language that the model has in one script only is asked for without it: ko, not ko-Hang.
    variants = Counter(tag.partition("-")[0] for tag in known)
    plain = {tag: re.sub(r"-[A-Z][a-z]{3}\b", "", tag) for tag in known if not tag.startswith("zh-")}
    return {plain.get(tag, tag) if variants[tag.partition("-")[0]] == 1 else tag: known[tag] for tag in sorted(known)}


def english_name(tag: str) -> str:
    return langcodes.Language.get(tag).language_name()


def checked_tag(code: str) -> str:
    if tag := to_bcp47(code):
        return tag
    raise InvalidInput(f"{code!r} is not a language code, such as en, de or zh-Hant.")


def narrow(known: dict[str, str], wanted: Iterable[str], side: str) -> dict[str, str]:
    """The wanted ones of the languages that a model has tokens for."""
    kept = {}
    for code in wanted:
        tag = closest(checked_tag(code), tuple(known))
        if tag is None:
            raise InvalidInput(f"The model has no {side} language {code!r}. It has: {', '.join(known)}.")
        kept[tag] = known[tag]
    return kept


def default_pair(languages: Languages, preferred_sources: list[str], preferred_targets: list[str]) -> tuple[str, str]:
    for side, known in (("source", languages.sources), ("target", languages.targets)):
        if not known:
            raise InvalidInput(f"The model's files do not name its {side} language: give --{side}.")
    for source in (*preferred_sources, *languages.sources):
        for target in (*preferred_targets, *languages.targets):
            if source != target and source in languages.sources and target in languages.targets:
                return source, target
    raise InvalidInput("The source and the target language must differ.")
