"""Turns the runs of a Word paragraph into a segment, and its translation into runs again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from nmtserve.documents.document import has_letters
from nmtserve.documents.inline import Code, plain_text
from nmtserve.documents.office.drawing import is_tracked_deletion
from nmtserve.documents.office.runs import (
    CopiedBytes,
    Item,
    RunGroup,
    RunWriter,
    Style,
    StyledText,
    style_of,
    text_element,
    to_pieces,
)
from nmtserve.documents.office.word_controls import shows_name, stands_alone
from nmtserve.documents.office.word_styles import find
from nmtserve.documents.office.word_verbatim import Verbatim
from nmtserve.documents.part import Element, Part

# Some characters are elements of their own.
CHARACTER_OF_ELEMENT = {"w:tab": "\t", "w:br": "\n", "w:cr": "\n", "w:noBreakHyphen": "\u2011", "w:softHyphen": ""}
ELEMENT_OF_CHARACTER = {"\t": b"tab", "\n": b"br", "\u2011": b"noBreakHyphen"}
SPECIAL_CHARACTER = re.compile(f"([{''.join(ELEMENT_OF_CHARACTER)}])")

# The first two are stale after a translation, and properties are written apart from the content.
SKIPPED = frozenset(("w:proofErr", "w:lastRenderedPageBreak", "w:rPr", "w:pPr"))
# These have runs inside them.
GROUPS = frozenset("w:hyperlink w:ins w:moveTo w:smartTag w:customXml w:dir w:bdo".split())
# These stand in a sentence as one word.
EMBEDDED = frozenset("w:footnoteReference w:endnoteReference w:sym w:object w:ruby w:pgNum w:fldSimple m:oMath".split())
RANGE_EDGE = re.compile(r"w:(?P<kind>\w+?)(?P<edge>Start|End)")  # w:bookmarkStart, w:commentRangeEnd
LINK_INSTRUCTION = re.compile(r"\s*HYPERLINK\b", re.I)


class Atom(NamedTuple):
    """An element in a run or beside the runs, with its bytes and what it is to a translation."""

    element: Element
    copy: CopiedBytes
    item: Item | None


@dataclass(slots=True)
class OpenField:
    """A field whose end is still to come. A field is: begin, its instruction, separate, its result, end."""

    first_atom: int
    first_item: int
    first_result_item: int | None = None
    instruction: list[str] = field(default_factory=list)


def add_paragraph(part: Part, paragraph: Element, verbatim: Verbatim) -> list[int]:
    """Add a paragraph, and each control in it that is translated by itself. Return where those with words start."""
    around = verbatim.signs_of(paragraph)
    writer = WordWriter(part, paragraph)
    starts = []
    for container in (paragraph, *lone_contents(paragraph)):
        content = [child for child in container.children if child.name != "w:pPr"]
        if not content:
            continue
        style, pieces = to_pieces(verbatim.protect(items_in(content), around))
        part.add_inline(content[0].start, content[-1].end, pieces, partial(writer.write, style=style))
        if has_letters(plain_text(pieces)):
            starts.append(container.start)
    return starts


def lone_contents(parent: Element) -> Iterator[Element]:
    """Yield the content of each control among a paragraph's runs that stands alone."""
    for child in parent.children:
        if child.name in ("w:r", "w:pPr") or is_tracked_deletion(child) or shows_name(child):
            continue
        if stands_alone(child) and (content := find(child, "w:sdtContent")):
            yield content
        yield from lone_contents(child)


