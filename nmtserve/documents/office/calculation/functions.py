"""How each function and operator uses the text in its arguments."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from nmtserve.documents.document import has_letters
from nmtserve.documents.office.calculation.areas import LAST_COLUMN, LAST_ROW, Area
from nmtserve.documents.office.calculation.formulas import Expression, Formula, FunctionCall, Name, RowOrColumn


class Use(Enum):
    """What a result needs of a text."""

    SHOWN = auto()  # nothing: at most it shows the text
    MATCHED = auto()  # it meets the same criteria as before: A1 in A1="paid"
    COMPARED = auto()  # also, it equals the same other cells: A1 in A1=B1
    CRITERION = auto()  # also, it may have wildcards and an operator: B1 in COUNTIF(A:A, B1)
    SOUGHT = auto()  # it is looked for within other texts: B1 in SEARCH(B1, A1)
    BOUND = auto()  # other texts are sorted before or after it: B1 in COUNTIF(A:A, ">" & B1)
    CONVERTED = auto()  # it gives the same date or number: A1 in A1+1, if it has the text "July 1, 2026"
    SPELLED = auto()  # its letters count: A1 in LEN(A1) and in INDIRECT(A1)


Uses = Iterator[tuple[Expression, Use]]

# Stands for a text that only a calculation could tell, such as the result of LEFT.
UNKNOWN_TEXT = Name("")

# The result of these is a text or a reference out of the arguments in that slice.
ALL, FIRST, AFTER_FIRST = slice(None), slice(1), slice(1, None)
PASSED_ON = {
    **dict.fromkeys(("", *"IFERROR IFNA T TRIM CLEAN UPPER LOWER PROPER SINGLE VSTACK HSTACK".split()), ALL),
    **dict.fromkeys("TRANSPOSE TAKE DROP TOCOL TOROW CHOOSECOLS CHOOSEROWS ANCHORARRAY".split(), FIRST),
    **dict.fromkeys(("IF", "CHOOSE"), AFTER_FIRST),
    "FILTER": slice(None, None, 2),
    "IFS": slice(1, None, 2),
    "LET": slice(-1, None),
    "LAMBDA": slice(-1, None),
}
# These read their arguments letter by letter. The first kind makes a new text of them.
TEXT_BUILDERS = frozenset(
    "LEFT LEFTB RIGHT RIGHTB MID MIDB REPLACE REPLACEB SUBSTITUTE REPT TEXTBEFORE TEXTAFTER TEXTSPLIT REGEX "
    "REGEXEXTRACT REGEXREPLACE ADDRESS ASC JIS DBCS ROT13 ENCODEURL FILTERXML MAP REDUCE SCAN BYROW BYCOL".split()
)
TEXT_READERS = frozenset(
    "LEN LENB CODE UNICODE VALUE NUMBERVALUE DATEVALUE TIMEVALUE DAY MONTH YEAR WEEKDAY DATEDIF ARABIC DECIMAL HEX2DEC "
    "CONVERT REGEXTEST GETPIVOTDATA WEBSERVICE STYLE".split()
)
# These take a text such as "July 1, 2026" or "TRUE" for its value. All arithmetic has the name of the first.
CONVERTERS = frozenset(
    "+ ABS INT TRUNC MOD ROUND ROUNDUP ROUNDDOWN MROUND CEILING FLOOR POWER SQRT NOT TEXT DAYS DAYS360 EDATE EOMONTH "
    "NETWORKDAYS NETWORKDAYS.INTL WORKDAY WORKDAY.INTL WEEKNUM ISOWEEKNUM YEARFRAC HOUR MINUTE SECOND BASE CHAR".split()
)
SEARCHES = frozenset("SEARCH SEARCHB FIND FINDB".split())
JOINERS = frozenset("CONCAT CONCATENATE TEXTJOIN".split())
# Where the pairs of a range and its criterion start. SUMIF and AVERAGEIF have one such pair.
FIRST_CRITERIA_RANGE = {
    **dict.fromkeys("COUNTIF COUNTIFS SUMIF AVERAGEIF".split(), 0),
    **dict.fromkeys("SUMIFS AVERAGEIFS MAXIFS MINIFS".split(), 1),
}
DATABASE_FUNCTIONS = frozenset("DSUM DCOUNT DCOUNTA DAVERAGE DGET DMAX DMIN DPRODUCT DSTDEV DSTDEVP DVAR DVARP".split())
CRITERION_OF_EXCERPT = {"LEFT": "{}*", "RIGHT": "*{}", "MID": "*{}*"}

NAMES_IN_DATE = re.compile("mmm|ddd", re.I)  # the formats that TEXT spells a month or a day with
ADDRESSES_AT_END = re.compile(r"[!.](\$?[A-Z]{1,3}\$?[0-9]*(?::\$?[A-Z]{1,3}\$?[0-9]*)?)$")  # of "'!A1:B9"
NOTHING = FunctionCall("NOTHING", ())  # an argument that is left out
EMPTY = FunctionCall("", [])  # one that is only a comma
FALSE = 0.0, Name("false"), FunctionCall("FALSE", [EMPTY]), EMPTY


def uses_in(call: FunctionCall, use: Use) -> Uses:
    """Yield the use of each of a call's arguments, given that of its result. Those left out are only shown."""
    name = call.name
    arguments = call.arguments
    first, second, third = padded(arguments, 3)
    if name in PASSED_ON:
        yield from all_as(arguments[PASSED_ON[name]], use)
    elif name in JOINERS:
        yield from uses_in_joined(arguments, use)
    elif name in TEXT_BUILDERS:
        yield from all_as(arguments, Use.SPELLED)
        yield UNKNOWN_TEXT, use
    elif name in TEXT_READERS:
        yield from all_as(arguments, Use.SPELLED)
    elif name in SEARCHES:
        yield from uses_in_search(first, second)
    elif name in FIRST_CRITERIA_RANGE:
        pairs = arguments[FIRST_CRITERIA_RANGE[name] :]
        for cells, criterion in zip(pairs[::2], pairs[1::2], strict=False):
            yield from uses_in_test(cells, criterion)
    elif name in DATABASE_FUNCTIONS:  # their criteria match the start of a text
        yield from ((first, Use.MATCHED), (second, Use.SOUGHT), (third, Use.SOUGHT))
    elif name in ("=", "EXACT", "<"):
        yield from uses_in_comparison(first, second, is_order=name == "<")
    elif name == "SWITCH":
        yield from all_as([first, *arguments[1:-1:2]], Use.COMPARED)
        yield from all_as([*arguments[2::2], arguments[-1]], use)
    elif name == "TEXT":
        yield from ((first, use), (second, Use.SPELLED))
        if not isinstance(second, str) or NAMES_IN_DATE.search(second):
            yield UNKNOWN_TEXT, use
    elif name == "HYPERLINK":
        yield from ((first, Use.SPELLED), (second, use))
    else:
        yield from uses_in_lookup(name, arguments, use)


