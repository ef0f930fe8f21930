"""A glossary's CSV or TSV, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator

from nmtserve.contract.errors import InvalidInput

PREAMBLE = re.compile(r"(?i)\A\ufeff?(?:sep=.)?")  # a byte-order mark, and Excel's hint: sep=;


def first_line(text: str) -> str:
    """Return the first line that is not blank."""
    body = PREAMBLE.sub("", text).lstrip()
    return re.split("[\r\n]", body, maxsplit=1)[0]


def likely_separator(text: str) -> str:
    """Return a tab if the first line has one, or else whichever of comma and semicolon it has more of."""
    line = first_line(text)
    return "\t" if "\t" in line else max(",;", key=line.count)


def rows_of(text: str, separator: str, has_quotes: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the stripped cells of each row that is not blank."""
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
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield rows.line_num, cells
    except csv.Error as error:
        raise InvalidInput(f"Line {rows.line_num} cannot be read: {error}.") from None


def add_term(terms: dict[str, str], line: int, cells: list[str]) -> None:
    """Add a row to `terms`. It must have a term and its translation, and agree with the rows before it."""
    if len(cells) < 2 or not all(cells[:2]) or any(cells[2:]):
        raise InvalidInput(f"Line {line} does not have two columns, a term and its translation.")
    term, translation = cells[:2]
    if terms.setdefault(term, translation) != translation:
        raise InvalidInput(f"Line {line} gives {term!r} a second translation.")
