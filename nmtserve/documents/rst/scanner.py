"""Finds the passages of a page. It goes from line to line, as what is prose does not depend on how blocks nest."""

from collections.abc import Iterator

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.rst import directives, passages, tables
from nmtserve.documents.rst import lines as markers
from nmtserve.documents.rst.lines import RstLine, end_of_block, end_of_run, lines_of, next_with_text
from nmtserve.documents.rst.passages import RstPassage
from nmtserve.documents.subtitles.lines import columns

MOST_NESTED_TABLES = 4
MOST_MARKERS = 16  # at the start of one line
SURE_ADORNMENT = 4  # with that many characters, an underline may be shorter than its title
# The first words of fields that hold names, types or settings.
DATA_FIELDS = frozenset(
    """type rtype vartype meta author authors organization contact address version revision date copyright license
    tocdepth slug tags category lang template status url save_as modified default""".split()
)


class RstScanner:
    """Reads a page, or the cell of a table. Each method that yields passages also moves on past their lines."""

    def __init__(self, page: str, depth: int = 0) -> None:
        self._page = page
        self._depth = depth
        self._lines = lines_of(page)
        self._index = 0
        self._glossary = range(0)  # the lines of the last one
        self.unread_tables: list[int] = []  # the first line of each that cannot be read

    def passages(self) -> list[RstPassage]:
        found: list[RstPassage] = []
        while self._index < len(self._lines):
            line = self._lines[self._index]
            if line.text:
                found += self._block(line)
            else:
                self._index += 1
        return [passage for passage in found if any(text.is_translated for text in passage.texts)]

    def _block(self, line: RstLine) -> Iterator[RstPassage]:
        """Read the block that starts in a line, after any markers of the lists and notes that start there too."""
        hangs_from = None  # the indent of a marker whose text goes on at any deeper one
        for _ in range(MOST_MARKERS):
            if not line.text:
                self._index += 1
                return
            if length := self._list_marker_length(line):
                hangs_from = None
            elif length := self._hanging_marker_length(line):
                hangs_from = line.indent
            else:
                yield from self._unmarked_block(line, hangs_from)
                return
            line = line.after(length)
        raise InvalidInput(f"Line {self._index + 1} starts more than {MOST_MARKERS} lists.")

    def _list_marker_length(self, line: RstLine) -> int:
        if bullet := markers.BULLET.match(line.text):
            return bullet.end()
        enumerator = markers.ENUMERATOR.match(line.text)
        following = self._lines[self._index + 1]
        runs_on = following.text and following.indent == line.indent and not markers.ENUMERATOR.match(following.text)
        return enumerator.end() if enumerator and not runs_on else 0

    def _hanging_marker_length(self, line: RstLine) -> int:
        if field := markers.FIELD.match(line.text):
            is_data = field["name"].partition(" ")[0].lower() in DATA_FIELDS
            return 0 if is_data else field.end()
        if directive := markers.DIRECTIVE.match(line.text):
            length = directives.start_of_content(directive)
            return length if length < len(line.text) else 0
        marker = markers.FOOTNOTE.match(line.text) or markers.OPTIONS.match(line.text)
        return marker.end() if marker else 0

    def _unmarked_block(self, line: RstLine, hangs_from: int | None) -> Iterator[RstPassage]:
        lines = self._lines
        following = self._index + 1
        if directive := markers.DIRECTIVE.match(line.text):
            yield from self._directive(directive["name"].lower(), line, line.after(directive.end()))
        elif line.text == ".." and not lines[following].text:  # an empty comment, which only ends what is before it
            self._index = following
        elif markers.COMMENT_OR_TARGET.match(line.text) or markers.FIELD.match(line.text):
            self._index = end_of_block(lines, following, line.indent)
        elif markers.DOCTEST.match(line.text):
            self._index = end_of_run(lines, following, line.indent - 1)
        elif verse := markers.VERSE.match(line.text):
            self._index = end_of_run(lines, following, line.indent)
            yield passages.phrase([line.after(verse.end()), *lines[following : self._index]])
        elif tables.TOP_BORDER.fullmatch(line.text):
            yield from self._table(line)
        elif title := self._title(line):
            yield title
        else:
            yield from self._paragraph(line, hangs_from)

    def _title(self, line: RstLine) -> RstPassage | None:
        second, third = self._lines[self._index + 1 : self._index + 3]
        if markers.ADORNMENT.match(line.text) and second.text and third.text == line.text:
            self._index += 3
            return passages.title(line, second, third)
        is_underline = second.indent == line.indent and markers.ADORNMENT.match(second.text)
        if is_underline and len(second.text) >= min(columns(line.text), SURE_ADORNMENT):
            self._index += 2
            return passages.title(None, line, second)
        return None

    def _paragraph(self, first: RstLine, hangs_from: int | None) -> Iterator[RstPassage]:
        lines = self._lines
        start = self._index
        second = lines[start + 1]
        has_second_line = bool(second.text) and not markers.FIELD.match(second.text)
        hangs = hangs_from is not None and has_second_line and second.indent > hangs_from
        indent = second.indent if hangs else first.indent
        end = start + 1
        while lines[end].text and lines[end].indent == indent and not (hangs and markers.FIELD.match(lines[end].text)):
            end += 1
        self._index = end

        is_term = end == start + 1 and second.text and second.indent > indent and hangs_from is None
        if start in self._glossary and first.indent == lines[self._glossary.start].indent:
            return  # other pages refer to it by these words
        if is_term:
            yield passages.term(first)
            return
        is_attribution = first.indent > 0 and markers.ATTRIBUTION.match(first.text)
        if not is_attribution:
            yield passages.paragraph([first, *lines[start + 1 : end]], hangs)
        if passages.LITERAL_MARKER.search(lines[end - 1].text):
            is_unknown = hangs_from is not None and end == start + 1
            self._skip_literal_block(indent, hangs_from if is_unknown else None)

    def _skip_literal_block(self, indent: int, hangs_from: int | None) -> None:
        """After a paragraph of one hanging line, only the literal block itself shows how deep it must be."""
        start = next_with_text(self._lines, self._index)
        first = self._lines[start]
        if hangs_from is not None:
            indent = max(hangs_from, first.indent - 1)
        if first.indent > indent:
            self._index = end_of_block(self._lines, start, indent)
        elif first.indent == indent and markers.ADORNMENT.match(first.text[:1]):  # each line starts with it: > a
            self._index = end_of_run(self._lines, start, indent - 1)

    def _directive(self, name: str, line: RstLine, rest: RstLine) -> Iterator[RstPassage]:
        lines = self._lines
        following = self._index + 1
        head_end = end_of_run(lines, following, line.indent)
        if name in directives.ADMONITIONS or name in directives.VERSIONED:
            self._index = following
            while self._index < head_end and markers.FIELD.match(lines[self._index].text):
                self._index += 1
            return

        argument, options = directives.split_options([rest, *lines[following:head_end]])
        if argument and name in directives.TITLED:
            yield passages.phrase(argument, is_plain=name == "title")
        yield from directives.option_passages(self._page, name, options)

        self._index = head_end
        start = next_with_text(lines, head_end)
        if directives.has_prose(name, lines[start : end_of_run(lines, start, line.indent)]):
            if name == "glossary":
                self._glossary = range(start, end_of_block(lines, start, line.indent))
            return
        self._index = end_of_block(lines, head_end, line.indent)
        content = lines[start : self._index]
        if name == "toctree":
            yield from directives.toctree_titles(content)
        elif name == "csv-table" and content and directives.CSV_DIALECT_OPTIONS.isdisjoint(options):
            yield from directives.csv_fields(self._page, content[0].start, content[-1].end)

    def _table(self, top: RstLine) -> Iterator[RstPassage]:
        start = self._index
        self._index = tables.end_of_table(self._lines, start, top)
        table = tables.read_table([top, *self._lines[start + 1 : self._index]])
        if table and self._depth < MOST_NESTED_TABLES:
            contents = [RstScanner(cell.text, self._depth + 1).passages() for cell in table.cells]
            yield tables.table_passage(table, contents, top, self._lines[self._index - 1].end)
        else:
            self.unread_tables.append(start + 1)
