"""docx: the body, tables, headers, footers, notes, comments and text boxes."""

import re
from collections.abc import Iterator
from functools import partial

from nmtserve.documents.document import Document
from nmtserve.documents.inline import Code
from nmtserve.documents.office.drawing import add_drawings, parts_of, with_region
from nmtserve.documents.office.runs import (
    Copy,
    Group,
    Item,
    StyledText,
    Writer,
    copy_of,
    style_of,
    text_element,
    to_pieces,
)
from nmtserve.documents.package import Package
from nmtserve.documents.part import Element, Part

CHARACTERS = {"w:tab": "\t", "w:br": "\n", "w:cr": "\n", "w:noBreakHyphen": "\u2011", "w:softHyphen": ""}
ELEMENTS = {"\t": b"tab", "\n": b"br", "\u2011": b"noBreakHyphen"}
SPECIAL = re.compile(f"([{''.join(ELEMENTS)}])")
STALE = frozenset(("w:proofErr", "w:lastRenderedPageBreak", "w:rPr", "w:pPr"))  # after a translation, or written apart
GROUPS = frozenset("w:hyperlink w:ins w:moveTo w:smartTag w:customXml w:dir w:bdo".split())
WORDS = frozenset("w:footnoteReference w:endnoteReference w:sym w:object w:ruby w:pgNum w:fldSimple m:oMath".split())
DELETED = frozenset(("w:del", "w:moveFrom"))
RANGE = re.compile(r"w:(\w+?)(Start|End)")
LINK_FIELD = re.compile(r"\s*HYPERLINK\b", re.I)
# Which of a language tag's attributes Word reads depends on the script.
SCRIPTS = {"eastAsia": "ja ko yue zh", "bidi": "ar bn dv fa gu he hi kn ml mr ne pa ps ta te th ur yi"}


def read_word(package: Package) -> Document:
    parts = parts_of(package, "word/")
    for part in parts:
        for element in part.root.walk(skips=lambda each: each.name in DELETED):
            if element.name == "w:p":
                add_paragraph(part, element)
            elif element.name == "w:lang":
                for name in ("val", *SCRIPTS):
                    part.set_language(element, name, partial(language_for, name))
        add_drawings(part)
    return package.document(parts)


def language_for(attribute: str, language: str) -> str | None:
    is_its_script = attribute == "val" or language.partition("-")[0] in SCRIPTS[attribute].split()
    return with_region(language) if is_its_script else None


def add_paragraph(part: Part, paragraph: Element) -> None:
    if content := [child for child in paragraph.children if child.name != "w:pPr"]:
        style, pieces = to_pieces(items_in(content))
        writer = Writer(part, part.prefix(paragraph), run_content)
        part.add_inline(content[0].start, content[-1].end, pieces, partial(writer.write, style=style))


def run_content(text: str, prefix: bytes) -> bytes:
    parts = filter(None, SPECIAL.split(text))
    return b"".join(
        [b"<%b%b/>" % (prefix, ELEMENTS[part]) if part in ELEMENTS else text_element(part, prefix) for part in parts]
    )


def items_in(elements: list[Element]) -> list[Item]:
    """With each field as one word, apart from the text of a link, or of a field that goes on past the paragraph."""
    items: list[Item] = []
    fields: list[tuple[int, int, list[Element]]] = []  # the open ones: where their items and their bytes start
    atoms = list(atoms_of(elements))
    result_starts: dict[int, int] = {}
    for index, (element, _, item) in enumerate(atoms):
        step = element.attributes.get("fldCharType") if element.name == "w:fldChar" else None
        if step == "begin":
            fields.append((len(items), index, []))
        elif fields and element.name == "w:instrText":
            fields[-1][2].append(element)
        items += [item] if item else []
        if fields and step == "separate":
            result_starts[fields[-1][1]] = len(items)
        elif fields and step == "end":
            first, first_atom, instructions = fields.pop()
            result = result_starts.get(first_atom)
            if result and LINK_FIELD.match("".join(each.text for each in instructions)):
                before = [copy for each in items[first:result] if isinstance(each, Code) for copy in each.opening]
                items[first:] = [Group(before, items[result:-1], [atoms[index][1]])]
            else:
                items[first:] = [Code("x", [copy for _, copy, _ in atoms[first_atom : index + 1]])]
    return items


def atoms_of(elements: list[Element]) -> Iterator[tuple[Element, Copy, Item | None]]:
    """Each thing in a run or beside the runs, with its bytes and what it is to a translation."""
    for element in elements:
        style = style_of(element) if element.name == "w:r" else None
        for atom in element.children if style else [element]:
            if atom.name not in STALE:
                [copy] = copy_of(atom, style)
                if style and atom.name == "w:t":
                    yield atom, copy, StyledText(re.sub("[\n\r\t]", " ", atom.text), style) if atom.text else None
                elif (
                    style and atom.name in CHARACTERS and atom.attributes.get("type", "textWrapping") == "textWrapping"
                ):
                    yield atom, copy, StyledText(CHARACTERS[atom.name], style) if CHARACTERS[atom.name] else None
                else:
                    yield atom, copy, group_of(atom) or code_of(atom, copy)


def group_of(element: Element) -> Group | None:
    inner = next((child for child in element.children if child.name == "w:sdtContent"), None)
    if inner is None and element.name in GROUPS:
        inner = element
    if not (inner and (content := [child for child in inner.children if not child.name.endswith("Pr")])):
        return None
    return Group([Copy(element.start, content[0].start)], items_in(content), [Copy(content[-1].end, element.end)])


def code_of(element: Element, copy: Copy) -> Code:
    if element.name in WORDS or (
        element.name == "w:drawing" and any(each.name == "inline" for each in element.children)
    ):
        return Code("x", [copy])
    if edge := RANGE.fullmatch(element.name):
        key = edge[1], element.attributes.get("id")
        return Code("mark", [copy], starts=key) if edge[2] == "Start" else Code("mark", [copy], ends=key)
    return Code("mark", [copy])
