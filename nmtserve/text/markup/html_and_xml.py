"""Decides which parts of HTML or XML are running text, and which are left alone."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

from nmtserve.contract.settings import Settings
from nmtserve.text.markup.attributes import attributes_of, readable_values, value_of, with_language
from nmtserve.text.markup.passage import Passage, read_passage
from nmtserve.text.markup.tree import CDATA, INLINE, OPAQUE, TEXT, Node, parse
from nmtserve.text.markup.values import Value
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
CONTROLS = frozenset(("a", "button", "label"))  # side by side, these are a menu and not a sentence
XML_INLINE = frozenset("g pc mrk x bx ex ph sc ec sm em b i u strong span sub sup".split())  # XLIFF's, and common ones
CODES = "g", "pc", "mrk", "sub", "sup"  # which are never items of their own
RUNS_ON = regex.compile(r"(?: |\S )\p{Ll}")


class HtmlOrXml:
    def __init__(self, source: str, settings: Settings) -> None:
        self.source = source
        self._xml = xml = settings.format == "xml"
        self._ignored, self._splitting, self._joining = (
            {*names} if xml else {*map(str.lower, names)}
            for names in (settings.ignore_tags, settings.splitting_tags, settings.non_splitting_tags)
        )
        self._detects_outline = xml and settings.outline_detection
        blocks = BLOCKS if settings.outline_detection or not xml else frozenset()
        self._blocks = (blocks - self._joining) | self._splitting
        self._inline: dict[int, bool] = {}
        self._root = parse(source, xml=xml)
        self.visible = blanked_but_for(source, text_ranges(self._root))

    def values(self) -> Iterator[Value]:
        waiting = [] if self._xml else [*self._root.children]
        while waiting:
            node = waiting.pop()
            if node.name not in (TEXT, OPAQUE) and not self._is_excluded(node):
                yield from readable_values(self.source, node) if node.name not in LEFT_ALONE - {"textarea"} else ()
                waiting += node.children if node.name not in LEFT_ALONE else ()

    def edits(self, language: str) -> list[tuple[Range, str]]:
        """What changes besides the text."""
        roots = [
            node for node in self._root.children if node.name == "html" and not (self._xml or self._is_excluded(node))
        ]
        return [((root.start, root.content_start), with_language(self.source, root, language)) for root in roots]

    def passages(self) -> Iterator[Passage]:
        return self._passages(self._root)

    def _passages(self, parent: Node) -> Iterator[Passage]:
        mixed = not self._detects_outline or self._is_running_text(parent.children)
        run: list[Node] = []
        for child in parent.children:
            inline = child.name == TEXT or ((mixed or child.name in self._joining) and self._is_inline(child))
            if run and (not inline or self._starts_next_item(run, child)):
                yield read_passage(self.source, run, self._is_embedded)
                run = []
            if inline:
                run.append(child)
            elif child.name == CDATA:
                yield read_passage(self.source, [child], self._is_embedded, "literal")
            elif not self._left_alone(child):
                yield from self._passages(child)
        if run:
            yield read_passage(self.source, run, self._is_embedded)

    def _is_running_text(self, nodes: list[Node]) -> bool:
        """In XML, elements are parts of a sentence if they have text beside them, or if one runs on into the next."""
        if any(node.name == TEXT and (self._content(node).strip() or self._content(node) == " ") for node in nodes):
            return True
        return any(
            {one.name, other.name} <= XML_INLINE or RUNS_ON.match(self._content(one)[-1:] + self._content(other)[:2])
            for one, other in pairwise(node for node in nodes if node.name != OPAQUE)
            if TEXT not in (one.name, other.name)
        )

    def _is_inline(self, node: Node) -> bool:
        if id(node) not in self._inline:
            inline = node.name not in self._blocks and node.name != CDATA
            if inline and not self._left_alone(node):
                for child in node.children:  # a loop, as all() would double the depth of the recursion
                    inline = inline and self._is_inline(child)
            self._inline[id(node)] = inline or (node.name in self._ignored and node.name not in self._blocks)
        return self._inline[id(node)]

    def _starts_next_item(self, run: list[Node], node: Node) -> bool:
        last = run[-1]
        if node.name in self._joining:
            return False
        if last.name == TEXT:
            spaced = len(run) > 1 and self._content(last).isspace()
            return spaced and node.name in CONTROLS and run[-2].name in CONTROLS
        if node.name in (TEXT, *(CODES if self._xml else ())) or not (last.children and node.children):
            return False
        # <span>Home</span><span>About</span> is two words, and <b>un</b><i>done</i> is one.
        last_character, first_character = self._content(last)[-1:], self._content(node)[:1]
        known = node.name in (XML_INLINE if self._xml else INLINE) and node.name not in CONTROLS
        return not last_character.isspace() and (first_character.isupper() or (not known and first_character.isalnum()))

    def _left_alone(self, node: Node) -> bool:
        return node.name in LEFT_ALONE or self._is_excluded(node)

    def _is_excluded(self, node: Node) -> bool:
        if node.name in self._ignored:
            return True
        if node.name == OPAQUE or "translat" not in self.source[node.start : node.content_start].lower():
            return False
        attributes = attributes_of(self.source, node)
        own = {name: value_of(attributes, name).lower() for name in attributes}
        return "no" in (own.get("translate"), own.get("its:translate")) or (
            "notranslate" in own.get("class", "").split() or own.get("translatable") == "false"
        )

    def _content(self, node: Node) -> str:
        return self.source[node.content_start : node.content_end]

    def _is_embedded(self, node: Node) -> bool:
        # Such as XLIFF's <x id="1"/>, or a <br> that is not to split.
        return self._left_alone(node) or (not node.children and (self._xml or node.name in BLOCKS))


def blanked_but_for(source: str, ranges: Iterable[Range]) -> str:
    visible, position = [], 0
    for start, end in ranges:
        visible += [" " * (start - position), source[start:end]]
        position = end
    return "".join(visible).ljust(len(source))


def text_ranges(root: Node) -> Iterator[Range]:
    stack = [root]
    while stack:
        node = stack.pop()
        if node.name in (TEXT, CDATA):
            yield node.content_start, node.content_end
        stack += reversed(node.children)
