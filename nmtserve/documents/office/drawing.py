"""What Word, PowerPoint and Excel share: shapes, charts, diagrams, alt text and the document's properties."""

from dataclasses import replace
from functools import partial

import langcodes

from nmtserve.documents.inline import Code
from nmtserve.documents.office.runs import CopiedBytes, Item, RunWriter, Style, StyledText, style_of, to_pieces
from nmtserve.documents.package import Package
from nmtserve.documents.part import Element, Part, escape_text

DOCUMENT_PROPERTIES = "docProps/core.xml"
# Worksheets can have text, but are so large that Excel's reader picks them itself.
SKIPPED_PARTS = "/theme/", "/fontTable", "/webSettings", "/calcChain", "/pivotCache", "/externalLink", "/worksheets/"
ALT_TEXT_ATTRIBUTES = {
    "docPr": ("descr", "title"),
    "cNvPr": ("descr", "title"),
    "p:cNvPr": ("descr", "title"),
    "shape": ("alt",),
}
RUN_PROPERTIES = frozenset(("a:rPr", "a:endParaRPr", "a:defRPr"))


def parts_of(package: Package, folder: str) -> list[Part]:
    """Return the XML files in a folder that may have text, and the document's properties."""

    def may_have_text(name: str) -> bool:
        if name == DOCUMENT_PROPERTIES:
            return True
        is_skipped = any(skipped in name for skipped in SKIPPED_PARTS)
        return name.startswith(folder) and name.endswith(".xml") and not is_skipped

    return package.parts([name for name in package.names if may_have_text(name)])


def with_region(language: str) -> str:
    """Return a language's tag with its likeliest region, as Office knows de-DE but not de."""
    full = langcodes.get(language).maximize()
    script = full.script if full.language == "sr" else None
    return langcodes.Language.make(full.language, script=script, territory=full.territory).to_tag()


def is_tracked_deletion(element: Element) -> bool:
    return element.name in ("w:del", "w:moveFrom")


def add_drawings(part: Part) -> None:
    """Add the text and the language tags of a part's drawings, its alt text, and the document's title."""
    for element in part.root.walk(skips=is_tracked_deletion):
        if element.name == "a:p":
            add_paragraph(part, element)
        elif element.name in RUN_PROPERTIES:
            part.add_language_attribute(element, "lang", with_region)
        elif element.name == "dc:language":
            part.add_language_text(element, with_region)
        elif element.name == "dc:title":
            part.add_text(element)
        elif element.name in ALT_TEXT_ATTRIBUTES:
            for name in ALT_TEXT_ATTRIBUTES[element.name]:
                part.add_attribute(element, name)


def add_paragraph(part: Part, paragraph: Element) -> None:
    content = [child for child in paragraph.children if child.name not in ("a:pPr", "a:endParaRPr")]
    if content:
        style, pieces = to_pieces(items_in(content))
        writer = DrawingWriter(part, paragraph)
        part.add_inline(content[0].start, content[-1].end, pieces, partial(writer.write, style=style))


def items_in(elements: list[Element]) -> list[Item]:
    items: list[Item] = []
    for element in elements:
        if element.name == "a:r":
            text = "".join(child.text for child in element.children)
            items.append(StyledText(text.replace("\n", " "), style_of(element)))
        elif element.name != "a:br":  # such as a field
            items.append(Code("x", [CopiedBytes(element.start, element.end)]))
        elif items and isinstance(items[-1], StyledText):  # a line break joins the text before it
            items.append(StyledText("\n", items[-1].style))
        else:  # its tags cannot stand around text, as a run's do
            items.append(StyledText("\n", replace(style_of(element), run=None)))
    return items


class DrawingWriter(RunWriter):
    """Writes the runs of a drawing, where a line break stands between runs and has their size."""

    def _write_text(self, text: str, style: Style | None) -> bytes:
        line_break = self._write_element(b"br", self._write_properties(style))
        return line_break.join([self._write_line(line, style) for line in text.split("\n")])

    def _write_line(self, line: str, style: Style | None) -> bytes:
        if not line:
            return b""
        return self._write_run(self._write_element(b"t", escape_text(line)), style)
