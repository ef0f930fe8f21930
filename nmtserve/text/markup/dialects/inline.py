"""Finds a site's syntax inside a line: tags, expressions, attribute lists and icon codes."""

from collections.abc import Container
from typing import NamedTuple

import regex

from nmtserve.messages.icu import CHOICE_START
from nmtserve.text.markup.dialects.arguments import argument_values
from nmtserve.text.markup.dialects.lines import LINE_END
from nmtserve.text.markup.dialects.tags import TagReader
from nmtserve.text.markup.dialects.view import Role, SyntaxMark
from nmtserve.text.markup.labels import label_key
from nmtserve.text.verbatim import ICON_CODE

# A code span goes on in the next line, unless that is blank or starts a block.
NEXT_LINE = r"\n(?![ \t>]*+(?:[\r\n<#|]|```|~~~|:::|!!!|[-+*] |\d{1,9}\. ))"
CODE_SPAN = rf"(?P<ticks>`++)(?:(?:[^`\n]++|{NEXT_LINE}|(?!(?P=ticks)(?!`))`++){{0,40}}+(?P=ticks)(?!`))?"
ROLE = rf"\{{[a-z][\w:-]*+\}}(?=`){CODE_SPAN}"  # MyST's {ref}`install`
KEYS = r"(?<![\w+])\+\+[a-z0-9-]++(?:\+[a-z0-9-]++)*+\+\+"  # ++ctrl+c++
HIGHLIGHT = r"(?<![=^A-Za-z0-9])(?P<pair>==|\^\^)(?=\w)[^=^\n`<{]{1,500}+(?<=\S)(?P=pair)"  # ==new==, ^^new^^
ESCAPE = r"\\(?!\{#)[!-/:-@\[-`{-~]"  # but Docusaurus reads \{#install} as an attribute list
# The [label] of [text][label], but not the [j] of rows[i][j], or a footnote.
REFERENCE_LABEL = r"(?<=(?<![A-Za-z\d\]\\])\[[^\[\]]{1,500}\])\[(?P<label>[^\W\d][\w. -]{0,200}+)\](?![(\[])"
TOKEN = regex.compile(
    r"(?=[\n\\`{<:+=^\[])"  # one look spares most places the trial of each form
    rf"(?:(?P<newline>\n)|(?P<escape>{ESCAPE})|{CODE_SPAN}|(?P<word>{ROLE}|{KEYS})|(?P<icon>{ICON_CODE})|{HIGHLIGHT}"
    rf"|{REFERENCE_LABEL}|(?P<angle><)|\\?(?P<brace>\{{))"
)

# What starts a comment or the like, and what ends it.
HIDDEN_ENDS = {"<!--": "-->", "<![CDATA[": "]]>", "<?": "?>", "<!DOCTYPE": ">", "<!doctype": ">"}
FRAGMENT_TAG = regex.compile(r"</?>")  # of JSX
BRACE = regex.compile(r"""(["'`])[{}]{1,2}\1|[{}]""")  # one in quotes, as in {"{"}, is passed over
BLANK_LINE = regex.compile(r"\n[ \t>]*+\r?\n|\Z")
AT_LINE_END = regex.compile(LINE_END)

TEMPLATE_TAG = regex.compile(r"\{\{[<%]|\{%")
# {#install}, { .button width="20" }, {: .note}, {:toc}, { data-preview }
ATTRIBUTE = r"""[#.][\w:.-]++|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{}]++)|data-[\w-]++"""
ATTRIBUTE_LIST = regex.compile(rf"\{{(?::[^{{}}\n]++|(?:[ \t]*+(?:{ATTRIBUTE}))++(?:[ \t]++[\w-]++)*+[ \t]*+)\}}")
ELEMENT_ENDS = ")]*_`:>"
BRACKETED_TEXT = regex.compile(r"(?r)(?<![\]!])\[(?P<text>[^\[\]]{1,500})\]")  # (?r) matches backwards
PLACEHOLDER = regex.compile(r"\{[\w .,:]*+\}")  # {name}, which is protected as in any text


class Rewrite(NamedTuple):
    """Syntax that the view shows as the nearest thing in CommonMark."""

    start: int
    end: int
    text: str


class Line(NamedTuple):
    """Where the text of a line starts, and what it stands in."""

    start: int
    quote_depth: int = 0
    is_html: bool = False


