"""The tags of HTML, JSX, Hugo and Liquid. An element that holds code is one mark, from its start tag to its end tag."""

import re
from collections import defaultdict
from functools import cached_property

import regex

from nmtserve.text.markup.attributes import is_marked_untranslatable, readable_values
from nmtserve.text.markup.dialects.arguments import argument_values, can_be_escaped, readable_arguments
from nmtserve.text.markup.dialects.view import Role, SyntaxMark
from nmtserve.text.markup.element_names import BLOCKS, INLINE, UNTRANSLATED, VOID
from nmtserve.text.markup.tree import empty_node

HTML_NAMES = BLOCKS | INLINE | UNTRANSLATED | VOID
MOST_ATTRIBUTES = 100

# How each kind of tag starts. That of an end tag has the group `slash`.
ANGLE_TAG = r"<(?P<slash>/)?(?P<name>[A-Za-z][\w.-]*+)(?=[\s/>])"  # <p, </Tabs
SHORTCODE = r"\{\{[<%]\s*+(?P<slash>/\s*+)?(?P<name>\w[\w./-]*+)"  # {{< figure, {{% /note
LIQUID_TAG = r"\{%[-+]?\s*+(?P<slash>end|/)?(?P<name>\w[\w-]*+)"  # {% if, {%- endif, Markdoc's {% /callout
TAG_START = regex.compile(f"{ANGLE_TAG}|{SHORTCODE}|{LIQUID_TAG}")

# A quoted value may hold a template's code, with quotes of its own: href="{{ "/shop" | relative_url }}"
QUOTED = r""""(?:\{\{[^{}\n]*+\}\}|\{%[^{}\n]*+\}|[^"]){0,2000}+[^"]*+"|'[^']*+'"""
VALUE = rf"""(?P<written>{QUOTED})|[^\s"'<>{{`]++|(?=\{{)"""
ATTRIBUTE = regex.compile(rf"\s*+(?:(?P<name>[A-Za-z_:@#][\w:.@-]*+)(?:\s*+=\s*+(?:{VALUE}))?|(?=\{{))")
QUOTED_LINE = regex.compile(r"[ \t\r]*+\n(?P<quote>[ \t]*+>)++")  # the next line of a tag in a quotation
# With `re`, as `regex` would search all the rest of the page for the ">" that it needs.
TAG_END = re.compile(r"\s*+/?>")
SELF_CLOSING = regex.compile(r"(?r)/\s*+(?:>|[>%]\}\}|%\})")  # (?r) matches backwards

# Components and shortcodes whose content is code or a comment.
CODE_NAME = regex.compile(
    r"(?i)code(?:[-_]?(?:block|toggle|snippet|sample))?|(?:syntax)?highlight(?:er)?|comment|katex|math|latex|mermaid"
    r"|plantuml|graphviz|goat|chart|rawhtml|terminal|javascript|stylesheet|schema|.*\.inline"
)
CODE_COMPONENTS = frozenset("Code CodeBlock Head Math Mermaid SyntaxHighlighter".split())
CODE_ARGUMENT = regex.compile(r'\s(?:codelang=|lang=|language=|code="?true)')  # {{< tab lang="go" >}}
TEXT_ARGUMENT = regex.compile(r'\stext\s*=\s*"?true')  # without which Docsy's tabs hold code
LIQUID_BRANCHES = frozenset("else elsif elif when".split())


