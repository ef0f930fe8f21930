"""Writes the flags that make a paragraph, a run, a table or a section of Word right to left."""

from nmtserve.documents.office.word_styles import find, flag
from nmtserve.documents.part import Element, Part

# The schema fixes the order of properties. These are the ones that come before each flag.
BEFORE_FLAG = {
    "w:pPr": "pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd tabs "
    "suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN",
    "w:rPr": "rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint noProof snapToGrid "
    "vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd fitText vertAlign",
    "w:tblPr": "tblStyle tblpPr tblOverlap",
    "w:sectPr": "headerReference footerReference footnotePr endnotePr type pgSz pgMar paperSrc pgBorders lnNumType "
    "pgNumType cols formProt vAlign noEndnote titlePg textDirection",
}
PREDECESSORS = {parent: {f"w:{name}" for name in names.split()} for parent, names in BEFORE_FLAG.items()}
FLAGS = {"w:pPr": "bidi", "w:rPr": "rtl", "w:tblPr": "bidiVisual", "w:sectPr": "bidi"}
TWINNED = "w:b", "w:i", "w:sz"  # right-to-left text takes these from w:bCs, w:iCs and w:szCs


def set_flag(part: Part, properties: Element, is_rtl: bool, inherited: bool = False) -> None:
    """Give properties that direction. `inherited` is the one that they have without a flag."""
    name = FLAGS[properties.name]
    present = find(properties, f"w:{name}")
    if is_rtl == (flag(present) if present else inherited):
        return
    written = b"" if is_rtl == inherited else flag_element(part.prefix(properties), name, is_rtl)
    predecessors = [child for child in properties.children if child.name in PREDECESSORS[properties.name]]
    if present:
        replace(part, present.start, present.end, written)
    elif predecessors:
        append_after(part, predecessors[-1], written)
    else:
        prepend(part, properties, written)


def set_paragraph_flag(part: Part, paragraph: Element, is_rtl: bool, inherited: bool) -> None:
    prefix = part.prefix(paragraph)
    if properties := find(paragraph, "w:pPr"):
        set_flag(part, properties, is_rtl, inherited)
    elif is_rtl != inherited:
        prepend(part, paragraph, b"<%bpPr>%b</%bpPr>" % (prefix, flag_element(prefix, "bidi", is_rtl), prefix))


def run_properties(part: Part, run: Element, is_rtl: bool) -> bytes:
    """Return a run's <w:rPr> for text of that direction."""
    prefix = part.prefix(run)
    properties = find(run, "w:rPr")
    children = properties.children if properties else []
    names = {child.name for child in children}

    before = []
    after = []
    for child in children:
        written = part.data[child.start : child.end]
        if child.name in PREDECESSORS["w:rPr"]:
            before += [written, missing_twin(part, child, names) if is_rtl else b""]
        elif child.name != "w:rtl":
            after.append(written)
    content = b"".join([*before, flag_element(prefix, "rtl", True) if is_rtl else b"", *after])
    if properties and children:
        return part.tags_around(properties, content)
    return b"<%brPr>%b</%brPr>" % (prefix, content, prefix) if content else b""


def add_twins(styles: Part) -> bytes:
    """Return the styles with their weights and sizes set for right-to-left text too."""
    for properties in styles.root.walk():
        if properties.name == "w:rPr":
            names = {child.name for child in properties.children}
            for child in properties.children:
                if twin := missing_twin(styles, child, names):
                    append_after(styles, child, twin)
    return styles.merge({}, "")


def missing_twin(part: Part, element: Element, sibling_names: set[str]) -> bytes:
    """Return <w:szCs w:val="24"/> for <w:sz w:val="24"/>, or nothing if the property needs none or has it."""
    if element.name not in TWINNED or f"{element.name}Cs" in sibling_names:
        return b""
    name = part.prefix(element) + element.name.removeprefix("w:").encode()
    attributes = part.data[element.start + 1 + len(name) : element.content_start].rstrip(b"/>")
    return b"<%bCs%b/>" % (name, attributes)


def flag_element(prefix: bytes, name: str, is_on: bool) -> bytes:
    return b"<%b%b%b/>" % (prefix, name.encode(), b"" if is_on else b' %bval="0"' % prefix)


def prepend(part: Part, parent: Element, content: bytes) -> None:
    """Put content at the start of an element, which may be written as an empty tag."""
    start_tag = part.data[parent.start : parent.content_start]
    if parent.content_start == parent.end:
        name = part.prefix(parent) + parent.name.removeprefix("w:").encode()
        start_tag = start_tag.removesuffix(b"/>") + b">"
        content += b"</%b>" % name
    replace(part, parent.start, parent.content_start, start_tag + content)


def append_after(part: Part, element: Element, content: bytes) -> None:
    replace(part, element.start, element.end, part.data[element.start : element.end] + content)


def replace(part: Part, start: int, end: int, content: bytes) -> None:
    part.add_edit(start, end, lambda: content)
