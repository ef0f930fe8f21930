"""A spreadsheet of either format, as far as its results depend on its texts."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from nmtserve.documents.office.calculation.areas import Area
from nmtserve.documents.office.calculation.formulas import Expression, Formula

MOST_REPEATED_CELLS = 200_000  # that are spelled out; further blocks are kept whole

Content = str | Formula


class Cell(NamedTuple):
    """A cell with a text or a formula. It may stand for a block of equal cells."""

    area: Area
    content: Content


class Table(NamedTuple):
    area: Area
    header_rows: int
    columns: dict[str, int]  # their indices, by their names in lower case


@dataclass
class Workbook:
    """What a format's reader fills in. The cells, which may be very many, are read only if a result needs them."""

    read_formulas: Callable[[], Iterable[Formula]] = tuple  # of cells
    rules: list[Expression] = field(default_factory=list)  # filters, conditional formats and the like, as formulas
    read_cells: Callable[[], Iterable[Cell]] = tuple
    sheets: set[str] = field(default_factory=set)  # all names are in lower case
    names: dict[str, list[Expression]] = field(default_factory=lambda: defaultdict(list))  # one may be on many sheets
    tables: dict[str, Table] = field(default_factory=dict)
    has_regular_expressions: bool = False
    matches_anywhere: bool = False  # if a criterion need not match the whole of a cell


class Grid:
    """Finds the cells of areas. For each purpose it gives a cell only once, so overlapping areas cost no more."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._contents: list[Content] = []  # by sheet, then column, then row
        self._rows: list[int] = []
        self._columns: dict[str | None, list[tuple[int, int, int]]] = defaultdict(list)  # number, start and end
        self._blocks: list[Cell] = []
        self._next_unseen: dict[object, dict[int, int]] = defaultdict(dict)
        self.steps = 0  # spent on columns and blocks, which are looked at again for each area

        columns: dict[tuple[str, int], dict[int, Content]] = defaultdict(dict)
        spare_cells = MOST_REPEATED_CELLS
        for cell in cells:
            sheet, top, left, bottom, right = cell.area
            repeats = (bottom - top + 1) * (right - left + 1) - 1
            if not 0 <= repeats <= spare_cells:
                self._blocks.append(cell)
                continue
            spare_cells -= repeats
            for number, row in product(range(left, right + 1), range(top, bottom + 1)):
                columns[sheet or "", number].setdefault(row, cell.content)  # an array formula comes before its results
        for (sheet, number), column in sorted(columns.items()):
            start = len(self._rows)
            self._rows += sorted(column)
            self._contents += [column[row] for row in self._rows[start:]]
            self._columns[sheet].append((number, start, len(self._rows)))

    def __len__(self) -> int:
        return len(self._contents) + len(self._blocks)

    def unseen_in(self, area: Area, purpose: object) -> Iterator[Content]:
        sheets = list(self._columns) if area.sheet is None else [area.sheet]
        for sheet in sheets:
            columns = self._columns.get(sheet, [])
            first = bisect_left(columns, (area.left,))
            last = bisect_left(columns, (area.right + 1,))
            self.steps += 1 + last - first
            for _, start, end in columns[first:last]:
                top = bisect_left(self._rows, area.top, start, end)
                bottom = bisect_right(self._rows, area.bottom, start, end)
                yield from self._unseen_between(top, bottom, self._next_unseen[purpose])

        self.steps += len(self._blocks)
        yield from (block.content for block in self._blocks if overlap(block.area, area))

    def _unseen_between(self, start: int, end: int, next_unseen: dict[int, int]) -> Iterator[Content]:
        passed = []
        position = start
        while position < end:
            passed.append(position)
            if position in next_unseen:
                position = next_unseen[position]
            else:
                yield self._contents[position]
                position += 1
        next_unseen.update(dict.fromkeys(passed, position))


def overlap(block: Area, area: Area) -> bool:
    share_rows = block.top <= area.bottom and area.top <= block.bottom
    share_columns = block.left <= area.right and area.left <= block.right
    return area.sheet in (None, block.sheet) and share_rows and share_columns
