"""Which OPUS-MT model on the Hub translates a pair such as de-en."""

from pathlib import Path

from nmtserve.models.choices import RequestedPair
from nmtserve.models.language_codes import primary_subtag, to_bcp47

OWNER = "Helsinki-NLP"
SERIES = "opus-mt", "opus-mt-tc-big", "opus-tatoeba"  # the smallest first, as those are the fastest
# Some languages have a model only together with their relatives.
GROUPS = {
    "gmq": ("da", "fo", "is", "nb", "nn", "no", "sv"),
    "roa": ("ca", "gl", "pt", "ro"),
    "zls": ("bg", "bs", "hr", "mk", "sl", "sr"),
    "zlw": ("cs", "pl"),
}
LONGEST_LANGUAGE = len("deu")
LONGEST_SUBTAG = len("Hant")
MOST_SUBTAGS = 2  # a language, and its script or region


def parse_pair(source: str) -> RequestedPair | None:
    """Return the languages of de-en, en-pt-BR or zh-Hant-en, and None for anything else. A path that exists wins."""
    subtags = source.replace("_", "-").split("-")
    if Path(source).exists() or not all(map(is_subtag, subtags)):
        return None
    for cut in range(1, len(subtags)):
        source_tag = parse_language(subtags[:cut])
        target_tag = parse_language(subtags[cut:])
        if source_tag and target_tag:
            return RequestedPair(source_tag, target_tag)
    return None


def is_subtag(text: str) -> bool:
    return text.isascii() and text.isalpha() and len(text) <= LONGEST_SUBTAG


def parse_language(subtags: list[str]) -> str | None:
    if len(subtags) > MOST_SUBTAGS or len(subtags[0]) > LONGEST_LANGUAGE:
        return None
    return to_bcp47("-".join(subtags))


def hub_names(pair: tuple[str, str]) -> list[str]:
    """Return the names that the pair's model may have, in the order to try them."""
    source, target = map(primary_subtag, pair)
    names = [f"{series}-{source}-{target}" for series in SERIES]
    for group, members in GROUPS.items():
        if source in members:
            names.append(f"opus-mt-{group}-{target}")
        if target in members:
            names.append(f"opus-mt-{source}-{group}")
    return [f"{OWNER}/{name}" for name in names]
