"""Writes the view of a page, line by line."""

from collections.abc import Container
from typing import NamedTuple

import regex

from nmtserve.text.markup.dialects import lines
from nmtserve.text.markup.dialects.arguments import argument_values
from nmtserve.text.markup.dialects.containers import ANY_INDENT, CODE_INDENT, Containers, width_of
from nmtserve.text.markup.dialects.inline import InlineReader, Line, Rewrite
from nmtserve.text.markup.dialects.tags import is_component, is_html, is_liquid
from nmtserve.text.markup.dialects.view import Role, SyntaxMark, View
from nmtserve.text.markup.element_names import BLOCKS

# A line of syntax is shown as a heading: that ends the block before it, takes in no later line, and may have a title.
HEADING = "# "
BLOCK_NAMES = BLOCKS | {"center", "iframe", "script", "style", "video"}
MARKDOWN_ATTRIBUTE = regex.compile(r"\smarkdown\b")  # <div markdown>, whose content is Markdown


class CodeFence(NamedTuple):
    """The line that opens a block of code."""

    fence: str
    column: int
    dedent: int  # what the view takes from its indentation
    is_quoted: bool


def view_of(source: str, start: int, defined_labels: Container[str]) -> View:
    """Return a view of source[start:] that is CommonMark."""
    return Scanner(source, start, defined_labels).scan()


