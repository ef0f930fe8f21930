"""Tables that are drawn with characters. They are drawn again around their translated cells, and only ever grow."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from nmtserve.documents.rst.lines import RstLine, end_of_run
from nmtserve.documents.rst.passages import RstPassage, spliced
from nmtserve.documents.subtitles.lines import columns

TOP_BORDER = re.compile(r"\+-[-+]+-\+|=+(?: +=+)+")  # +---+---+ or === ===
SIMPLE_BORDER = re.compile(r"=[= ]*")
SIMPLE_RULE = re.compile(r"=[= ]*|-[- ]*")  # its strokes are the columns of the row above it
STROKE = re.compile(r"[-=]+")
MOST_AREA_PER_CHARACTER = 16

Row = list[str]  # what a line has in each column of the screen


class TableCell(NamedTuple):
    """A cell, with its edges in the table's lines and columns. In a grid, those are where its borders are."""

    top: int
    bottom: int
    left: int
    right: int
    text: str


class DrawnTable(NamedTuple):
    rows: list[Row]
    cells: list[TableCell]
    is_grid: bool


def end_of_table(lines: Sequence[RstLine], start: int, top: RstLine) -> int:
    """Return the index of the line after a table. A simple one may hold blank lines, and ends with a border."""
    if top.text.startswith("+"):
        return end_of_run(lines, start + 1, top.indent - 1)
    borders = 0
    for index in range(start + 1, len(lines) - 1):
        line = lines[index]
        if line.text and line.indent < top.indent:
            return index
        if line.indent == top.indent and SIMPLE_BORDER.fullmatch(line.text):
            borders += 1
            if borders == 2 or not lines[index + 1].text:
                return index + 1
    return len(lines) - 1


def read_table(lines: Sequence[RstLine]) -> DrawnTable | None:
    """Return the table, unless it is not well formed, or would take far more room when drawn than it does now."""
    area = len(lines) * max(line.indent + len(line.text) for line in lines)
    if area > MOST_AREA_PER_CHARACTER * sum(line.indent + len(line.text) + 1 for line in lines):
        return None
    top = lines[0]
    rows = [row_of(" " * (line.indent - top.indent) + line.text if line.text else "") for line in lines]
    is_grid = top.text.startswith("+")
    cells = grid_cells(rows) if is_grid else simple_cells(rows)
    return DrawnTable(rows, cells, is_grid) if cells else None


def row_of(line: str) -> Row:
    row: Row = []
    for character in line.expandtabs():
        width = columns(character)
        if width == 0 and row:
            row[-1] += character
        else:
            row += [character, *[""] * (width - 1)]
    return row


def text_within(rows: Iterable[Row], left: int, right: int | None) -> str:
    return dedent("\n".join("".join(row[left:right]).rstrip() for row in rows))


def grid_cells(rows: list[Row]) -> list[TableCell]:
    """Return the cells, which are found from their upper left corners. They must fill the table."""
    height = len(rows) - 1
    width = len(rows[0]) - 1
    if any(len(row) != width + 1 for row in rows):
        return []

    cells = []
    filled_to = [0] * width  # for each column, the line down to which its cells are known
    for top in range(height):
        left = 0
        while left < width:
            if filled_to[left] > top:
                left += 1
                continue
            cell = grid_cell(rows, top, left)
            if not cell:
                return []
            cells.append(cell)
            filled_to[left : cell.right] = [cell.bottom] * (cell.right - left)
            left = cell.right
    return cells


def grid_cell(rows: list[Row], top: int, left: int) -> TableCell | None:
    rights = (x for x in range(left + 1, len(rows[0])) if rows[top][x] == "+" and rows[top + 1][x] == "|")
    bottoms = (y for y in range(top + 1, len(rows)) if rows[y][left] == "+" and rows[y][left + 1] in ("-", "="))
    right = next(rights, None)
    bottom = next(bottoms, None)
    if right is None or bottom is None:
        return None
    sides = {row[x] for row in rows[top : bottom + 1] for x in (left, right)}
    if not sides <= {"+", "|"} or not {*rows[bottom][left:right]} <= {"+", "-", "="}:
        return None
    return TableCell(top, bottom, left, right, text_within(rows[top + 1 : bottom], left + 1, right))


