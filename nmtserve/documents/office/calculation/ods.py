"""Reads the formulas, names and rules of an ods file into a `Workbook`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from nmtserve.documents.office.calculation.areas import LAST_ROW, NO_SPREAD, Area, bounds_of, spread_over
from nmtserve.documents.office.calculation.formulas import (
    QUOTED_SHEET,
    Expression,
    Formula,
    FunctionCall,
    ods_area_of,
    parse,
)
from nmtserve.documents.office.calculation.workbook import Cell, Workbook
from nmtserve.documents.part import Element

CELLS = "table:table-cell", "table:covered-table-cell"
NAMESPACE = re.compile(r"\A\w+:=?")  # of:= before a formula
LISTED_RANGE = re.compile(rf"(?:{QUOTED_SHEET}|[^\s'])++")  # each of "Orders.A1:Orders.A9 'My orders'.B2"
CONDITION = re.compile(r"(?P<kind>[a-z-]*+)(?P<rest>.*)", re.S)  # begins-with("paid"), or >3
CRITERION_OF_TEST = {"contain": "*{}*", "begin": "{}*", "end": "*{}"}  # by a word in an operator such as !begins
PIVOT_NAMES = "source-field-name", "selected-page"


def read_workbook(root: Element, text_of: Callable[[Element], str]) -> Workbook:
    workbook = Workbook(has_regular_expressions=True)  # unless the settings say otherwise
    tables = [element for element in root.walk(skips=is_row) if element.name == "table:table"]
    workbook.sheets.update(map(sheet_name, tables))
    workbook.read_formulas = partial(formulas_in, root)
    workbook.read_cells = partial(cells_in, tables, text_of)

    validated: dict[str, list[Area]] = defaultdict(list)
    for table in tables:
        for area, cell in placed_cells(table):
            if "content-validation-name" in cell.attributes:
                validated[cell.attributes["content-validation-name"]].append(area)

    for element in root.walk(skips=is_row):
        attributes = element.attributes
        name = attributes.get("name", "")
        if element.name == "table:calculation-settings":
            has_wildcards = attributes.get("use-wildcards") == "true"
            workbook.has_regular_expressions = (
                attributes.get("use-regular-expressions") != "false" and not has_wildcards
            )
            workbook.matches_anywhere = attributes.get("search-criteria-must-apply-to-whole-cell") == "false"
        elif element.name in ("table:named-range", "table:named-expression"):
            text = attributes.get("expression") or f"[{attributes.get('cell-range-address', '')}]"
            workbook.names[name.lower()].append(parse(formula_for(text, Area(None), element)))
        elif element.name == "table:database-range":
            area = ods_area_of(attributes.get("target-range-address", ""), None)
            workbook.names[name.lower()].append(area)
            workbook.rules += filters_in(element, area)
        elif element.name == "table:content-validation":
            areas = validated.get(name) or [Area(None, bottom=0)]
            workbook.rules += conditions_of(attributes.get("condition", ""), area_around(areas), element)
        elif element.name == "conditional-format":
            ranges = LISTED_RANGE.findall(attributes.get("target-range-address", ""))
            area = area_around([ods_area_of(text, None) for text in ranges] or [Area(None)])
            for condition in element.children:
                workbook.rules += conditions_of(condition.attributes.get("value", ""), area, condition)
        elif element.name.startswith("table:data-pilot-"):
            workbook.rules += [attributes[key] for key in PIVOT_NAMES if key in attributes]
            if element.name == "table:data-pilot-member":
                workbook.rules.append(name)

    # LibreOffice writes each conditional format twice. Other programs write only this kind, which goes with a style.
    if not any(element.name == "conditional-format" for element in root.walk(skips=is_row)):
        for element in root.walk(skips=is_row):
            if element.name == "style:map":
                workbook.rules += conditions_of(element.attributes.get("condition", ""), Area(None), element)
    return workbook


def is_row(element: Element) -> bool:
    return element.name == "table:table-row"


def sheet_name(table: Element) -> str:
    return table.attributes.get("name", "").lower()


def area_around(areas: list[Area]) -> Area:
    is_one_sheet = len({area.sheet for area in areas}) == 1
    return bounds_of(areas) if is_one_sheet else bounds_of(areas)._replace(sheet=None)


def placed_cells(table: Element) -> Iterator[tuple[Area, Element]]:
    """Yield each cell with the area that it is repeated over."""
    sheet = sheet_name(table)
    top = 1
    for row in filter(is_row, table.walk(skips=lambda element: element.name in CELLS)):
        bottom = top + repeats_of(row, "number-rows-repeated") - 1
        left = 1
        for cell in row.children:
            right = left + repeats_of(cell, "number-columns-repeated") - 1
            yield Area(sheet, top, left, bottom, right), cell
            left = right + 1
        top = bottom + 1


def repeats_of(element: Element, attribute: str) -> int:
    count = element.attributes.get(attribute, "1")
    return int(count) if count.isdecimal() and len(count) <= len(str(LAST_ROW)) else 1


def cells_in(tables: list[Element], text_of: Callable[[Element], str]) -> Iterator[Cell]:
    for table in tables:
        for area, cell in placed_cells(table):
            if "formula" in cell.attributes:
                yield Cell(area, formula_of(cell.attributes["formula"], area.sheet))
            elif cell.content and cell.attributes.get("value-type", "string") == "string":
                yield Cell(area, cell.attributes.get("string-value") or text_of(cell))


def formulas_in(root: Element) -> Iterator[Formula]:
    sheet = None
    for element in root.walk():
        if element.name == "table:table":
            sheet = sheet_name(element)
        elif element.name in CELLS and "formula" in element.attributes:
            yield formula_of(element.attributes["formula"], sheet)


def formula_of(text: str, sheet: str | None) -> Formula:
    return Formula(NAMESPACE.sub("", text), sheet, NO_SPREAD, is_ods=not text.startswith("msoxl:"))


def formula_for(text: str, cells: Area, rule: Element) -> Formula:
    """Return a formula that is written for the rule's base cell, and applies to all those cells."""
    address = rule.attributes.get("base-cell-address")
    base = ods_area_of(address, cells.sheet) if address else cells
    return formula_of(text, cells.sheet)._replace(spread=spread_over(cells, base))


