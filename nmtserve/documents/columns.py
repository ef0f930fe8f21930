"""A glossary's CSV or TSV, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator

from nmtserve.contract.errors import InvalidInput

PREAMBLE = re.compile(r"(?i)\A\ufeff?(?:sep=.)?")


def first_line(text: str) -> str:
    return re.split("[\r\n]", PREAMBLE.sub("", text).lstrip(), maxsplit=1)[0]


def likely_separator(text: str) -> str:
    first = first_line(text)
    return "\t" if "\t" in first else max(",;", key=first.count)


def rows_of(text: str, separator: str, has_quotes: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Those that are not blank, each with the number of its line."""
    lines = io.StringIO(PREAMBLE.sub("", text), newline="")
    rows = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
    )
    try:
        for row in rows:
            if any(cells := [cell.strip() for cell in row]):
                yield rows.line_num, cells
    except csv.Error as error:
        raise InvalidInput(f"Line {rows.line_num} cannot be read: {error}.") from None


def add_term(terms: dict[str, str], line: int, cells: list[str]) -> None:
    if len(cells) < 2 or not all(cells[:2]) or any(cells[2:]):
        raise InvalidInput(f"Line {line} does not have two columns, a term and its translation.")
    if terms.setdefault(cells[0], cells[1]) != cells[1]:
        raise InvalidInput(f"Line {line} gives {cells[0]!r} a second translation.")