def items_in(elements: list[Element]) -> list[Item]:
    """Return the items of a paragraph's or a group's content, with one for each field that ends there too."""
    atoms = list(atoms_of(elements))
    items: list[Item] = []
    open_fields: list[OpenField] = []
    for index, (element, _, item) in enumerate(atoms):
        step = element.attributes.get("fldCharType") if element.name == "w:fldChar" else None
        if step == "begin":
            open_fields.append(OpenField(first_atom=index, first_item=len(items)))
        if item is not None:
            items.append(item)
        if not open_fields:
            continue

        innermost = open_fields[-1]
        if element.name == "w:instrText":
            innermost.instruction.append(element.text)
        elif step == "separate":
            innermost.first_result_item = len(items)
        elif step == "end":
            open_fields.pop()
            items[innermost.first_item :] = [field_as_item(innermost, items, atoms[innermost.first_atom : index + 1])]
    return items


def field_as_item(ended: OpenField, items: list[Item], field_atoms: list[Atom]) -> Item:
    """Return the field with which `items` end: a link as a group around its text, and any other as one word."""
    if ended.first_result_item is None or not LINK_INSTRUCTION.match("".join(ended.instruction)):
        return Code("x", [atom.copy for atom in field_atoms])

    before: list[CopiedBytes] = []
    for item in items[ended.first_item : ended.first_result_item]:
        if isinstance(item, Code):
            before += item.opening
    return RunGroup(before, items[ended.first_result_item : -1], after=[field_atoms[-1].copy])


def atoms_of(elements: list[Element]) -> Iterator[Atom]:
    for element in elements:
        if element.name == "w:r":
            style = style_of(element)
            yield from (atom_of(child, style) for child in element.children if child.name not in SKIPPED)
        elif element.name not in SKIPPED:
            yield atom_of(element, style=None)


def atom_of(element: Element, style: Style | None) -> Atom:
    """Return the atom for an element. `style` is that of the run around it, if there is one."""
    copy = CopiedBytes(element.start, element.end, style)
    text = text_of(element)
    if style is None or text is None:
        return Atom(element, copy, group_of(element) or code_of(element, copy))
    return Atom(element, copy, StyledText(text, style) if text else None)


def text_of(element: Element) -> str | None:
    """Return the text that an element in a run stands for, or None if it is something else."""
    if element.name == "w:t":
        return re.sub("[\n\r\t]", " ", element.text)
    is_page_or_column_break = element.attributes.get("type", "textWrapping") != "textWrapping"
    return None if is_page_or_column_break else CHARACTER_OF_ELEMENT.get(element.name)


def group_of(element: Element) -> RunGroup | None:
    """Return the element as a group, if it is one or is a content control, and is not empty."""
    container = next((child for child in element.children if child.name == "w:sdtContent"), None)
    if container is None and element.name in GROUPS:
        container = element
    if container is None or stands_alone(element):
        return None

    content = [child for child in container.children if not child.name.endswith("Pr")]  # without properties
    if not content:
        return None
    return RunGroup(
        before=[CopiedBytes(element.start, content[0].start)],
        items=items_in(content),
        after=[CopiedBytes(content[-1].end, element.end)],
    )


def code_of(element: Element, copy: CopiedBytes) -> Code:
    is_inline_drawing = element.name == "w:drawing" and any(child.name == "inline" for child in element.children)
    if element.name in EMBEDDED or is_inline_drawing or stands_alone(element):
        return Code("x", [copy])

    range_edge = RANGE_EDGE.fullmatch(element.name)
    if not range_edge:
        return Code("mark", [copy])
    key = range_edge["kind"], element.attributes.get("id")
    if range_edge["edge"] == "Start":
        return Code("mark", [copy], starts=key)
    return Code("mark", [copy], ends=key)


class WordWriter(RunWriter):
    """Writes Word's runs, in which a tab, a line break and a non-breaking hyphen are elements."""

    def _write_text(self, text: str, style: Style | None) -> bytes:
        chunks = []
        for token in SPECIAL_CHARACTER.split(text):
            if token in ELEMENT_OF_CHARACTER:
                chunks.append(b"<%b%b/>" % (self._prefix, ELEMENT_OF_CHARACTER[token]))
            elif token:
                chunks.append(text_element(token, self._prefix))
        return self._write_run(b"".join(chunks), style)
