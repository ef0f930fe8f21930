"""Takes the running text out of markup, noting which tags lay over which words."""

import html
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import regex

from nmtserve.text.markup.tree import CDATA, INLINE, OPAQUE, TEXT, Node, parse
from nmtserve.text.protect import EMBEDDED
from nmtserve.text.words import Range

BLOCKS = frozenset(
    [
        "address",
        "article",
        "aside",
        "blockquote",
        "body",
        "br",
        "caption",
        "dd",
        "details",
        "dialog",
        "div",
        "dl",
        "dt",
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "head",
        "header",
        "hr",
        "html",
        "legend",
        "li",
        "link",
        "main",
        "meta",
        "nav",
        "ol",
        "optgroup",
        "option",
        "p",
        "pre",
        "section",
        "select",
        "summary",
        "table",
        "tbody",
        "td",
        "textarea",
        "tfoot",
        "th",
        "thead",
        "title",
        "tr",
        "ul",
    ]
)
LEFT_ALONE = frozenset("script style code pre kbd samp var textarea svg math".split())
UNSEEN = frozenset((OPAQUE, "script", "style"))
CONTROLS = frozenset(("a", "button", "label"))  # side by side, these are a menu and not a sentence
ATTRIBUTE = regex.compile(r"""([^\s=/>]++)\s*+(?:=\s*+(?|"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
ENTITY = regex.compile(r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z_][\w.-]{0,31});")


@dataclass(slots=True)
class Element:
    """Inline markup over passage.text[start:end]."""

    opening: str
    closing: str
    start: int
    end: int
    children: list["Element"] = field(default_factory=list)


@dataclass(slots=True)
class Passage:
    """Text between two block boundaries, without its tags and with its entities decoded."""

    start: int
    end: int
    escaped: bool = True  # false inside CDATA
    text: str = ""
    starts: list[int] = field(default_factory=list)  # where each character of `text` starts and ends in the markup
    ends: list[int] = field(default_factory=list)
    elements: list[Element] = field(default_factory=list)
    entities: dict[str, str] = field(default_factory=dict)  # how the markup spelled each escaped character


class Page:
    def __init__(self, source: str, *, xml: bool, ignore_tags: Collection[str] = ()) -> None:
        self.source = source
        self._xml = xml
        self._ignored = {*ignore_tags} if xml else {*map(str.lower, ignore_tags)}
        self._inline: dict[int, bool] = {}
        root = parse(source, xml=xml)
        self.passages = list(self._passages(root))
        visible, position = [], 0
        for start, end in text_ranges(root):
            visible += [" " * (start - position), source[start:end]]
            position = end
        self.visible = "".join(visible).ljust(len(source))  # the source with all but its text blanked out

    def _passages(self, parent: Node) -> Iterator[Passage]:
        # In XML only text beside an element shows it to be part of a sentence.
        mixed = not self._xml or any(
            child.name == TEXT and (self._content(child).strip() or self._content(child) == " ")
            for child in parent.children
        )
        run: list[Node] = []
        for child in parent.children:
            inline = child.name == TEXT or (mixed and self._is_inline(child))
            if run and (not inline or self._starts_next_item(run, child)):
                yield self._passage(run)
                run = []
            if inline:
                run.append(child)
            elif child.name == CDATA:
                yield self._passage([child], escaped=False)
            elif not self._left_alone(child):
                yield from self._passages(child)
        if run:
            yield self._passage(run)

    def _is_inline(self, node: Node) -> bool:
        if id(node) not in self._inline:
            inline = node.name not in BLOCKS and node.name != CDATA
            if inline and not self._left_alone(node):
                for child in node.children:  # a loop, as all() would double the depth of the recursion
                    inline = inline and self._is_inline(child)
            self._inline[id(node)] = inline or (node.name in self._ignored and node.name not in BLOCKS)
        return self._inline[id(node)]

    def _starts_next_item(self, run: list[Node], node: Node) -> bool:
        last = run[-1]
        if last.name == TEXT:
            spaced = len(run) > 1 and self._content(last).isspace()
            return spaced and node.name in CONTROLS and run[-2].name in CONTROLS
        if node.name == TEXT or not (last.children and node.children):
            return False
        # <span>Home</span><span>About</span> is two words, and <b>un</b><i>done</i> is one.
        last_character, first_character = self._content(last)[-1:], self._content(node)[:1]
        known = node.name in INLINE and node.name not in CONTROLS
        return not last_character.isspace() and (first_character.isupper() or (not known and first_character.isalnum()))

    def _left_alone(self, node: Node) -> bool:
        if node.name in LEFT_ALONE or node.name in self._ignored:
            return True
        tag = self.source[node.start : node.content_start].lower()
        if "translate" not in tag or node.name == OPAQUE:
            return False
        attributes = dict(ATTRIBUTE.findall(tag))
        return "no" in (attributes.get("translate"), attributes.get("its:translate")) or (
            "notranslate" in attributes.get("class", "").split() or attributes.get("translatable") == "false"
        )

    def _content(self, node: Node) -> str:
        return self.source[node.content_start : node.content_end]

    def _passage(self, run: list[Node], escaped: bool = True) -> Passage:
        passage = Passage(run[0].start, run[-1].end) if escaped else Passage(run[0].content_start, run[0].content_end)
        passage.escaped = escaped
        parts: list[str] = []

        def add_literal(start: int, end: int) -> None:
            parts.append(self.source[start:end])
            passage.starts += range(start, end)
            passage.ends += range(start + 1, end + 1)

        def add_character(character: str, start: int, end: int) -> None:
            parts.append(character)
            passage.starts.append(start)
            passage.ends.append(end)

        def add_text(start: int, end: int) -> None:
            for entity in ENTITY.finditer(self.source, start, end) if escaped else ():
                add_literal(start, entity.start())
                character = html.unescape(entity[0])
                if len(character) == 1:
                    passage.entities.setdefault(character, entity[0])
                add_character(character if len(character) == 1 else EMBEDDED, *entity.span())
                start = entity.end()
            add_literal(start, end)

        def add(nodes: list[Node], elements: list[Element]) -> None:
            for node in nodes:
                here = len(passage.starts)
                if node.name in (TEXT, CDATA):
                    add_text(node.content_start, node.content_end)
                elif node.name in UNSEEN:
                    elements.append(Element(self.source[node.start : node.end], "", here, here))
                elif self._left_alone(node) or (self._xml and not node.children):  # such as XLIFF's <x id="1"/>
                    add_character(EMBEDDED, node.start, node.end)
                else:
                    opening = self.source[node.start : node.content_start]
                    element = Element(opening, self.source[node.content_end : node.end], here, here)
                    add(node.children, element.children)
                    element.end = len(passage.starts)
                    elements.append(element)

        add(run, passage.elements)
        passage.text = "".join(parts)
        return passage


def text_ranges(root: Node) -> Iterator[Range]:
    stack = [root]
    while stack:
        node = stack.pop()
        if node.name in (TEXT, CDATA):
            yield node.content_start, node.content_end
        stack += reversed(node.children)
