"""What a model's README.md and metadata say of its licence and languages."""

import re
from pathlib import Path

import yaml

from nmtserve.models.json_file import read_json
from nmtserve.models.language_codes import to_bcp47

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
CODE = re.compile(r"\b[a-z]{2,3}(?:_[A-Za-z]{2,4})?\b")


def read_card(folder: Path) -> str:
    card = folder / "README.md"
    return card.read_text(encoding="utf-8-sig", errors="replace") if card.is_file() else ""


def stated_licence(folder: Path) -> str | None:
    try:
        fields = yaml.safe_load(found[1]) if (found := FRONT_MATTER.match(read_card(folder))) else None
    except yaml.YAMLError:
        return None
    if not isinstance(fields, dict):
        return None
    licence = fields.get("license_name") or fields.get("license")
    licence = licence[0] if isinstance(licence, list) and licence else licence
    return licence if isinstance(licence, str) else None


def listed_languages(folder: Path, side: str) -> list[str]:
    """Those that an OPUS-MT card says the model was trained on. It may have tokens for many more."""
    lines = re.findall(rf"^ *[*-] +{side} language(?:s|\(s\))?:(.+)", read_card(folder), re.MULTILINE | re.IGNORECASE)
    # Some cards say "Chinese" there, or "Chinese and its dialects".
    return next(
        (
            codes
            for line in lines
            if (codes := codes_in(line)) and len(CODE.findall(line)) == len(re.findall(r"\w+", line))
        ),
        [],
    )


def stated_languages(folder: Path, side: str) -> list[str]:
    """The codes that an OPUS-MT model gives for its `source` or `target`, from the most exact place that has any."""
    link = re.search(r"-MT-models/(?P<source>[\w+]+)-(?P<target>[\w+]+)/", read_card(folder))
    return listed_languages(folder, side) or tokenizer_languages(folder, side) or codes_in(link[side] if link else "")


def tokenizer_languages(folder: Path, side: str) -> list[str]:
    return codes_in(str(read_json(folder / "tokenizer_config.json").get(f"{side}_lang") or ""))


def codes_in(text: str) -> list[str]:
    return [code for code in re.findall(r"\w+", text) if to_bcp47(code)]