def simple_cells(rows: list[Row]) -> list[TableCell]:
    """Return the cells. A row starts after a rule, or with text in the first column. Its last cell has no end."""
    lines = ["".join(row) for row in rows]
    if len(lines) < 3 or not SIMPLE_BORDER.fullmatch(lines[-1]):
        return []
    table_columns = strokes_of(lines[0])
    _, first_right = table_columns[0]
    is_rule = [bool(SIMPLE_RULE.fullmatch(line)) and len(line) >= len(lines[0]) for line in lines]
    edges = [y for y, row in enumerate(rows) if is_rule[y] or is_rule[y - 1] or "".join(row[:first_right]).strip()]

    cells = []
    for top, bottom in pairwise(edges):
        if is_rule[top]:
            continue
        spans = strokes_of(lines[bottom]) if is_rule[bottom] else table_columns
        for (_, right), (next_left, _) in pairwise(spans):
            if text_within(rows[top:bottom], right, next_left).strip():
                return []
        for left, right in spans:
            is_last = left == spans[-1][0]
            text = text_within(rows[top:bottom], left, None if is_last else right)
            cells.append(TableCell(top, bottom, left, right, text))
    return cells


def strokes_of(rule: str) -> list[tuple[int, int]]:
    return [stroke.span() for stroke in STROKE.finditer(rule)]


def table_passage(table: DrawnTable, contents: list[list[RstPassage]], top: RstLine, end: int) -> RstPassage:
    """Return the table as one passage, given the passages of each cell."""

    def write(translations: Iterator[str]) -> str:
        cells = [
            cell._replace(text=spliced(cell.text, passages, translations))
            for cell, passages in zip(table.cells, contents, strict=True)
        ]
        first, *others = drawn(table, cells)
        return "\n".join([first, *(" " * top.indent + line if line else "" for line in others)])

    texts = [text for passages in contents for passage in passages for text in passage.texts]
    return RstPassage(top.start, end, texts, write, top.indent)


def drawn(table: DrawnTable, cells: list[TableCell]) -> list[str]:
    """Return the table's lines with these cells in place of its own."""
    border = 1 if table.is_grid else 0  # and as much padding beside it
    width = len(table.rows[0])
    height = len(table.rows)
    contents = [[row_of(line) for line in cell.text.split("\n")] for cell in cells]
    widths = [max(map(len, content)) + 3 * border for content in contents]
    heights = [len(content) + border for content in contents]
    new_x = stretched(width, [(cell.left, cell.right, size) for cell, size in zip(cells, widths, strict=True)])
    new_y = stretched(height, [(cell.top, cell.bottom, size) for cell, size in zip(cells, heights, strict=True)])

    # The frame is stretched by repeating the line or column before each edge, once the old text has been wiped out.
    frame = [row + [" "] * (width - len(row)) for row in table.rows]
    for cell in cells:
        for row in frame[cell.top + border : cell.bottom]:
            row[cell.left + border : cell.right] = " " * (cell.right - cell.left - border)
    canvas = [
        [frame[y][x] for x in range(width) for _ in range(new_x[x], new_x[x + 1])]
        for y in range(height)
        for _ in range(new_y[y], new_y[y + 1])
    ]
    for cell, content in zip(cells, contents, strict=True):
        left = new_x[cell.left] + 2 * border
        for y, row in enumerate(content, new_y[cell.top] + border):
            canvas[y][left : left + len(row)] = row
    return ["".join(row).rstrip() for row in canvas]


def stretched(length: int, needs: list[tuple[int, int, int]]) -> list[int]:
    """Return the new place of each line or column. Each need is two edges, and the least distance between them."""
    needs_by_end: dict[int, list[tuple[int, int]]] = {}
    for start, end, distance in needs:
        needs_by_end.setdefault(end, []).append((start, distance))
    places = [0]
    for end in range(1, length + 1):
        needed = (places[start] + distance for start, distance in needs_by_end.get(end, ()))
        places.append(max([places[-1] + 1, *needed]))
    return places
