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
from nmtserve_frontend.store.glossaries import DictionaryTerms

CONTROL_CHARACTER = re.compile(r"[\0-\x1f\x7f-\x9f\u2028\u2029]")
LONGEST_CODE = 35
DICTIONARY_FIELD = re.compile(
    r"""
    dictionaries\[(?P<number>\d{1,4})\]
    (?: \.(?P<dotted>\w+)           # dictionaries[0].source_lang
      | \[(?P<bracketed>\w+)\]      # dictionaries[0][source_lang]
    )
    """,
    re.VERBOSE,
)


class DictionaryPair(Struct):
    """The languages that name one dictionary of a glossary."""

    source_lang: Name
    target_lang: Name

    @property
    def codes(self) -> tuple[str, str]:
        return standard_tag(self.source_lang), standard_tag(self.target_lang)


class DictionaryEntries(DictionaryPair):
    entries: str
    entries_format: Literal["tsv", "csv"] = "tsv"


def nest_dictionaries(fields: dict[str, Any]) -> dict[str, Any]:
    """Gather a form's fields such as `dictionaries[0].source_lang` into the list that a JSON body would have."""
    dictionaries: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, value in fields.items():
        if match := DICTIONARY_FIELD.fullmatch(name):
            key = match["dotted"] or match["bracketed"]
            dictionaries[int(match["number"])][key] = value
    if not dictionaries:
        return fields
    return fields | {"dictionaries": [dictionaries[number] for number in sorted(dictionaries)]}


def read_dictionaries(dictionaries: Sequence[DictionaryEntries]) -> list[DictionaryTerms]:
    if len({dictionary.codes for dictionary in dictionaries}) < len(dictionaries):
        raise InvalidInput("Two dictionaries have the same languages.")
    return list(map(read_entries, dictionaries))


def read_entries(sent: DictionaryEntries) -> DictionaryTerms:
    """Parse and check one dictionary's entries."""
    source, target = sent.codes
    if source == target:
        raise InvalidInput("A dictionary needs two different languages.")

    terms: dict[str, str] = {}
    for line, cells in entry_rows(sent):
        if CONTROL_CHARACTER.search("".join(cells)):
            raise InvalidInput(f"Line {line} has a control character, or a line break in a term.")
        if max(map(len, cells)) > limits.GLOSSARY_TERM_LENGTH:
            raise InvalidInput(f"Line {line} has a term of over {limits.GLOSSARY_TERM_LENGTH} characters.")
        add_term(terms, line, cells)
        if len(terms) > limits.GLOSSARY_TERMS:
            raise InvalidInput(f"A dictionary may have up to {limits.GLOSSARY_TERMS:,} entries.")
    if not terms:
        raise InvalidInput(f"There are no entries from {source} to {target}.")
    return DictionaryTerms(source, target, terms)


def entry_rows(sent: DictionaryEntries) -> Iterator[tuple[int, list[str]]]:
    """Yield each entry's line number and cells.

    In CSV, two more columns may name a row's languages. Rows for other languages are left out.
    """
    if sent.entries_format == "tsv":
        yield from rows_of(sent.entries, "\t", has_quotes=False)
        return

    pair = [plain_code(code) for code in sent.codes]
    separator = "," if "," in first_line(sent.entries) else likely_separator(sent.entries)
    for line, cells in rows_of(sent.entries, separator):
        row_pair = [plain_code(cell[:LONGEST_CODE]) for cell in cells[2:]] if len(cells) == 4 else []
        names_its_languages = row_pair and all(row_pair)
        if not names_its_languages:
            yield line, cells
        elif row_pair == pair:
            yield line, cells[:2]


def as_tsv(terms_json: bytes) -> str:
    terms = msgspec.json.decode(terms_json)
    return "\n".join(map("\t".join, terms.items()))