class InlineReader:
    """Reads the lines of one page, which must be in order."""

    def __init__(self, source: str, defined_labels: Container[str]) -> None:
        self.closing_braces = pair_braces(source)
        self.is_mdx = False  # as far as the page has shown
        self._source = source
        self._defined_labels = defined_labels
        self._tags = TagReader(source, self.closing_braces)
        self._missing_ends: set[str] = set()
        self._next_blank_line = -1
        self._message_end = 0  # up to which braces are those of an ICU message or a placeholder

    def read(self, line: Line, end: int) -> tuple[list[SyntaxMark | Rewrite], int]:
        """Return the syntax in a line, up to `end` at most, and where the line ends. A mark may take in line breaks."""
        found: list[SyntaxMark | Rewrite] = []
        position = line.start
        while token := TOKEN.search(self._source, position, end):
            if token["newline"]:
                return found, token.start()
            pieces = [piece for piece in self._syntax_at(token, line) if piece.end <= end]
            found += pieces
            position = pieces[-1].end if pieces else token.end()
        return found, end

    def _syntax_at(self, token: regex.Match[str], line: Line) -> list[SyntaxMark | Rewrite]:
        start, end = token.span()
        piece: SyntaxMark | Rewrite | None = None
        if token["pair"]:
            return [Rewrite(start, start + 2, "**"), Rewrite(end - 2, end, "**")]
        if token["word"] or (token["escape"] and line.is_html):
            piece = SyntaxMark(start, end, Role.WORD)
        elif token["icon"]:
            piece = SyntaxMark(start, end, Role.ICON)
        elif token["angle"]:
            piece = self._tags.angle_tag(start, line.quote_depth) or self._hidden(start)
        elif token["label"]:
            piece = self._undefined_reference(token)
        elif token["brace"]:
            piece = self._braces(start, token.start("brace"), line)
        return [piece] if piece else []

    def _hidden(self, start: int) -> SyntaxMark | None:
        """Return the comment, declaration or nameless tag that starts there, if one does."""
        if fragment := FRAGMENT_TAG.match(self._source, start):
            return SyntaxMark(start, fragment.end(), Role.BREAK) if self.is_mdx else None
        for opening, closing in HIDDEN_ENDS.items():
            if self._source.startswith(opening, start) and closing not in self._missing_ends:
                end = self._source.find(closing, start + len("<!"))
                if end >= 0:
                    return SyntaxMark(start, end + len(closing), Role.INVISIBLE)
                self._missing_ends.add(closing)
        return None

    def _braces(self, start: int, brace: int, line: Line) -> SyntaxMark | Rewrite | None:
        """Return what the braces that open at `brace` are. A backslash may stand before them, at `start`."""
        source = self._source
        end = self.closing_braces.get(brace)
        if end is None or brace < self._message_end:
            return None
        if TEMPLATE_TAG.match(source, brace):
            return self._tags.template_tag(brace, end)
        if source.startswith("{/*", brace):
            return SyntaxMark(start, end, Role.BREAK if AT_LINE_END.match(source, end) else Role.INVISIBLE)
        if ATTRIBUTE_LIST.fullmatch(source, brace, end):
            return None if self._is_placeholder(start, end, line) else self._attribute_list(start, end)
        if CHOICE_START.match(source, brace, end) or PLACEHOLDER.fullmatch(source, brace, end):
            self._message_end = end
            return None
        if not self.is_mdx and self._has_blank_line(brace, end):
            return None
        return SyntaxMark(start, end, Role.WORD)

    def _is_placeholder(self, start: int, end: int, line: Line) -> bool:
        """Return whether what looks like an attribute list is a word of a sentence, such as {#n} or {:.2f}."""
        if self._source[line.start] == "#" or " " in self._source[start:end]:
            return False
        if start == line.start:
            return not AT_LINE_END.match(self._source, end)
        return self._source[start - 1] not in ELEMENT_ENDS

    def _undefined_reference(self, label: regex.Match[str]) -> Rewrite | None:
        """Show [text][label] as a link even if the page does not define the label, as a site may do that for it."""
        is_defined = label_key(label["label"]) in self._defined_labels
        return None if is_defined else Rewrite(*label.span(), "()")

    def _attribute_list(self, start: int, end: int) -> SyntaxMark | Rewrite:
        span = BRACKETED_TEXT.match(self._source, 0, start)
        if span and label_key(span["text"]) not in self._defined_labels:
            return Rewrite(start, end, "()")  # Pandoc's [text]{.mark}, which moves as a link does
        values = argument_values(self._source, (start, end), "liquid")
        return SyntaxMark(start, end, Role.ATTRIBUTES, values=values)

    def _has_blank_line(self, start: int, end: int) -> bool:
        if self._next_blank_line < start:
            blank_line = BLANK_LINE.search(self._source, start)
            assert blank_line  # the pattern matches at the end
            self._next_blank_line = blank_line.start()
        return self._next_blank_line < end


def pair_braces(source: str) -> dict[int, int]:
    """Return the end of each balanced pair of braces, by its start."""
    ends = {}
    starts = []
    for brace in BRACE.finditer(source):
        if brace[0] == "{":
            starts.append(brace.start())
        elif brace[0] == "}" and starts:
            ends[starts.pop()] = brace.end()
    return ends
