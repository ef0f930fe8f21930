"""From each family's own names of languages to BCP 47. A code is the family's spelling, and a tag is BCP 47's."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import langcodes

from nmtserve.config.model import Languages
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import closest

# Codes of M2M-100, NLLB, OPUS and Argos that langcodes does not map to the one that people ask for.
IRREGULAR_CODES = {"ns": "nso", "pbt": "ps", "jap": "ja", "pob": "pt-BR", "pb": "pt-BR", "zt": "zh-Hant"}
# langcodes takes these for a language that models also have a code of its own for.
STAND_IN_CODES = frozenset(("hbs", "sh", "mol", "mo", "zho"))
NOT_ONE_LANGUAGE = (None, "mul", "zxx")  # undetermined, several, and none
SAME_SCRIPT: dict[str | None, str] = {"Hang": "Kore"}
SCRIPT_SUBTAG = re.compile(r"-[A-Z][a-z]{3}\b")  # -Latn


class NamedLanguage(NamedTuple):
    """A language as a model has it."""

    code: str  # deu
    name: str  # what the model is told: >>deu<<


def primary_subtag(tag: str) -> str:
    """Return the tag without its script and region: `zh` for `zh-Hant`."""
    return tag.partition("-")[0]


def to_bcp47(code: str) -> str | None:
    """Return `de` for `deu_Latn`, `zh-Hant` for `cmn_Hant`, and None for what is not one language."""
    subtags = code.replace("_", "-").lower().split("-")
    subtags[0] = IRREGULAR_CODES.get(subtags[0], subtags[0])
    try:
        language = langcodes.Language.get("-".join(subtags)).prefer_macrolanguage()
    except ValueError:
        return None
    if not language.is_valid() or language.language in NOT_ONE_LANGUAGE or is_group(language):
        return None

    # A script goes without saying where it is the language's usual one. Chinese has two.
    script = SAME_SCRIPT.get(language.script, language.script)
    usual_script = langcodes.Language.make(language.language).maximize().script
    if script == usual_script and language.language != "zh":
        language = language.update_dict({"script": None})
    return language.to_tag()


def is_group(language: langcodes.Language) -> bool:
    """Tell whether the code is that of a group, such as "Germanic languages"."""
    return language.language_name().endswith(" languages")


def by_bcp47(languages: Iterable[NamedLanguage]) -> dict[str, str]:
    """Return the model's name for each language by its tag, in the order of the tags."""
    names: dict[str, str] = {}
    for language in sorted(languages, key=preference):
        if tag := to_bcp47(language.code):
            names.setdefault(tag, language.name)
    if "zh-Hans" in names:
        names.pop("zh", None)

    variant_counts = Counter(primary_subtag(tag) for tag in names)

    def shortened(tag: str) -> str:
        """A language that the model has in one script only is asked for without it: ko, not ko-Hang."""
        primary = primary_subtag(tag)
        if variant_counts[primary] == 1 and primary != "zh":
            return SCRIPT_SUBTAG.sub("", tag)
        return tag

    return {shortened(tag): names[tag] for tag in sorted(names)}


def preference(language: NamedLanguage) -> tuple[bool, bool, int, NamedLanguage]:
    """Return a key that sorts the best of several codes for one language first.

    One with a script wins: OPUS-MT has the bare code for text of no clear script.
    """
    primary, _, suffix = language.code.partition("_")
    is_stand_in = primary in STAND_IN_CODES
    lacks_script = len(suffix) != len("Latn")
    return is_stand_in, lacks_script, len(language.code), language


def english_name(tag: str) -> str:
    return langcodes.Language.get(tag).language_name()


def checked_tag(code: str) -> str:
    """Return the code's tag, or refuse it."""
    if tag := to_bcp47(code):
        return tag
    raise InvalidInput(f"{code!r} is not a language code, such as en, de or zh-Hant.")


def select_languages(known: dict[str, str], wanted: Iterable[str], side: str) -> dict[str, str]:
    """Return the known languages that are closest to the wanted ones. Refuse a wanted one that none is close to."""
    selected = {}
    for code in wanted:
        tag = closest(checked_tag(code), tuple(known))
        if tag is None:
            raise InvalidInput(f"The model has no {side} language {code!r}. It has: {', '.join(known)}.")
        selected[tag] = known[tag]
    return selected


def default_pair(languages: Languages, preferred_sources: list[str], preferred_targets: list[str]) -> tuple[str, str]:
    """Return the most preferred source and target that differ."""
    sources = rank_languages(languages.sources, preferred_sources, "source")
    targets = rank_languages(languages.targets, preferred_targets, "target")
    for source, target in product(sources, targets):
        if source != target:
            return source, target
    raise InvalidInput("The source and the target language must differ.")


def rank_languages(known: dict[str, str], preferred_codes: list[str], side: str) -> list[str]:
    """Return the known tags: first those that are preferred, and then all, by their number of speakers."""
    if not known:
        raise InvalidInput(f"The model's files do not name its {side} language: give --{side}.")
    preferred = [closest(tag, tuple(known)) for tag in map(to_bcp47, preferred_codes) if tag]
    return [*filter(None, preferred), *sorted(known, key=popularity, reverse=True)]


def popularity(tag: str) -> tuple[int, int]:
    """Return a key that is higher with more speakers, and higher for a plain language than for its variants."""
    language = langcodes.Language.make(langcodes.get(tag).language)
    return language.speaking_population(), -len(tag)
