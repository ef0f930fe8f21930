"""A dictionary as DeepL's clients send and get it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import plain_code, standard_tag
from nmtserve.contract.settings import Name
from nmtserve.documents.columns import add_term, first_line, likely_separator, rows_of
from nmtserve_frontend.store.glossaries import Entries

CONTROL = re.compile(r"[\0-\x1f\x7f-\x9f\u2028\u2029]")
LONGEST_CODE = 35
IN_FORM = re.compile(r"dictionaries\[(\d{1,4})\](?:\.(\w+)|\[(\w+)\])")


class Pair(Struct):
    source_lang: Name
    target_lang: Name

    @property
    def codes(self) -> tuple[str, str]:
        return standard_tag(self.source_lang), standard_tag(self.target_lang)


class DictionaryEntries(Pair):
    entries: str
    entries_format: Literal["tsv", "csv"] = "tsv"


def with_dictionaries(fields: dict[str, Any]) -> dict[str, Any]:
    """A form has them as dictionaries[0].source_lang and so on."""
    found: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, value in fields.items():
        if place := IN_FORM.fullmatch(name):
            found[int(place[1])][place[2] or place[3]] = value
    return fields | {"dictionaries": [found[number] for number in sorted(found)]} if found else fields


def read_dictionaries(dictionaries: Sequence[DictionaryEntries]) -> list[Entries]:
    if len({each.codes for each in dictionaries}) < len(dictionaries):
        raise InvalidInput("Two dictionaries have the same languages.")
    return list(map(read_entries, dictionaries))


def read_entries(sent: DictionaryEntries) -> Entries:
    source, target = sent.codes
    if source == target:
        raise InvalidInput("A dictionary needs two different languages.")
    terms: dict[str, str] = {}
    for line, cells in own_rows(sent):
        if CONTROL.search("".join(cells)):
            raise InvalidInput(f"Line {line} has a control character, or a line break in a term.")
        if max(map(len, cells)) > limits.GLOSSARY_TERM_LENGTH:
            raise InvalidInput(f"Line {line} has a term of over {limits.GLOSSARY_TERM_LENGTH} characters.")
        add_term(terms, line, cells)
        if len(terms) > limits.GLOSSARY_TERMS:
            raise InvalidInput(f"A dictionary may have up to {limits.GLOSSARY_TERMS:,} entries.")
    if not terms:
        raise InvalidInput(f"There are no entries from {source} to {target}.")
    return Entries(source, target, terms)


def own_rows(sent: DictionaryEntries) -> Iterator[tuple[int, list[str]]]:
    """In CSV, two more columns may name a row's languages; rows for others are left out."""
    if sent.entries_format == "tsv":
        yield from rows_of(sent.entries, "\t", has_quotes=False)
        return
    pair = [*map(plain_code, sent.codes)]
    separator = "," if "," in first_line(sent.entries) else likely_separator(sent.entries)
    for line, cells in rows_of(sent.entries, separator):
        named = [plain_code(cell[:LONGEST_CODE]) for cell in cells[2:]] if len(cells) == 4 else [""]
        if not all(named):
            yield line, cells
        elif named == pair:
            yield line, cells[:2]


def as_tsv(terms: bytes) -> str:
    return "\n".join(map("\t".join, msgspec.json.decode(terms).items()))