def uses_in_lookup(name: str, arguments: Sequence[Expression], use: Use) -> Uses:
    """Yield the uses in the functions that find, sort or refer to cells."""
    first, second, third, fourth, fifth, sixth = padded(arguments, 6)
    match name:
        case "VLOOKUP" | "HLOOKUP":
            is_row = name == "HLOOKUP"
            yield from uses_in_match(first, line_of(second, 1.0, is_row), is_sorted=fourth not in FALSE)
            yield line_of(second, third, is_row), use
        case "MATCH":
            yield from uses_in_match(first, second, is_sorted=third not in FALSE)
        case "XMATCH":
            yield from uses_in_match(first, second, is_sorted=is_nearest_match(third, fourth))
        case "XLOOKUP":
            yield from uses_in_match(first, second, is_sorted=is_nearest_match(fifth, sixth))
            yield from all_as([third, fourth], use)
        case "LOOKUP":
            yield from uses_in_match(first, second, is_sorted=True)
            yield arguments[-1], use
        case "INDEX":
            yield first if third in FALSE else line_of(first, third), use
        case "UNIQUE":
            yield from ((first, Use.COMPARED), (first, use))
        case "SORT":
            keys = first if fourth is not NOTHING else line_of(first, 1.0 if second in (EMPTY, NOTHING) else second)
            yield from ((keys, Use.SPELLED), (first, use))
        case "SORTBY":
            yield from all_as(arguments[1::2], Use.SPELLED)
            yield first, use
        case "OFFSET":
            yield reach_of_offset(first, columns=third, width=fifth), use
        case "INDIRECT":
            yield first, Use.SPELLED
            yield reach_of_indirect(first), use


def padded(arguments: Sequence[Expression], count: int) -> list[Expression]:
    return [*arguments, *[NOTHING] * count][:count]


def all_as(expressions: Sequence[Expression], use: Use) -> Uses:
    return ((expression, use) for expression in expressions)


