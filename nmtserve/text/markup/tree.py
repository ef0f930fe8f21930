"""A tree of ranges over the markup as it was written. Parsers that rebuild markup cannot give it back verbatim."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.parsers import expat

import regex

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.text.markup.element_names import IMPLIED_END, INLINE, RAW_TEXT, VOID
from nmtserve.text.words import Range

# The names of the nodes that are not elements.
TEXT = "#text"
CDATA = "#cdata"
OPAQUE = "#opaque"  # comments, declarations, and end tags that close nothing

TOKEN = regex.compile(
    r"""<!--.*?(?:-->|\Z)|(?P<cdata><!\[CDATA\[.*?(?:\]\]>|\Z))|<\?.*?(?:\?>|\Z)"""
    r"""|<!(?:[^<>\[]++|\[.*?(?:\]\s*(?=>)|\Z)){0,8}+>?"""
    r"""|<(?P<closing>/?)(?P<name>[\p{L}_][^\s/<>]*+)(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?){0,512}+>""",
    regex.S,
)
# What starts a whole document, perhaps after a comment: <?xml version="1.0"?> or <!DOCTYPE book>
PROLOG = regex.compile(r"\ufeff?\s*+(?:<!--.*?-->\s*+)?(?:<\?xml\s|<!DOCTYPE)", regex.S)


@dataclass(slots=True)
class Node:
    """An element or a stretch of text, as offsets into the page."""

    name: str
    start: int
    content_start: int  # after the start tag
    content_end: int  # before the end tag
    end: int
    children: list["Node"] = field(default_factory=list)
    closing: str = ""  # the end tag for a translation, where that cannot keep the source's


def text_node(start: int, end: int) -> Node:
    return Node(TEXT, start, start, end, end)


def empty_node(name: str, start: int, end: int) -> Node:
    """Return a node that is all start tag, with no content."""
    return Node(name, start, end, end, end)


def parse(source: str, *, xml: bool) -> Node:
    """Return a nameless root that spans the source. Any HTML is accepted, but XML must be well formed."""
    if xml:
        check_well_formed(source)
    return TreeBuilder(source, xml=xml).build()


class TreeBuilder:
    """One pass over the tokens of HTML or XML, with a stack of the elements that are open."""

    def __init__(self, source: str, *, xml: bool) -> None:
        self._source = source
        self._xml = xml
        self._root = Node("", 0, 0, len(source), len(source))
        self._stack = [self._root]
        self._open_counts: Counter[str] = Counter()  # by name, so that a stray end tag needs no search of the stack

    def build(self) -> Node:
        source = self._source
        position = 0
        while token := TOKEN.search(source, position):
            if position < token.start():
                self._stack[-1].children.append(text_node(position, token.start()))
            position = self._add_token(token)
        if position < len(source):
            self._stack[-1].children.append(text_node(position, len(source)))

        for unclosed in self._stack:
            unclosed.content_end = unclosed.end = len(source)
        return self._root

    def _add_token(self, token: regex.Match[str]) -> int:
        """Add a token to the tree, and return the position at which parsing goes on."""
        start, end = token.span()
        name = token["name"]
        if name and not self._xml:
            name = name.lower()

        if token["cdata"] and self._xml:
            self._stack[-1].children.append(Node(CDATA, start, start + len("<![CDATA["), end - len("]]>"), end))
        elif name and not token["closing"]:
            return self._open(empty_node(name, start, end), is_self_closing=token[0].endswith("/>"))
        elif name and self._open_counts[name]:
            self._close(name, start, end)
        else:
            self._stack[-1].children.append(empty_node(OPAQUE, start, end))
        return end

    def _open(self, element: Node, *, is_self_closing: bool) -> int:
        """Add an element from its start tag, and return the position at which parsing goes on."""
        name = element.name
        is_html = not self._xml
        if is_html and name in IMPLIED_END and self._has_open_sibling(name):
            self._close(name, element.start, element.start)

        self._stack[-1].children.append(element)
        if is_self_closing or (is_html and name in VOID):
            return element.content_start

        check_depth(len(self._stack))
        self._stack.append(element)
        self._open_counts[name] += 1
        if is_html and name in RAW_TEXT:
            return self._skip_raw_text(element)
        return element.content_start

    def _skip_raw_text(self, element: Node) -> int:
        """Make all up to the element's end tag one opaque child, and return where that ends."""
        end_tag = regex.search(rf"(?i)</{element.name}\s*>", self._source, pos=element.content_start)
        end = end_tag.start() if end_tag else len(self._source)
        element.children.append(empty_node(OPAQUE, element.content_start, end))
        return end

    def _close(self, name: str, content_end: int, end: int) -> None:
        """Close the innermost element of that name, and those left open inside it."""
        while True:
            element = self._stack.pop()
            self._open_counts[element.name] -= 1
            element.content_end = content_end
            if element.name == name:
                element.end = end
                return
            element.end = content_end

    def _has_open_sibling(self, name: str) -> bool:
        """Return whether a new element of that name ends an open one, as the second does in <li>a<li>b."""
        for element in reversed(self._stack):
            if element.name == name:
                return True
            if element.name not in IMPLIED_END and element.name not in INLINE:
                break
        return False


def check_depth(depth: int) -> None:
    if depth > limits.MARKUP_DEPTH:
        raise InvalidInput(f"The markup is nested more than {limits.MARKUP_DEPTH} elements deep.")


def check_well_formed(source: str) -> None:
    """Refuse ill-formed XML. A fragment, with text or several elements at the top, is accepted like a document."""
    if PROLOG.match(source):
        # A document pasted into a string often gains blank lines before its declaration.
        body = source.lstrip("\ufeff \t\r\n")
        opening = closing = ""
    else:
        body = source
        opening, closing = "<_>", "</_>"

    parser = expat.ParserCreate("utf-8")
    parser.DefaultHandler = lambda _: None  # turns the expansion of entities off
    try:
        parser.Parse(opening + body + closing, True)
    except expat.ExpatError as error:
        stripped_lines = source.count("\n", 0, len(source) - len(body))
        line = error.lineno + stripped_lines
        column = error.offset + 1
        if error.lineno == 1:
            column -= len(opening)
        reason = expat.ErrorString(error.code)
        raise InvalidInput(f"The XML is not well formed: {reason} at line {line}, column {column}.") from None


def blank_out_markup(source: str, text_ranges: Iterable[Range]) -> str:
    """Return the source with a space for every character outside the ranges, so that offsets stay valid."""
    parts = []
    position = 0
    for start, end in text_ranges:
        parts += [" " * (start - position), source[start:end]]
        position = end
    return "".join(parts).ljust(len(source))
