"""Reads a glossary: two columns of TSV or CSV, or a JSON object."""

import re
from itertools import chain
from pathlib import Path

import langcodes
import msgspec

from nmtserve.cli.languages import LANGUAGE, for_language
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import plain_code
from nmtserve.documents.columns import add_term, likely_separator, rows_of
from nmtserve.documents.encoding import decode

TERM_OR_TEXT = r"(?:[ _](?:term|text))?"  # as in "Source term" and "target_text"
SOURCE_HEADING = re.compile(rf"(?:source|original){TERM_OR_TEXT}|term|from", re.IGNORECASE)
TARGET_HEADING = re.compile(rf"target{TERM_OR_TEXT}|translation|to", re.IGNORECASE)


def read_glossaries(pattern: Path, languages: list[str]) -> dict[str, dict[str, str]]:
    """Return each language's glossary. Several can share one file only if its terms stay as they are."""
    glossaries = {language: read_glossary(for_language(pattern, language), language) for language in languages}
    is_shared = len(languages) > 1 and LANGUAGE not in str(pattern)
    if is_shared and any(term != translation for term, translation in glossaries[languages[0]].items()):
        raise InvalidInput(f"A glossary is for one language. Put {LANGUAGE} in its name, as in terms-{LANGUAGE}.csv.")
    return glossaries


def read_glossary(path: Path, target: str) -> dict[str, str]:
    """Return the translation of each term. The `target` language helps to recognise a row of headings."""
    try:
        text = decode(path.read_bytes()).removeprefix("\ufeff")
        if path.suffix.lower() == ".json":
            return msgspec.json.decode(text, type=dict[str, str])
        return read_columns(text, target)
    except (InvalidInput, msgspec.MsgspecError) as error:
        raise InvalidInput(f"{path.name}: {error}") from None


def read_columns(text: str, target: str) -> dict[str, str]:
    """Return the terms in the first two columns. A row of headings may put the translations first."""
    rows = rows_of(text, likely_separator(text))
    first_row = next(rows, None)
    if first_row is None:
        return {}

    _, first_cells = first_row
    if are_headings(first_cells, target):
        is_reversed = not is_target_heading(first_cells[1], target)
    else:
        is_reversed = False
        rows = chain([first_row], rows)

    # Further columns are notes. A cell beyond those of the first row is more likely a comma that lacks its quotes.
    width = max(len(first_cells), 2)
    terms: dict[str, str] = {}
    for line, cells in rows:
        entry = cells[:2]
        if is_reversed:
            entry.reverse()
        stray_cells = cells[width:]
        add_term(terms, line, entry + stray_cells)
    return terms


def are_headings(cells: list[str], target: str) -> bool:
    """Tell whether one of the first two cells names the target, and the other a source or any language."""
    if len(cells) < 2:
        return False
    first, second = cells[:2]
    if is_target_heading(first, target):
        return is_source_heading(second)
    return is_target_heading(second, target) and is_source_heading(first)


def is_target_heading(cell: str, target: str) -> bool:
    """Tell whether the cell is such as Target, de or German."""
    return bool(TARGET_HEADING.fullmatch(cell)) or language_named(cell) == plain_code(target)


def is_source_heading(cell: str) -> bool:
    """Tell whether the cell is such as Source, en or English."""
    return bool(SOURCE_HEADING.fullmatch(cell) or language_named(cell))


def language_named(cell: str) -> str | None:
    """Return the code of the language that the cell names, by its code or in words."""
    try:
        return plain_code(cell) or langcodes.find(cell).language
    except LookupError:
        return None
