"""Parses the formulas of xlsx and ods files, as far as the flow of text through them needs. It refuses nothing."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from nmtserve.documents.office.calculation.areas import NO_SPREAD, Area, Spread, area_of, bounds_of

QUOTED_SHEET = r"'(?:[^']|'')*+'"  # 'Ann''s orders'
WORD_CHARACTER = r"""[^\s"'()\[\]{}!,;|:&=<>+*/^%-]"""  # of a name in any script, with its vowel signs
XLSX_CELL = r"\$?[A-Z]{1,3}\$?[0-9]+"  # $A$1
XLSX_ADDRESSES = rf"{XLSX_CELL}(?::{XLSX_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?[0-9]+:\$?[0-9]+"  # A1:B2, A:B, 1:2
XLSX_SHEET = rf"{QUOTED_SHEET}|(?:\[[0-9]+\])?{WORD_CHARACTER}++"  # Orders, or [1]Prices in another file
# In a column's name, an apostrophe goes before each of [ ] # and '.
COLUMN_NAME = r"(?:[^\[\]']|'.)*+"
XLSX_REFERENCE = (
    rf"(?:(?P<first_sheet>[\w.]++:(?=[\w.]++!))?(?P<sheet>{XLSX_SHEET})!)?(?P<addresses>{XLSX_ADDRESSES})(?![\w.(\[!])"
    rf"|(?P<table>{WORD_CHARACTER}*+)\[(?P<columns>(?:[^\[\]']|'.|\[{COLUMN_NAME}\]?)*+)\]?"
)
ODS_REFERENCE = rf"\[(?P<ods_range>(?:[^\]']|{QUOTED_SHEET})*+)\]?"  # [$Orders.A1:.B2]
OTHER_TOKENS = (
    r'"(?P<string>(?:[^"]|"")*+)"?'  # "a ""big"" box"
    rf"|(?P<name>{WORD_CHARACTER}++)(?P<call>\s*+\()?"
    r"|(?P<operator><>|<=|>=|!=|[(){},;|&=<>+*/^%-])"
    rf"|{QUOTED_SHEET}"
)
XLSX_TOKEN = re.compile(f"{XLSX_REFERENCE}|{OTHER_TOKENS}", re.S)
ODS_TOKEN = re.compile(f"{ODS_REFERENCE}|{OTHER_TOKENS}", re.S)

NUMBER = re.compile(r"[0-9]{1,20}(?:\.[0-9]*+)?")  # 12.5
INNER_COLUMN = re.compile(rf"\[({COLUMN_NAME})\]?", re.S)  # each of the two in Sales[[#This Row],[Price]]
ESCAPED_CHARACTER = re.compile(r"'(.)", re.S)  # '#
# One end of a range of ods: $Orders.A1, $'My orders'.A1 or .B2. One in another file starts with 'file:///a.ods'#.
ODS_CORNER = re.compile(rf"\$?(?P<sheet>(?:{QUOTED_SHEET}|[^.:'])*+)\.?(?P<address>[^:]*+):?")
FUNCTION_PREFIX = re.compile(r"^(?:_XL[A-Z]+\.|COM\.MICROSOFT\.|ORG\.[A-Z]+\.)+")  # _xlfn. in _xlfn.XLOOKUP

# From those that bind least.
OPERATORS = ({"=", "<>", "!="}, "="), ({"<", ">", "<=", ">="}, "<"), ({"&"}, "CONCAT"), (set("+-*/^%"), "+")


class FunctionCall(NamedTuple):
    """A function, or an operator by its name in OPERATORS. A group, such as an array, has no name."""

    name: str
    arguments: Sequence["Expression"]


class Name(NamedTuple):
    text: str  # in lower case


class TableColumns(NamedTuple):
    """A structured reference, such as Sales[Price]. Within a table it may lack the table's name."""

    table: str  # in lower case
    columns: tuple[str, ...]  # none for all of them, and two for the ends of a range
    has_headers: bool


class Formula(NamedTuple):
    """A formula that is not yet parsed."""

    text: str
    sheet: str | None
    spread: Spread = NO_SPREAD
    is_ods: bool = False


class RowOrColumn(NamedTuple):
    """One column or row of a table, such as that in which VLOOKUP searches."""

    table: "Expression"
    offset: int
    is_row: bool


Expression = str | float | Area | Name | TableColumns | RowOrColumn | FunctionCall | Formula


class FormulaOperator(NamedTuple):
    symbol: str


Term = Expression | FormulaOperator


class OpenCall(NamedTuple):
    """A call whose closing parenthesis is still to come."""

    name: str
    arguments: list[list[Term]]

    def closed(self) -> Expression:
        arguments = [expression_of(terms) for terms in self.arguments]
        return arguments[0] if not self.name and len(arguments) == 1 else FunctionCall(self.name, arguments)


def parse(formula: Formula) -> Expression:
    pattern = ODS_TOKEN if formula.is_ods else XLSX_TOKEN
    calls = [OpenCall("", [[]])]

    def close_call() -> None:
        expression = calls.pop().closed()
        calls[-1].arguments[-1].append(expression)

    for token in pattern.finditer(formula.text.removeprefix("=")):
        operator = token["operator"]
        if token["call"]:
            calls.append(OpenCall(FUNCTION_PREFIX.sub("", token["name"].upper()), [[]]))
        elif operator in ("(", "{"):
            calls.append(OpenCall("", [[]]))
        elif operator in (",", ";", "|"):
            calls[-1].arguments.append([])
        elif operator in (")", "}") and len(calls) > 1:
            close_call()
        elif token.lastgroup:
            calls[-1].arguments[-1].append(term_of(token, formula))

    while len(calls) > 1:
        close_call()
    return calls[0].closed()


def term_of(token: re.Match[str], formula: Formula) -> Term:
    match token.lastgroup:
        case "string":
            return token["string"].replace('""', '"')
        case "name":
            return float(token["name"]) if NUMBER.fullmatch(token["name"]) else Name(token["name"].lower())
        case "columns":
            return table_columns_of(token["table"], token["columns"])
        case "addresses":
            sheet = sheet_of(token["sheet"]) if token["sheet"] else formula.sheet
            is_many_sheets = token["first_sheet"] or ":" in (token["sheet"] or "")
            return reference_to(partial(area_of, token["addresses"], None if is_many_sheets else sheet), formula.spread)
        case "ods_range":
            return reference_to(partial(ods_area_of, token["ods_range"], formula.sheet), formula.spread)
    return FormulaOperator(token[0])


def reference_to(read_area: Callable[[Spread], Area], spread: Spread) -> Expression:
    """Return the area. If it moves with its formula, put it in a group, as its rows and columns cannot be counted."""
    area = read_area(spread)
    return area if spread == NO_SPREAD or area == read_area(NO_SPREAD) else FunctionCall("", [area])


def expression_of(terms: list[Term]) -> Expression:
    """Return one expression for the operands and operators of an argument."""
    operands = [term for term in terms if not isinstance(term, FormulaOperator)]
    if len(operands) < len(terms):
        present = {term.symbol for term in terms if isinstance(term, FormulaOperator)}
        for symbols, name in OPERATORS:
            if present & symbols:
                return FunctionCall(name, [expression_of(side) for side in split_at(terms, symbols)])
    if len(operands) == 1:
        return operands[0]
    corners = [operand for operand in operands if isinstance(operand, Area)]  # of Orders!A1:Orders!B2
    return FunctionCall("", [*operands, bounds_of(corners)] if len(corners) > 1 else operands)


def split_at(terms: list[Term], symbols: set[str]) -> list[list[Term]]:
    sides: list[list[Term]] = [[]]
    for term in terms:
        if isinstance(term, FormulaOperator) and term.symbol in symbols:
            sides.append([])
        else:
            sides[-1].append(term)
    return sides


def sheet_of(spelling: str) -> str:
    if spelling.startswith("'") and spelling.endswith("'"):
        spelling = spelling[1:-1].replace("''", "'")
    return spelling.lower()


def table_columns_of(table: str, specifier: str) -> TableColumns:
    """Read what is between the outer brackets: "Price", "@Price" or "[#Headers],[Price]:[Tax]"."""
    specifier = specifier.removeprefix("@")
    items = INNER_COLUMN.findall(specifier) if specifier.lstrip().startswith("[") else [specifier]
    columns = [ESCAPED_CHARACTER.sub(r"\1", item) for item in items if item and not item.startswith("#")]
    has_headers = any(item.lower() in ("#headers", "#all") for item in items)
    return TableColumns(table.lower(), tuple(columns), has_headers)


def ods_area_of(text: str, own_sheet: str | None, spread: Spread = NO_SPREAD) -> Area:
    """Return the area of a range such as "$Orders.A1:.B2"."""
    first = ODS_CORNER.match(text)
    assert first  # all of it is optional
    last = ODS_CORNER.match(text, first.end())
    assert last
    sheet = sheet_of(first["sheet"]) or own_sheet
    if last["sheet"] and sheet_of(last["sheet"]) != sheet:
        sheet = None
    return area_of(f"{first['address']}:{last['address']}", sheet, spread)