def uses_in_joined(arguments: Sequence[Expression], use: Use) -> Uses:
    parts = [part for part in arguments if part != ""]
    operator = parts[0] if len(parts) > 1 and use is Use.CRITERION else None
    if operator in ("<", ">", "<=", ">="):
        yield from all_as(parts[1:], Use.BOUND)
    elif operator in ("=", "<>") and len(parts) == 2:
        yield parts[1], use
    elif len(parts) == 1 or use in (Use.SHOWN, Use.BOUND, Use.CONVERTED, Use.SPELLED):
        yield from all_as(parts, use)
    elif use is Use.MATCHED:
        yield from all_as(parts, Use.SPELLED)
    else:  # a text that equals or holds the whole holds each part
        yield from all_as([part for part in parts if not isinstance(part, str) or has_letters(part)], Use.SOUGHT)


def uses_in_search(sought: Expression, text: Expression) -> Uses:
    if isinstance(sought, str) and not has_letters(sought):  # such as the space at which a name is cut
        yield text, Use.SPELLED
    else:
        yield from ((sought, Use.SOUGHT), (text, Use.MATCHED))


def uses_in_test(cells: Expression, criterion: Expression) -> Uses:
    if not isinstance(criterion, float):
        yield cells, Use.MATCHED if isinstance(criterion, str) else Use.COMPARED
        yield criterion, Use.CRITERION


def uses_in_match(key: Expression, cells: Expression, is_sorted: bool) -> Uses:
    if is_sorted and not is_number(key):
        yield from all_as([key, cells], Use.SPELLED)
    else:
        yield from uses_in_test(cells, key)


def uses_in_comparison(left: Expression, right: Expression, is_order: bool) -> Uses:
    if isinstance(left, str | float):
        left, right = right, left
    if right == "" or is_number(left) or is_number(right):
        return
    if is_order:
        yield from all_as([left, right], Use.SPELLED)
    elif not isinstance(right, str):
        yield from all_as([left, right], Use.COMPARED)
    elif isinstance(left, FunctionCall) and left.name in CRITERION_OF_EXCERPT:  # LEFT(A1, 3) = "INV"
        yield from uses_in_test(left.arguments[0], CRITERION_OF_EXCERPT[left.name].format(right))
    else:
        yield left, Use.MATCHED


def operands_of(call: FunctionCall) -> Sequence[Expression]:
    """Return a call's arguments, but without a function around one that needs less than that function does alone."""
    if call.name not in ("=", "<") or len(call.arguments) != 2:
        return call.arguments
    left, right = call.arguments
    if isinstance(left, FunctionCall):
        asks_if_empty = left.name == "LEN" and right == 0.0
        is_excerpt = left.name in CRITERION_OF_EXCERPT and isinstance(right, str) and call.name == "="
        if asks_if_empty or is_excerpt:
            return [*left.arguments, right]
    return call.arguments


def is_number(expression: Expression) -> bool:
    return isinstance(expression, float) or (isinstance(expression, FunctionCall) and expression.name == "+")


def is_nearest_match(match_mode: Expression, search_mode: Expression) -> bool:
    """Return whether the modes of XLOOKUP or XMATCH rely on the order of texts."""
    minus_one = FunctionCall("+", [EMPTY, 1.0])
    return match_mode not in (*FALSE, NOTHING, 2.0) or search_mode not in (*FALSE, NOTHING, 1.0, minus_one)


def line_of(table: Expression, number: Expression, is_row: bool = False) -> Expression:
    """Return a table's column or row of that number, or all of it if the number is not known."""
    if not isinstance(number, float) or number > LAST_ROW:
        return table
    return RowOrColumn(table, int(number) - 1, is_row)


def reach_of_offset(start: Expression, columns: Expression, width: Expression) -> Area:
    """Return the cells that OFFSET can reach."""
    if isinstance(start, FunctionCall) and not start.name and len(start.arguments) == 1:
        [start] = start.arguments
    if not isinstance(start, Area):
        return Area(None)
    if columns in FALSE and width in (NOTHING, 1.0):
        return start._replace(top=1, bottom=LAST_ROW)
    return start._replace(top=1, left=1, bottom=LAST_ROW, right=LAST_COLUMN)


def reach_of_indirect(reference: Expression) -> Expression:
    """Return the cells that INDIRECT can reach."""
    is_joined = isinstance(reference, FunctionCall) and reference.name in JOINERS
    ending = reference.arguments[-1] if isinstance(reference, FunctionCall) and is_joined else reference
    addresses = ADDRESSES_AT_END.search(ending) if isinstance(ending, str) else None
    return Formula(addresses[1], sheet=None) if addresses else Area(None)