class Scanner:
    """One pass over the lines. It need not know every block of code, as the parser finds no text in those anyway."""

    def __init__(self, source: str, start: int, defined_labels: Container[str]) -> None:
        self._source = source
        self._start = start
        self._view = View(source, start)
        self._inline = InlineReader(source, defined_labels)
        self._containers = Containers()
        self._code: CodeFence | None = None
        self._prose_fences: list[str] = []  # the open ones that hold Markdown
        self._is_in_paragraph = False
        self._takes_options = False  # as a directive does in the lines after its first
        self._is_in_html = False

    def scan(self) -> View:
        position = self._start
        while position < len(self._source):
            line = lines.LINE_START.match(self._source, position)
            assert line  # the pattern matches the empty string
            position = self._line_end(self._read_line(line)) + 1
        return self._view

    def _line_end(self, position: int) -> int:
        end = self._source.find("\n", position)
        return end if end >= 0 else len(self._source)

    def _read_line(self, line: regex.Match[str]) -> int:
        """Add a line to the view, and return a position in the last line that this took in."""
        if self._code and self._read_code(line, self._code):
            return line.end()
        if line["blank"] is not None:
            self._end_block()
            if not line["markers"]:
                return line.end()
        elif line["markers"].strip("> \t"):  # a new item of a list
            self._is_in_paragraph = False

        indent = width_of(line["indent"])
        if self._containers.close_outside(indent):
            self._view.replace(line.start(), line.start(), "\n")  # or it would continue the container's last paragraph
            self._end_block()
        dedent = indent - self._containers.enter_line(indent)
        self._dedent(line, dedent)
        if ":" in line["markers"]:  # a definition, whose further blocks are indented as those of a list item are
            self._view.replace(*line.span("markers"), line["markers"].replace(":", "-"))

        end = self._read_fence(line, dedent) or self._read_syntax_line(line) or self._read_module_code(line)
        if end:
            self._is_in_paragraph = False
            return end
        self._takes_options = False
        return self._read_text(line)

    def _end_block(self) -> None:
        self._containers.end_flush()
        self._is_in_paragraph = self._is_in_html = self._takes_options = False

    def _dedent(self, line: regex.Match[str], columns: int) -> None:
        if columns:
            self._view.replace(*line.span("indent"), " " * max(width_of(line["indent"]) - columns, 0))

    def _read_code(self, line: regex.Match[str], code: CodeFence) -> bool:
        """Add a line of fenced code, or return False if the quotation or list that the code was in has ended."""
        indent = width_of(line["indent"])
        column = width_of(line["indent"] + line["markers"])
        if code.is_quoted:
            has_ended = ">" not in line["markers"]
        else:
            is_outdented = indent <= code.column - CODE_INDENT and line["blank"] is None
            has_ended = is_outdented and not self._inline.is_mdx
        if has_ended:
            self._code = None
            return False

        self._dedent(line, code.dedent)
        closing = lines.CLOSING_FENCE.match(self._source, line.end())
        may_close = column < code.column + CODE_INDENT and not line["markers"].strip("> \t" if code.is_quoted else "")
        if closing and may_close and closing["fence"].startswith(code.fence):
            self._show_as_code_fence(closing)
            self._code = None
        return True

    def _show_as_code_fence(self, fence: regex.Match[str]) -> None:
        if fence["fence"][0] == ":":
            self._view.replace(*fence.span("fence"), fence["fence"].replace(":", "~"))

    def _read_fence(self, line: regex.Match[str], dedent: int) -> int | None:
        """Add a line that opens a fence, or closes one around prose, and return its end."""
        start = line.end()
        closing = lines.CLOSING_FENCE.match(self._source, start) if self._prose_fences else None
        if closing and closing["fence"].startswith(self._prose_fences[-1]):
            self._prose_fences.pop()
            self._end_block()
            return self._add_syntax_line(closing)
        if opening := lines.PROSE_FENCE.match(self._source, start):
            self._prose_fences.append(opening["fence"])
            self._takes_options = True
            return self._add_syntax_line(opening)
        if opening := lines.CODE_FENCE.match(self._source, start):
            column = width_of(line["indent"] + line["markers"])
            self._code = CodeFence(opening["fence"], column, dedent, is_quoted=">" in line["markers"])
            self._show_as_code_fence(opening)
            return opening.end()
        return None

    def _read_syntax_line(self, line: regex.Match[str]) -> int | None:
        """Add a line that opens or closes a container, or is otherwise all syntax, and return its end."""
        start = line.end()
        if self._takes_options and (option := lines.DIRECTIVE_OPTION.match(self._source, start)):
            return self._add_syntax_line(option)
        if opening := lines.INDENTED_CONTAINER.match(self._source, start):
            self._end_block()
            self._containers.open_indented(marker_width=len(line["markers"]))
            return self._add_syntax_line(opening)
        if syntax := lines.SYNTAX_LINE.match(self._source, start):
            self._takes_options = syntax[0].startswith(":::")
            return self._add_syntax_line(syntax)
        return None

    def _add_syntax_line(self, syntax: regex.Match[str]) -> int:
        start, end = syntax.span()
        self._view.replace(start, start, HEADING)
        if not syntax.groupdict().get("title"):
            values = argument_values(self._source, (start, end), "liquid")  # ::: {.callout title="Mind the gap"}
            self._view.mask(SyntaxMark(start, end, Role.BREAK, values=values))
            return end

        title_start, title_end = syntax.span("title")
        pieces, _ = self._inline.read(Line(title_start), title_end)
        self._add([SyntaxMark(start, title_start, Role.BREAK), *pieces, SyntaxMark(title_end, end, Role.BREAK)])
        return end

    def _read_module_code(self, line: regex.Match[str]) -> int | None:
        """Add MDX's imports and exports, and return their end."""
        start = end = line.end()
        if self._is_in_paragraph or line[0] or not lines.MODULE_CODE.match(self._source, start):
            return None
        while (stop := lines.MODULE_CODE_END.search(self._source, end)) and stop["brace"]:
            end = self._inline.closing_braces.get(stop.start(), stop.end())
        end = stop.start() if stop else len(self._source)

        self._inline.is_mdx = True
        self._view.replace(start, start, HEADING)
        self._view.mask(SyntaxMark(start, end, Role.BREAK))
        return end

    def _read_text(self, line: regex.Match[str]) -> int:
        """Add any other line, and return its end."""
        start = line.end()
        text = Line(start, quote_depth=line["markers"].count(">"), is_html=self._is_in_html)
        pieces, end = self._inline.read(text, len(self._source))
        marks = [piece for piece in pieces if isinstance(piece, SyntaxMark)]
        is_all_marks = bool(marks) and self._is_all_marks(start, end, marks)
        if marks and marks[0].start == start and marks[0].name:
            self._enter_tag_line(line, marks[0], is_all_marks)
        if self._is_in_html:
            self._view.html_blocks.append((start, end))

        is_block = is_all_marks and all(map(self._may_be_block, marks))
        for mark in marks:
            self._track_element(mark)
            if is_block or self._is_break(mark):
                mark.role = Role.BREAK
        if is_block:
            self._view.replace(start, start, HEADING)
        self._add(pieces)
        self._is_in_paragraph = not is_block and start < end and self._source[start] != "#"
        return end

    def _is_all_marks(self, start: int, end: int, marks: list[SyntaxMark]) -> bool:
        gap_starts = [start, *(mark.end for mark in marks)]
        gap_ends = [*(mark.start for mark in marks), end]
        return not any(self._source[first:last].strip() for first, last in zip(gap_starts, gap_ends, strict=True))

    def _enter_tag_line(self, line: regex.Match[str], tag: SyntaxMark, is_all_marks: bool) -> None:
        """Note what follows from the tag that a line starts with."""
        is_closed = tag.role is Role.START_TAG or self._source.endswith("/>", 0, tag.end)  # unlike <YOUR_KEY>
        may_be_code = width_of(line["indent"]) >= CODE_INDENT
        if is_component(tag.name) and is_closed and not may_be_code:
            self._inline.is_mdx = True
        starts_block = tag.name in BLOCK_NAMES or (is_all_marks and not self._is_in_paragraph)
        if not starts_block:
            return
        if is_html(tag.name) or tag.role is Role.START_TAG:
            self._containers.flush_until_blank_line()
        if is_html(tag.name) and not self._inline.is_mdx:
            self._is_in_html = not MARKDOWN_ATTRIBUTE.search(self._source, tag.start, tag.end)

    def _may_be_block(self, mark: SyntaxMark) -> bool:
        """Return whether a mark stands apart from the lines around it, if it has no text beside it."""
        if is_html(mark.name):
            return mark.name in BLOCK_NAMES
        if mark.role is Role.WORD:
            return bool(mark.name) and not self._is_in_paragraph
        return mark.role is not Role.ICON

    def _is_break(self, mark: SyntaxMark) -> bool:
        """Return whether a mark ends a sentence wherever it stands. Liquid's branches must keep their order."""
        return mark.name in BLOCK_NAMES or (is_liquid(mark.name) and mark.role is not Role.WORD)

    def _track_element(self, mark: SyntaxMark) -> None:
        if mark.role is Role.END_TAG:
            self._containers.close_element(mark.name)
        elif mark.role is Role.START_TAG and (mark.name in BLOCK_NAMES or not is_html(mark.name)):
            has_indented_code = not (self._inline.is_mdx or is_component(mark.name))
            self._containers.open_element(mark.name, body_indent=0 if has_indented_code else ANY_INDENT)

    def _add(self, pieces: list[SyntaxMark | Rewrite]) -> None:
        for piece in pieces:
            if isinstance(piece, SyntaxMark):
                self._view.mask(piece)
            else:
                self._view.replace(*piece)
