"""Reads a glossary: two columns of TSV or CSV, or a JSON object."""

import re
from pathlib import Path

import langcodes
import msgspec

from nmtserve.cli.languages import LANGUAGE, for_language
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import plain_code
from nmtserve.documents.columns import add_term, likely_separator, rows_of
from nmtserve.documents.encoding import decode

SOURCE = re.compile(r"(?i)(?:source|original)(?:[ _](?:term|text))?|term|from")
TARGET = re.compile(r"(?i)target(?:[ _](?:term|text))?|translation|to")


def read_glossaries(pattern: Path, languages: list[str]) -> dict[str, dict[str, str]]:
    """Several languages can share only a glossary of terms that stay as they are."""
    glossaries = {language: read_glossary(for_language(pattern, language), language) for language in languages}
    translates = any(term != translation for term, translation in glossaries[languages[0]].items())
    if len(languages) > 1 and LANGUAGE not in str(pattern) and translates:
        raise InvalidInput(f"A glossary is for one language. Put {LANGUAGE} in its name, as in terms-{LANGUAGE}.csv.")
    return glossaries


def read_glossary(path: Path, target: str) -> dict[str, str]:
    try:
        text = decode(path.read_bytes()).removeprefix("\ufeff")
        if path.suffix.lower() == ".json":
            return msgspec.json.decode(text, type=dict[str, str])
        return read_columns(text, target)
    except (InvalidInput, msgspec.MsgspecError) as error:
        raise InvalidInput(f"{path.name}: {error}") from None


def read_columns(text: str, target: str) -> dict[str, str]:
    """Further columns are notes. In a file that has none, a third cell is more likely a comma that lacks its quotes."""
    terms: dict[str, str] = {}
    width, is_reversed = 0, False
    for line, cells in rows_of(text, likely_separator(text)):
        is_first, width = not width, width or len(cells)
        if is_first and len(cells) > 1:
            headings = [is_target_heading(cell, target) for cell in cells[:2]]
            if any(headings) and is_heading(cells[headings[0]]):
                is_reversed = not headings[1]
                continue
        add_term(terms, line, (cells[1::-1] if is_reversed else cells[:2]) + cells[max(width, 2) :])
    return terms


def is_target_heading(cell: str, target: str) -> bool:
    """Such as Target, de or German."""
    return bool(TARGET.fullmatch(cell)) or language_named(cell) == plain_code(target)


def is_heading(cell: str) -> bool:
    return bool(SOURCE.fullmatch(cell) or language_named(cell))


def language_named(cell: str) -> str | None:
    try:
        return plain_code(cell) or langcodes.find(cell).language
    except LookupError:
        return None
