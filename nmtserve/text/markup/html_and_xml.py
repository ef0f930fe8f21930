"""Decides which parts of HTML or XML are running text, and which are left alone."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

from nmtserve.contract.settings import Settings
from nmtserve.text.markup.attributes import is_marked_untranslatable, readable_values, start_tag_with_language
from nmtserve.text.markup.drop_caps import are_one_word
from nmtserve.text.markup.element_names import BLOCKS, CONTROLS, INLINE, UNTRANSLATED, XML_CODES, XML_INLINE
from nmtserve.text.markup.passage import Passage
from nmtserve.text.markup.passage_reader import read_passage
from nmtserve.text.markup.tree import CDATA, OPAQUE, TEXT, Node, blank_out_markup, parse
from nmtserve.text.markup.values import MarkupValue
from nmtserve.text.words import Range

# Where two elements meet, a space and a small letter show that a sentence runs on: <r>Close </r><r>the door.</r>
RUNS_ON = regex.compile(r"(?: |\S )\p{Ll}")


class HtmlOrXml:
    """A parsed page of HTML or XML. `visible` is its source with the markup blanked out."""

    def __init__(self, source: str, settings: Settings) -> None:
        self.source = source
        self._settings = settings
        self._xml = settings.format == "xml"
        self._detects_outline = self._xml and settings.outline_detection

        self._ignored = self._element_names(settings.ignore_tags)
        self._non_splitting = self._element_names(settings.non_splitting_tags)
        default_blocks = frozenset() if self._xml and not settings.outline_detection else BLOCKS
        self._blocks = (default_blocks - self._non_splitting) | self._element_names(settings.splitting_tags)

        self._inline_cache: dict[int, bool] = {}  # by the node's id()
        self._root = parse(source, xml=self._xml)
        self.visible = blank_out_markup(source, text_ranges(self._root))

    def _element_names(self, names: Iterable[str]) -> set[str]:
        """Return the names as the tree spells them, which for HTML is in lower case."""
        return set(names) if self._xml else {name.lower() for name in names}

    def passages(self) -> Iterator[Passage]:
        """Yield the running text, in the order of the page."""
        return self._passages_in(self._root)

    def values(self) -> Iterator[MarkupValue]:
        """Yield the attributes that people read, in no particular order. XML has none."""
        if self._xml:
            return
        stack = [*self._root.children]
        while stack:
            node = stack.pop()
            if node.name in (TEXT, OPAQUE) or self._is_excluded(node):
                continue
            if node.name not in UNTRANSLATED:
                yield from readable_values(self.source, node)
                stack += node.children
            elif node.name == "textarea":  # its content is the user's, but its placeholder is the page's
                yield from readable_values(self.source, node)

    def edits(self, language: str) -> list[tuple[Range, str]]:
        """Return what changes besides the text: the start tag of <html>, which names the language."""
        if self._xml:
            return []
        return [
            ((node.start, node.content_start), start_tag_with_language(self.source, node, language))
            for node in self._root.children
            if node.name == "html" and not self._is_excluded(node)
        ]

    def fragment(self, source: str) -> "HtmlOrXml":
        """Parse another piece of markup as this page would read it."""
        return HtmlOrXml(source, self._settings)

    def _passages_in(self, parent: Node) -> Iterator[Passage]:
        is_running_text = not self._detects_outline or self._is_running_text(parent.children)
        run: list[Node] = []
        for child in parent.children:
            may_be_inline = is_running_text or child.name in self._non_splitting
            is_inline = child.name == TEXT or (may_be_inline and self._is_inline(child))
            if run and (not is_inline or self._starts_next_item(run, child)):
                yield read_passage(self.source, run, self._is_embedded)
                run = []

            if is_inline:
                run.append(child)
            elif child.name == CDATA:
                yield read_passage(self.source, [child], self._is_embedded, "literal")
            elif not self._is_left_alone(child):
                yield from self._passages_in(child)
        if run:
            yield read_passage(self.source, run, self._is_embedded)

    def _is_running_text(self, siblings: list[Node]) -> bool:
        """Return whether XML elements are parts of a sentence: they have text beside them, or one runs on."""
        for node in siblings:
            if node.name == TEXT:
                text = self._content(node)
                if text == " " or text.strip():  # other whitespace is indentation
                    return True
        neighbours = pairwise(node for node in siblings if node.name != OPAQUE)
        return any(self._runs_on(left, right) for left, right in neighbours)

    def _runs_on(self, left: Node, right: Node) -> bool:
        """Return whether two neighbours are elements, of which the second continues the sentence of the first."""
        if TEXT in (left.name, right.name):
            return False
        if left.name in XML_INLINE and right.name in XML_INLINE:
            return True
        return bool(RUNS_ON.match(self._content(left)[-1:] + self._content(right)[:2]))

    def _is_inline(self, node: Node) -> bool:
        """Return whether the node can be part of a passage, as it is no block and has none inside."""
        if id(node) in self._inline_cache:
            return self._inline_cache[id(node)]

        is_inline = node.name not in self._blocks
        if is_inline and not self._is_left_alone(node):
            is_inline = node.name != CDATA
            for child in node.children:  # a loop, as all() would double the depth of the recursion
                if not self._is_inline(child):
                    is_inline = False
                    break
        self._inline_cache[id(node)] = is_inline
        return is_inline

    def _starts_next_item(self, run: list[Node], node: Node) -> bool:
        """Return whether an inline node starts a new passage, as the next item of a menu does."""
        if node.name in self._non_splitting:
            return False

        previous = run[-1]
        if previous.name == TEXT:
            # <a>Home</a> <a>Shop</a>
            is_only_space = len(run) > 1 and self._content(previous).isspace()
            return is_only_space and node.name in CONTROLS and run[-2].name in CONTROLS

        if node.name == TEXT or (self._xml and node.name in XML_CODES):
            return False
        if not previous.children or not node.children or self._content(previous)[-1:].isspace():
            return False

        # <span>Home</span><span>About</span> is two words, and <b>un</b><i>done</i> is one.
        first_character = self._content(node)[:1]
        inline_names = XML_INLINE if self._xml else INLINE
        may_be_in_a_word = node.name in inline_names and node.name not in CONTROLS
        if first_character.isupper():
            return not (may_be_in_a_word and self._continues_drop_cap(run, node))
        return first_character.isalnum() and not may_be_in_a_word

    def _continues_drop_cap(self, run: list[Node], node: Node) -> bool:
        """Return whether the run is a drop cap, and the node has the rest of its word: <b>W</b><span>HEN</span>."""
        start, end = run[0].start, run[-1].end
        following = self._content(node) + self.source[node.end : node.end + 1]
        return are_one_word(self.visible[start:end], following, first_markup=self.source[start:end])

    def _is_embedded(self, node: Node) -> bool:
        """Return whether the element stands in its sentence as one word."""
        if self._is_left_alone(node):
            return True
        # Such as XLIFF's <x id="1"/>, or a <br> that is not to split.
        return not node.children and (self._xml or node.name in BLOCKS)

    def _is_left_alone(self, node: Node) -> bool:
        """Return whether the element's content stays as it is."""
        return node.name in UNTRANSLATED or self._is_excluded(node)

    def _is_excluded(self, node: Node) -> bool:
        """Return whether the settings, or the element's own attributes, ask not to translate it."""
        if node.name in self._ignored:
            return True
        return node.name != OPAQUE and is_marked_untranslatable(self.source, node)

    def _content(self, node: Node) -> str:
        return self.source[node.content_start : node.content_end]


def text_ranges(root: Node) -> Iterator[Range]:
    """Yield the ranges of all text under the root, in order."""
    stack = [root]
    while stack:
        node = stack.pop()
        if node.name in (TEXT, CDATA):
            yield node.content_start, node.content_end
        stack += reversed(node.children)