def filters_in(database_range: Element, area: Area) -> Iterator[Expression]:
    has_header = database_range.attributes.get("contains-header") != "false"
    body = area._replace(top=area.top + 1) if has_header else area
    for element in database_range.walk():
        attributes = element.attributes
        if source := attributes.get("condition-source-range-address"):  # an advanced filter works as DSUM does
            yield FunctionCall("DSUM", [area, 1.0, ods_area_of(source, area.sheet)])
        if element.name != "table:filter-condition":
            continue
        index = attributes.get("field-number", "")
        cells = body.column(int(index)) if index.isdecimal() and len(index) < 6 else body
        operator = attributes.get("operator", "=")
        for value in (item.attributes.get("value", "") for item in element.walk()):
            if operator in ("=", "!="):
                yield FunctionCall("=", [cells, value])
            if "match" in operator:  # a regular expression, whatever the settings are
                yield FunctionCall("LEN", [cells])
            elif operator in ("<", ">", "<=", ">="):
                yield FunctionCall("COUNTIF", [cells, operator + value])
            else:
                yield FunctionCall("COUNTIF", [cells, criterion_for(operator, value)])


def criterion_for(test: str, value: str) -> str:
    patterns = [pattern for word, pattern in CRITERION_OF_TEST.items() if word in test]
    return patterns[0].format(value) if patterns else f"={value}"


def conditions_of(text: str, cells: Area, rule: Element) -> Iterator[Expression]:
    """Yield formulas for the condition of a conditional format or a validation."""
    condition = CONDITION.fullmatch(NAMESPACE.sub("", text))
    assert condition  # all of it is optional
    kind = condition["kind"]
    rest = condition["rest"].removeprefix("()")
    operand = parse(formula_for(rest.lstrip("<>!= "), cells, rule))
    yield operand

    if kind in ("duplicate", "unique"):
        yield FunctionCall("UNIQUE", [cells])
    elif kind in ("", "cell-content"):
        is_equality = rest.lstrip().startswith(("=", "!=", "<>"))
        yield FunctionCall("=" if is_equality else "<", [cells, operand])
    elif kind == "cell-content-is-in-list":
        yield FunctionCall("=", [cells, operand])
    elif kind in ("between", "not-between") and isinstance(operand, FunctionCall):
        yield from (FunctionCall("<", [cells, bound]) for bound in operand.arguments)
    elif kind.endswith(("-with", "contains-text")):
        if isinstance(operand, str):
            yield FunctionCall("COUNTIF", [cells, criterion_for(kind, operand)])
        else:
            yield FunctionCall("SEARCH", [operand, cells])
