"""What a model's README.md and metadata say of its licence and languages."""

import re
from pathlib import Path

from nmtserve.models.json_file import read_json


def read_card(folder: Path) -> str:
    card = folder / "README.md"
    return card.read_text(encoding="utf-8-sig", errors="replace") if card.is_file() else ""


def stated_licence(folder: Path) -> str | None:
    match = re.search(r"^license:[\s\"'-]*(\w[\w.-]*)", read_card(folder), re.MULTILINE)
    return match[1] if match else None


def stated_languages(folder: Path, side: str) -> list[str]:
    """The codes that an OPUS-MT model gives for its `source` or `target`, from the most exact place that has any."""
    card = read_card(folder)
    if listed := re.search(rf"^[*-] +{side} language(?:s|\(s\))?:(.+)", card, re.MULTILINE | re.IGNORECASE):
        return re.findall(r"\w+", listed[1])
    if code := read_json(folder / "tokenizer_config.json").get(f"{side}_lang"):
        return re.findall(r"\w+", str(code))
    link = re.search(r"-MT-models/(?P<source>[\w+]+)-(?P<target>[\w+]+)/", card)
    return link[side].split("+") if link else []
