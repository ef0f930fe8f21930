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
SAME_SCRIPT: dict[str | None, str] = {"Hang": "Kore"}
# langcodes takes these for a language that models also have a code of its own for.
STAND_INS = frozenset(("hbs", "sh", "mol", "mo", "zho"))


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
    if SAME_SCRIPT.get(language.script, language.script) == usual_script and language.language != "zh":
        language = language.update_dict({"script": None})
    return language.to_tag()


def is_group(language: langcodes.Language) -> bool:
    return language.language_name().endswith(" languages")


def by_bcp47(names: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From pairs of a family's code and the model's name for it.

    Of two for one language, that with a script wins: OPUS-MT has the bare code for text of no clear script.
    """

    def preference(pair: tuple[str, str]) -> tuple[bool, bool, int, tuple[str, str]]:
        first, _, rest = pair[0].partition("_")
        return first in STAND_INS, len(rest) != len("Latn"), len(pair[0]), pair

    known: dict[str, str] = {}
    for code, name in sorted(names, key=preference):
        if tag := to_bcp47(code):
            known.setdefault(tag, name)
    if "zh-Hans" in known:
        known.pop("zh", None)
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
    """Failing those that are preferred, the languages with the most speakers."""

    def ranked(side: str, known: dict[str, str], preferred: list[str]) -> list[str]:
        if not known:
            raise InvalidInput(f"The model's files do not name its {side} language: give --{side}.")
        own = (closest(tag, tuple(known)) for tag in map(to_bcp47, preferred) if tag)
        return [*filter(None, own), *sorted(known, key=speakers, reverse=True)]

    sources = ranked("source", languages.sources, preferred_sources)
    targets = ranked("target", languages.targets, preferred_targets)
    for source in sources:
        for target in targets:
            if source != target:
                return source, target
    raise InvalidInput("The source and the target language must differ.")


def speakers(tag: str) -> tuple[int, int]:
    """The plain language comes before its variants."""
    return langcodes.Language.make(langcodes.get(tag).language).speaking_population(), -len(tag)
