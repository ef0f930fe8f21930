"""Reads the formulas, names, tables and rules of an xlsx file into a `Workbook`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import partial

from nmtserve.documents.office.calculation.areas import Area, area_of, bounds_of, spread_over
from nmtserve.documents.office.calculation.formulas import Expression, Formula, FunctionCall, parse
from nmtserve.documents.office.calculation.workbook import Table, Workbook
from nmtserve.documents.office.sheets import Sheet, cells_of, formulas_of, text_of_string, unescaped
from nmtserve.documents.package import Package
from nmtserve.documents.part import Element, Part

WORKBOOK = "xl/workbook.xml"
PIVOT_CACHE = re.compile(r"xl/pivotCache/pivotCacheDefinition[^/]*\.xml")
CRITERION_OF_RULE = {"containsText": "*{}*", "notContainsText": "*{}*", "beginsWith": "{}*", "endsWith": "*{}"}
FORMULA_ELEMENTS = "s:formula", "s:formula1", "s:formula2", "f"
EQUALITY_OPERATORS = "equal", "notEqual"


def read_workbook(package: Package, parts: Sequence[Part], sheets: Sequence[Sheet]) -> Workbook:
    workbook = Workbook()
    sheet_of_part = sheets_by_part(package, parts)
    workbook.sheets.update(sheet_of_part.values())

    strings = []
    for part in parts:
        if part.root.name == "s:sst":
            strings = [text_of_string(string) for string in part.root.children]
        elif part.root.name == "s:table":
            add_table(workbook, part.root, sheet_of_part.get(part.name))
        elif part.root.name == "s:workbook":
            add_names(workbook, part.root)
    add_pivot_tables(workbook, package, parts)

    named_sheets = [(sheet, sheet_of_part.get(sheet.name, sheet.name)) for sheet in sheets]
    for sheet, name in named_sheets:
        workbook.sheets.add(name)
        if sheet.part:
            workbook.rules += rules_in(sheet.part.root, name)
    workbook.read_formulas = partial(formulas_of, named_sheets)
    workbook.read_cells = partial(cells_of, named_sheets, strings)
    return workbook


def sheets_by_part(package: Package, parts: Sequence[Part]) -> dict[str, str]:
    """Return the name of each sheet, by the names of its part and of those that it refers to, such as its tables."""
    sheets = {}
    targets = relationships_of(package, WORKBOOK)
    for element in (element for part in parts if part.name == WORKBOOK for element in part.root.walk()):
        target = targets.get(element.attributes.get("id", "")) if element.name == "s:sheet" else None
        if target and target not in sheets:
            for name in (target, *relationships_of(package, target).values()):
                sheets[name] = unescaped(element.attributes.get("name", "")).lower()
    return sheets


def relationships_of(package: Package, name: str) -> dict[str, str]:
    """Return the names of the parts that a part refers to, by their ids."""
    folder, file_name = posixpath.split(name)
    list_name = f"{folder}/_rels/{file_name}.rels"
    if list_name not in package.names:
        return {}
    targets = {}
    for relationship in package.part(list_name).root.children:
        path = posixpath.join("/", folder, relationship.attributes.get("Target", ""))
        targets[relationship.attributes.get("Id", "")] = posixpath.normpath(path).lstrip("/")
    return targets


def add_names(workbook: Workbook, root: Element) -> None:
    for element in root.walk():
        if element.name == "s:definedName":
            # Its relative references are written for A1, and move with the cell that uses the name.
            formula = Formula(unescaped(element.text), None, spread_over(Area(None)))
            name = element.attributes.get("name", "").lower()
            workbook.names[name].append(parse(formula))
            if name == "_xlnm.criteria":  # of an advanced filter, which works as DSUM does
                workbook.rules.append(FunctionCall("DSUM", [Area(None), 1.0, formula]))


def add_table(workbook: Workbook, root: Element, sheet: str | None) -> None:
    names = [unescaped(column.attributes.get("name", "")) for column in root.walk() if column.name == "s:tableColumn"]
    area = area_of(root.attributes.get("ref", ""), sheet)
    header_rows = 0 if root.attributes.get("headerRowCount") == "0" else 1
    table = Table(area, header_rows, {name.lower(): index for index, name in enumerate(names)})
    workbook.tables[root.attributes.get("displayName", "").lower()] = table
    workbook.rules += rules_in(root, sheet)


def add_pivot_tables(workbook: Workbook, package: Package, parts: Sequence[Part]) -> None:
    """Have the fields of pivot tables stay, and the items that they group or filter by, as a refresh needs them."""
    grouping_fields = set()
    for fields in (child for part in parts for child in part.root.children if child.name == "s:pivotFields"):
        grouping_fields |= {index for index, field in enumerate(fields.children) if "axis" in field.attributes}

    for cache in package.parts([name for name in package.names if PIVOT_CACHE.fullmatch(name)]):
        for index, field in enumerate(element for element in cache.root.walk() if element.name == "s:cacheField"):
            workbook.rules.append(unescaped(field.attributes.get("name", "")))
            if index in grouping_fields:
                items = [item for item in field.walk() if item.name == "s:s"]
                workbook.rules += [unescaped(item.attributes.get("v", "")) for item in items]


def rules_in(root: Element, sheet: str | None) -> Iterator[Expression]:
    """Yield a formula for each filter, conditional format and validation. Newer kinds have another namespace."""
    for element in root.walk():
        match element.name.removeprefix("s:"):
            case "autoFilter":
                yield from filters_in(element, sheet)
            case "conditionalFormatting":
                cells = cells_under(element, sheet)
                for rule in element.children:
                    yield from conditions_in(rule, cells)
            case "dataValidation":
                yield from conditions_in(element, cells_under(element, sheet))
            case "calculatedColumnFormula" | "totalsRowFormula":
                yield Formula(unescaped(element.text), sheet)


def filters_in(auto_filter: Element, sheet: str | None) -> Iterator[Expression]:
    area = area_of(auto_filter.attributes.get("ref", ""), sheet)
    body = area._replace(top=area.top + 1)
    for column in auto_filter.children:
        index = column.attributes.get("colId", "")
        cells = body.column(int(index)) if index.isdecimal() and len(index) < 6 else body
        for test in column.walk():
            value = unescaped(test.attributes.get("val", ""))
            kind = test.name.removeprefix("s:")
            if kind == "filter":
                yield FunctionCall("=", [cells, value])
            elif kind == "customFilter":
                is_equality = test.attributes.get("operator", "equal") in EQUALITY_OPERATORS
                yield FunctionCall("COUNTIF", [cells, f"={value}" if is_equality else f">{value}"])


def cells_under(rule: Element, sheet: str | None) -> Area:
    """Return the area around the cells that a conditional format or a validation applies to."""
    listed = [rule.attributes.get("sqref", ""), *(child.text for child in rule.children if child.name == "sqref")]
    return bounds_of([area_of(addresses, sheet) for addresses in " ".join(listed).split()] or [Area(sheet)])


def conditions_in(rule: Element, cells: Area) -> Iterator[Expression]:
    kind = rule.attributes.get("type", "")
    texts = [unescaped(element.text) for element in rule.walk() if element.name in FORMULA_ELEMENTS]
    formulas = [parse(Formula(text, cells.sheet, spread_over(cells))) for text in texts if text.strip()]
    yield from formulas

    if kind in CRITERION_OF_RULE and "text" in rule.attributes:
        yield FunctionCall("COUNTIF", [cells, CRITERION_OF_RULE[kind].format(rule.attributes["text"])])
    elif kind in ("duplicateValues", "uniqueValues"):
        yield FunctionCall("UNIQUE", [cells])
    elif kind == "cellIs":
        operator = "=" if rule.attributes.get("operator") in EQUALITY_OPERATORS else "<"
        yield from (FunctionCall(operator, [cells, formula]) for formula in formulas)
    elif kind == "list":
        for choices in formulas:
            if isinstance(choices, str):
                yield from choices.split(",")
            else:
                yield FunctionCall("=", [cells, choices])
