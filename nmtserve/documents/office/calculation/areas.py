"""Rectangles of cells, and the addresses that name them."""

import re
from typing import NamedTuple

LAST_ROW = 16_777_216  # of LibreOffice's largest sheets
LAST_COLUMN = 16_384

# A1, $A$1, or either half of that, as in A:A and 1:1.
ADDRESS = re.compile(r"(?:(?P<fixed_column>\$)?(?P<column>[A-Za-z]{1,3}))?(?:(?P<fixed_row>\$)?(?P<row>[0-9]{1,8}))?")


class Area(NamedTuple):
    """A rectangle that includes its edges. Rows and columns count from 1."""

    sheet: str | None  # in lower case; None stands for every sheet
    top: int = 1
    left: int = 1
    bottom: int = LAST_ROW
    right: int = LAST_COLUMN

    def column(self, index: int) -> "Area":
        return self._replace(left=self.left + index, right=self.left + index)

    def row(self, index: int) -> "Area":
        return self._replace(top=self.top + index, bottom=self.top + index)


class Spread(NamedTuple):
    """The rows and columns by which relative references move, in a formula that is written once for many cells."""

    up: int = 0
    left: int = 0
    down: int = 0
    right: int = 0


NO_SPREAD = Spread()


def spread_over(area: Area, base: Area | None = None) -> Spread:
    """Return the spread of a formula that is written for the base cell, or else for the area's first."""
    base = base or area
    return Spread(base.top - area.top, base.left - area.left, area.bottom - base.top, area.right - base.left)


def area_of(addresses: str, sheet: str | None, spread: Spread = NO_SPREAD) -> Area:
    """Return the area of "A1:B2", "A:A" or "A1". If that is no address, return the whole sheet."""
    rows = []
    columns = []
    for text in addresses.split(":"):
        address = ADDRESS.fullmatch(text)
        if not address:
            return Area(sheet)
        if address["row"]:
            row = int(address["row"])
            rows += [row] if address["fixed_row"] else [row - spread.up, row + spread.down]
        if address["column"]:
            column = column_number(address["column"])
            columns += [column] if address["fixed_column"] else [column - spread.left, column + spread.right]

    rows = rows or [1, LAST_ROW]
    columns = columns or [1, LAST_COLUMN]
    return Area(sheet, min(rows), min(columns), max(rows), max(columns))


def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def bounds_of(areas: list[Area]) -> Area:
    """Return the smallest area around areas of one sheet."""
    sheets, tops, lefts, bottoms, rights = zip(*areas, strict=True)
    return Area(sheets[0], min(tops), min(lefts), max(bottoms), max(rights))