class TagReader:
    """Reads the tags of one page. `closing_braces` has the end of each pair of braces, by its start."""

    def __init__(self, source: str, closing_braces: dict[int, int]) -> None:
        self._source = source
        self._closing_braces = closing_braces
        self._tabs_hold_code: bool | None = None  # as the last set of tabs said, if it did

    def angle_tag(self, start: int, quote_depth: int) -> SyntaxMark | None:
        """Return the tag of HTML or JSX that starts there, if one does."""
        opening = TAG_START.match(self._source, start)
        parsed = self._attributes(opening.end(), quote_depth) if opening else None
        if not opening or not parsed:
            return None
        attributes, end = parsed
        name = tag_name(opening)
        if opening["slash"]:
            return SyntaxMark(start, end, Role.END_TAG, name)

        element = empty_node(name, start, end)
        holds_code = name in UNTRANSLATED or name in CODE_COMPONENTS
        if holds_code or is_marked_untranslatable(self._source, element):
            if whole := self._whole_element(name, start):
                return whole
            if not holds_code:
                return SyntaxMark(start, end, Role.INVISIBLE, name)

        if is_html(name):
            values = [value for value in readable_values(self._source, element) if can_be_escaped(value.source)]
            return SyntaxMark(start, end, Role.INVISIBLE if name in VOID else Role.START_TAG, name, values)
        values = list(readable_arguments(attributes, (start, end), "attribute"))
        return SyntaxMark(start, end, self._role_of_start(start), name, values)

    def template_tag(self, start: int, end: int) -> SyntaxMark:
        """Return the mark for a shortcode of Hugo's, or a tag of Liquid's."""
        opening = TAG_START.match(self._source, start, end)
        if not opening:  # such as {{</* figure */>}}, which shows a shortcode
            return SyntaxMark(start, end, Role.WORD)
        name = tag_name(opening)
        if opening["slash"]:
            return SyntaxMark(start, end, Role.END_TAG, name)
        if self._holds_code(opening, end) and (whole := self._whole_element(name, start)):
            return whole

        if is_liquid(name) and opening["name"] in LIQUID_BRANCHES:
            return SyntaxMark(start, end, Role.BREAK, name)
        values = argument_values(self._source, (start, end), "liquid" if is_liquid(name) else "hugo")
        return SyntaxMark(start, end, self._role_of_start(start), name, values)

    def _attributes(self, position: int, quote_depth: int = 0) -> tuple[list[regex.Match[str]], int] | None:
        """Return the attributes after a tag's name, and where the tag ends; or None if it is no tag."""
        attributes: list[regex.Match[str]] = []
        for _ in range(MOST_ATTRIBUTES):
            if quote_depth and (next_line := QUOTED_LINE.match(self._source, position)):
                position = next_line.ends("quote")[:quote_depth][-1]
            if tag_end := TAG_END.match(self._source, position):
                return attributes, tag_end.end()
            attribute = ATTRIBUTE.match(self._source, position)
            if not attribute:
                break
            attributes.append(attribute)
            position = attribute.end()
            if self._source.startswith("{", position):  # an expression, or a template's code
                if position not in self._closing_braces:
                    break
                position = self._closing_braces[position]
        return None

    def _holds_code(self, opening: regex.Match[str], end: int) -> bool:
        name = opening["name"]
        is_text = bool(TEXT_ARGUMENT.search(self._source, opening.end(), end))
        if name in ("tabpane", "tabs"):
            self._tabs_hold_code = not is_text if name == "tabpane" else None
            return False
        if CODE_NAME.fullmatch(name):
            return True
        if is_text or not opening[0].startswith("{{<"):  # the content of {{% tab %}} is Markdown
            return False
        if name == "tab" and self._tabs_hold_code is not None:
            return self._tabs_hold_code
        return name in ("tab", "card") and bool(CODE_ARGUMENT.search(self._source, opening.end(), end))

    def _role_of_start(self, start: int) -> Role:
        return Role.START_TAG if start in self._end_tags else Role.WORD

    def _whole_element(self, name: str, start: int) -> SyntaxMark | None:
        """Return one mark from a start tag to its end tag, if it has one."""
        end_tag = self._end_tags.get(start)
        if end_tag is None:
            return None
        return SyntaxMark(start, self._end_of(end_tag), Role.WORD, name)

    @cached_property
    def _end_tags(self) -> dict[int, regex.Match[str]]:
        """Return the beginning of each element's end tag, by where its start tag starts."""
        end_tags = {}
        open_tags: defaultdict[str, list[int]] = defaultdict(list)
        for tag in TAG_START.finditer(self._source):
            starts = open_tags[tag_name(tag)]
            if not tag["slash"]:
                if not SELF_CLOSING.match(self._source, tag.start(), self._end_of(tag)):
                    starts.append(tag.start())
            elif starts:
                end_tags[starts.pop()] = tag
        return end_tags

    def _end_of(self, opening: regex.Match[str]) -> int:
        """Return where the tag that begins so ends. If it is malformed, that is after its name."""
        if opening[0][0] == "{":
            return self._closing_braces.get(opening.start(), opening.end())
        _, end = self._attributes(opening.end()) or ([], opening.end())
        return end


def tag_name(opening: regex.Match[str]) -> str:
    """Return a name that tells the kinds of tag apart: p, Tabs, {{figure or {%if."""
    name = opening["name"]
    if opening[0][0] == "{":
        return opening[0][:2] + name
    is_html_in_capitals = name.isupper() and name.lower() in HTML_NAMES
    return name.lower() if name[0].islower() or is_html_in_capitals else name


def is_html(name: str) -> bool:
    return name[:1].islower()


def is_component(name: str) -> bool:
    return name[:1].isupper()


def is_liquid(name: str) -> bool:
    return name.startswith("{%")
