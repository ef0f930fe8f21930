"""Which OPUS-MT model on the Hub translates a pair such as de-en."""

from pathlib import Path

from nmtserve.models.language_codes import to_bcp47

OWNER = "Helsinki-NLP"
SERIES = "opus-mt", "opus-mt-tc-big", "opus-tatoeba"  # the smallest first, as those are the fastest
# Some languages have a model only together with their relatives.
GROUPS = {"gmq": "da fo is nb nn no sv", "roa": "ca gl pt ro", "zls": "bg bs hr mk sl sr", "zlw": "cs pl"}


def pair_in(source: str) -> tuple[str, str] | None:
    """Also of en-pt-BR or zh-Hant-en. A path that exists wins."""
    parts = source.replace("_", "-").split("-")
    if Path(source).exists() or not all(part.isascii() and part.isalpha() and len(part) <= 4 for part in parts):
        return None
    for cut in range(1, len(parts)):
        first, second = to_bcp47("-".join(parts[:cut])), to_bcp47("-".join(parts[cut:]))
        if first and second and max(len(parts[0]), len(parts[cut])) <= 3 and max(cut, len(parts) - cut) <= 2:
            return first, second
    return None


def hub_names(pair: tuple[str, str]) -> list[str]:
    """In the order to try them."""
    source, target = (code.partition("-")[0] for code in pair)
    names = [f"{series}-{source}-{target}" for series in SERIES]
    for group, members in GROUPS.items():
        names += [f"opus-mt-{group}-{target}"] * (source in members.split())
        names += [f"opus-mt-{source}-{group}"] * (target in members.split())
    return [f"{OWNER}/{name}" for name in names]
