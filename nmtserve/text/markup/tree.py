"""A tree of ranges over the markup as it was written. Parsers that rebuild markup cannot give it back verbatim."""

from collections import Counter
from dataclasses import dataclass, field
from xml.parsers import expat

import regex

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput

TEXT, CDATA, OPAQUE = "#text", "#cdata", "#opaque"  # opaque: comments, declarations, and end tags that close nothing

TOKEN = regex.compile(
    r"""<!--.*?(?:-->|\Z)|(?P<cdata><!\[CDATA\[.*?(?:\]\]>|\Z))|<\?.*?(?:\?>|\Z)"""
    r"""|<!(?:[^<>\[]++|\[.*?(?:\]\s*(?=>)|\Z)){0,8}+>?"""
    r"""|<(?P<closing>/?)(?P<name>[\p{L}_][^\s/<>]*+)(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?){0,512}+>""",
    regex.S,
)
VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
RAW_TEXT = frozenset(("script", "style", "textarea"))
INLINE = frozenset(
    [
        "a",
        "abbr",
        "acronym",
        "b",
        "bdi",
        "bdo",
        "big",
        "button",
        "cite",
        "code",
        "data",
        "del",
        "dfn",
        "em",
        "font",
        "i",
        "img",
        "input",
        "ins",
        "kbd",
        "label",
        "mark",
        "math",
        "nobr",
        "picture",
        "q",
        "ruby",
        "s",
        "samp",
        "small",
        "span",
        "strike",
        "strong",
        "sub",
        "sup",
        "svg",
        "time",
        "tt",
        "u",
        "var",
        "wbr",
    ]
)
# Their end tags may be left out: the next one of the same kind closes them.
IMPLIED_END = frozenset("p li dt dd td th tr option thead tbody tfoot rt rp".split())


@dataclass(slots=True)
class Node:
    name: str
    start: int
    content_start: int  # after the start tag
    content_end: int  # before the end tag
    end: int
    children: list["Node"] = field(default_factory=list)
    closing: str = ""  # for a translation, where that cannot keep the end tag


def parse(source: str, *, xml: bool) -> Node:
    if xml:
        check_well_formed(source)
    root = Node("", 0, 0, len(source), len(source))
    stack = [root]
    open_names: Counter[str] = Counter()

    def close(name: str, content_end: int, end: int) -> None:
        """Close the innermost element of that name, and those left open inside it."""
        while True:
            node = stack.pop()
            open_names[node.name] -= 1
            node.content_end, node.end = content_end, end if node.name == name else content_end
            if node.name == name:
                return

    position = 0
    while token := TOKEN.search(source, position):
        start, end = token.span()
        if position < start:
            stack[-1].children.append(Node(TEXT, position, position, start, start))
        position = end
        name = token["name"] if xml or not token["name"] else token["name"].lower()
        if token["cdata"] and xml:
            stack[-1].children.append(Node(CDATA, start, start + len("<![CDATA["), end - len("]]>"), end))
        elif not name or (token["closing"] and not open_names[name]):
            stack[-1].children.append(Node(OPAQUE, start, end, end, end))
        elif token["closing"]:
            close(name, start, end)
        else:
            if not xml and implies_end(name, stack):
                close(name, start, start)
            node = Node(name, start, end, end, end)
            stack[-1].children.append(node)
            if token[0].endswith("/>") or (not xml and name in VOID):
                continue
            if len(stack) > limits.MARKUP_DEPTH:
                raise InvalidInput(f"The markup is nested more than {limits.MARKUP_DEPTH} elements deep.")
            stack.append(node)
            open_names[name] += 1
            if not xml and name in RAW_TEXT:
                end_tag = regex.search(rf"(?i)</{name}\s*>", source, pos=end)
                position = end_tag.start() if end_tag else len(source)
                node.children.append(Node(OPAQUE, end, position, position, position))
    if position < len(source):
        stack[-1].children.append(Node(TEXT, position, position, len(source), len(source)))
    for node in stack:
        node.content_end = node.end = len(source)
    return root


def implies_end(name: str, stack: list[Node]) -> bool:
    if name in IMPLIED_END:
        for node in reversed(stack):
            if node.name == name:
                return True
            if node.name not in IMPLIED_END and node.name not in INLINE:
                break
    return False


def check_well_formed(source: str) -> None:
    """A fragment, with text or several elements at the top, is accepted as well as a document."""
    is_document = regex.match(r"\ufeff?\s*+(?:<!--.*?-->\s*+)?(?:<\?xml\s|<!DOCTYPE)", source, regex.S)
    opening, closing = ("", "") if is_document else ("<_>", "</_>")
    parser = expat.ParserCreate("utf-8")
    parser.DefaultHandler = lambda _: None  # turns the expansion of entities off
    # A document pasted into a string often gains blank lines before its declaration.
    body = source.lstrip("\ufeff \t\r\n") if is_document else source
    try:
        parser.Parse(opening + body + closing, True)
    except expat.ExpatError as error:
        line = error.lineno + source.count("\n", 0, len(source) - len(body))
        column = error.offset + 1 - (len(opening) if error.lineno == 1 else 0)
        reason = expat.ErrorString(error.code)
        raise InvalidInput(f"The XML is not well formed: {reason} at line {line}, column {column}.") from None
