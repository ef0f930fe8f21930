"""What a model's README.md and metadata say of its licence and languages."""

import re
from pathlib import Path
from typing import Any

import yaml

from nmtserve.models.choices import Side
from nmtserve.models.json_file import read_json
from nmtserve.models.language_codes import to_bcp47

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?P<yaml>.*?)^---", re.DOTALL | re.MULTILINE)
WORD = re.compile(r"\w+")
CODE = re.compile(r"\b[a-z]{2,3}(?:_[A-Za-z]{2,4})?\b")  # de, cmn_Hant
DOWNLOAD_LINK = re.compile(r"-MT-models/(?P<source>[\w+]+)-(?P<target>[\w+]+)/")  # …/OPUS-MT-models/en-de+nl/


def read_card(folder: Path) -> str:
    card = folder / "README.md"
    return card.read_text(encoding="utf-8-sig", errors="replace") if card.is_file() else ""


def read_front_matter(folder: Path) -> dict[str, Any]:
    """Return the YAML fields at the top of the card. A card without valid ones has none."""
    front_matter = FRONT_MATTER.match(read_card(folder))
    if not front_matter:
        return {}
    try:
        fields = yaml.safe_load(front_matter["yaml"])
    except yaml.YAMLError:
        return {}
    return fields if isinstance(fields, dict) else {}


def stated_licence(folder: Path) -> str | None:
    fields = read_front_matter(folder)
    licence = fields.get("license_name") or fields.get("license")
    if isinstance(licence, list) and licence:
        licence = licence[0]
    return licence if isinstance(licence, str) else None


def stated_languages(folder: Path, side: Side) -> list[str]:
    """Return the codes that an OPUS-MT model gives for one side, from the most exact place that has any."""
    return trained_languages(folder, side) or tokenizer_languages(folder, side) or linked_languages(folder, side)


def trained_languages(folder: Path, side: Side) -> list[str]:
    """Return the codes that an OPUS-MT card says the model was trained on. It may have tokens for many more."""
    list_item = rf"^ *[*-] +{side} language(?:s|\(s\))?:(.+)"  # * source language(s): fra ita
    for listing in re.findall(list_item, read_card(folder), re.MULTILINE | re.IGNORECASE):
        # Some cards say "Chinese" there, or "Chinese and its dialects".
        has_only_codes = len(CODE.findall(listing)) == len(WORD.findall(listing))
        codes = codes_in(listing)
        if codes and has_only_codes:
            return codes
    return []


def tokenizer_languages(folder: Path, side: Side) -> list[str]:
    """Return the codes that tokenizer_config.json gives for one side."""
    stated = read_json(folder / "tokenizer_config.json").get(f"{side}_lang")
    return codes_in(str(stated or ""))


def linked_languages(folder: Path, side: Side) -> list[str]:
    """Return the codes for one side in the card's link to OPUS-MT's own download."""
    link = DOWNLOAD_LINK.search(read_card(folder))
    return codes_in(link[side]) if link else []


def codes_in(text: str) -> list[str]:
    return [word for word in WORD.findall(text) if to_bcp47(word)]
