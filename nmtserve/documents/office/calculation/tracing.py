"""Follows each use of a text from a formula, through names and other formulas, to the cells that hold it."""

from collections.abc import Iterator
from functools import cached_property

from nmtserve.documents.document import has_letters
from nmtserve.documents.office.calculation.areas import Area
from nmtserve.documents.office.calculation.criteria import Criteria, without_operator
from nmtserve.documents.office.calculation.formulas import (
    Expression,
    Formula,
    FunctionCall,
    Name,
    RowOrColumn,
    TableColumns,
    parse,
)
from nmtserve.documents.office.calculation.functions import CONVERTERS, UNKNOWN_TEXT, Use, operands_of, uses_in
from nmtserve.documents.office.calculation.workbook import Grid, Workbook

# Past these, the search gets coarser and more texts stay, so that its time is linear.
FREE_STEPS = 1_000_000
STEPS_PER_CELL = 20
MOST_PATTERNS = 2000
MOST_MATCHING_STEPS = 200_000_000  # patterns times characters
STEPS_PER_MATCH = 50

MEETS_OTHER_TEXTS = Use.COMPARED, Use.CRITERION, Use.SOUGHT


class Tracer:
    """Sorts a workbook's texts by what its results need of them."""

    def __init__(self, workbook: Workbook) -> None:
        self.mentioned: set[str] = set()  # by formulas themselves
        self.spelled: set[str] = set()
        self.matched: set[str] = set()
        self.compared: set[str] = set()  # these are matched too
        self.criteria = Criteria(workbook.has_regular_expressions, workbook.matches_anywhere)

        self._workbook = workbook
        self._pending: list[tuple[Expression, Use]] = []
        self._seen: set[tuple[object, Use]] = set()
        self._visited_calls: dict[tuple[int, Use], FunctionCall] = {}
        self._uses_of_name: dict[str, set[Use]] = {}
        self._converted: set[str] = set()
        self._has_indirect = False

    def trace(self) -> None:
        workbook = self._workbook
        for expression in self._expressions():
            self._follow(expression, Use.SHOWN)

        if self._has_indirect:  # a user may yet choose any of these in a cell that it reads
            names = [*workbook.sheets, *workbook.names, *workbook.tables]
            self.mentioned.update(names, (name.replace("_", " ") for name in names))

        steps = self.criteria.size * sum(STEPS_PER_MATCH + len(text) for text in self.matched)
        if self.criteria.size > MOST_PATTERNS or steps > MOST_MATCHING_STEPS:
            self.criteria.match_everything = True

    @cached_property
    def converted(self) -> set[str]:
        """The texts that are taken for numbers. Most formulas do arithmetic, so this is traced only on demand."""
        for root in self._expressions():
            expressions = [parse(root) if isinstance(root, Formula) else root]
            while expressions:
                if isinstance(call := expressions.pop(), FunctionCall):
                    expressions += call.arguments
                    for argument in call.arguments if call.name in CONVERTERS else ():
                        self._follow(argument, Use.CONVERTED)
        return self._converted

    def _expressions(self) -> Iterator[Expression]:
        yield from [definition for definitions in self._workbook.names.values() for definition in definitions]
        yield from self._workbook.rules
        yield from self._workbook.read_formulas()

    def _follow(self, expression: Expression, use: Use) -> None:
        self._pending.append((expression, use))
        while self._pending:
            self._visit(*self._pending.pop())

    @cached_property
    def _grid(self) -> Grid:
        return Grid(self._workbook.read_cells())

    def _visit(self, expression: Expression, use: Use) -> None:
        if isinstance(expression, str):
            self._visit_string(expression, use)
        elif isinstance(expression, FunctionCall):
            self._visit_call(expression, use)
        elif isinstance(expression, Formula):
            if use is Use.SHOWN or self._is_new(expression, use):
                self._pending.append((parse(expression), use))
        elif isinstance(expression, TableColumns) and use is Use.SHOWN:
            self.mentioned.update(expression.columns)
        elif use is not Use.SHOWN:
            self._visit_reference(expression, use)

    def _is_new(self, key: object, use: Use) -> bool:
        is_new = (key, use) not in self._seen
        self._seen.add((key, use))
        return is_new

    def _visit_call(self, call: FunctionCall, use: Use) -> None:
        """Visit it for its use. Each formula is visited as shown once, which reaches all the calls inside it."""
        if use is not Use.SHOWN:
            if (id(call), use) in self._visited_calls:
                return
            self._visited_calls[id(call), use] = call  # which keeps its id from being given to another
        if call.name == "LET":
            for name, value in zip(call.arguments[::2], call.arguments[1::2], strict=False):
                if isinstance(name, Name):
                    self._define(name.text, value)
        self._pending += [(argument, its_use) for argument, its_use in uses_in(call, use) if its_use is not Use.SHOWN]
        if use is not Use.SHOWN:
            return

        self._pending += [(operand, Use.SHOWN) for operand in operands_of(call)]
        if call.name == "INDIRECT":
            self._has_indirect = True
        elif call.name.lower() in self._workbook.names:  # a function of the user's own
            self._pending += [(argument, Use.SPELLED) for argument in call.arguments]

    def _define(self, name: str, value: Expression) -> None:
        self._workbook.names[name].append(value)
        self._pending += [(value, use) for use in self._uses_of_name.get(name, ())]

    def _visit_string(self, text: str, use: Use) -> None:
        """Visit a text that stays."""
        if use is Use.SPELLED and "[" in text:  # INDIRECT may take it for a table's column
            self._pending.append((Formula(text, None), Use.SHOWN))
        elif use is Use.SHOWN:
            self.mentioned.update((text, without_operator(text)))
        elif use is Use.CRITERION:
            self.criteria.add(text)
        elif use is Use.SOUGHT:
            self.criteria.add_sought(text)
        elif use is Use.BOUND and has_letters(text):
            self.criteria.match_everything = True

    def _visit_reference(self, reference: Expression, use: Use) -> None:
        if reference is UNKNOWN_TEXT:
            self.criteria.match_everything |= use in MEETS_OTHER_TEXTS
        elif isinstance(reference, Area):
            self._visit_area(reference, use)
        elif isinstance(reference, RowOrColumn):
            self._pending.append((self._narrowed(reference), use))
        elif isinstance(reference, TableColumns):
            self._pending += [(area, use) for area in self._areas_of(reference)]
        elif isinstance(reference, Name) and reference.text in self._workbook.tables:
            self._pending.append((TableColumns(reference.text, (), has_headers=False), use))
        elif isinstance(reference, Name) and self._is_new(reference, use):
            self._uses_of_name.setdefault(reference.text, set()).add(use)
            self._pending += [(definition, use) for definition in self._workbook.names.get(reference.text, ())]

    def _narrowed(self, line: RowOrColumn) -> Expression:
        """Return the area of the line, or all of its table if that is not plainly one area."""
        table = line.table
        if isinstance(table, Name) and table.text in self._workbook.tables:
            table = TableColumns(table.text, (), has_headers=False)
        elif isinstance(table, Name) and len(definitions := self._workbook.names.get(table.text, [])) == 1:
            [table] = definitions
        if isinstance(table, TableColumns) and len(areas := self._areas_of(table)) == 1:
            [table] = areas

        if not isinstance(table, Area):
            return line.table
        return table.row(line.offset) if line.is_row else table.column(line.offset)

    def _areas_of(self, reference: TableColumns) -> list[Area]:
        table = self._workbook.tables.get(reference.table)
        if not table:
            return [Area(None)] if not reference.table else []
        area = table.area
        if not reference.has_headers:
            area = area._replace(top=area.top + table.header_rows)
        indices = [table.columns[name.lower()] for name in reference.columns if name.lower() in table.columns]
        return [area._replace(left=area.left + min(indices), right=area.left + max(indices)) if indices else area]

    def _visit_area(self, area: Area, use: Use) -> None:
        if area.sheet is not None and area.sheet not in self._workbook.sheets:  # in another file, whose texts stay
            self._pending.append((UNKNOWN_TEXT, use))
            return
        if self._grid.steps > FREE_STEPS + STEPS_PER_CELL * len(self._grid):
            area = Area(None)
        if not self._is_new(area, use):
            return
        for content in self._grid.unseen_in(area, use):
            if isinstance(content, Formula):
                self._pending.append((content, use))
            elif self._is_new(content, use):
                self._visit_cell(content, use)

    def _visit_cell(self, text: str, use: Use) -> None:
        if use in (Use.MATCHED, Use.COMPARED, Use.CRITERION):
            self.matched.add(text)
        if use in (Use.COMPARED, Use.CRITERION):
            self.compared.add(text)

        if use is Use.CRITERION:
            if self.criteria.add(text):
                self.mentioned.update((text, without_operator(text)))
        elif use is Use.CONVERTED:
            self._converted.add(text)
        elif use in (Use.SOUGHT, Use.BOUND, Use.SPELLED):
            self.spelled.add(text)
            self._visit_string(text, use)
