"""What Word, PowerPoint and Excel share: shapes, charts, diagrams, alt text and the document's properties."""

from functools import partial

import langcodes

from nmtserve.documents.inline import Code
from nmtserve.documents.office.runs import Item, Style, StyledText, Writer, copy_of, style_of, to_pieces
from nmtserve.documents.package import Package
from nmtserve.documents.part import Element, Part, escaped

PROPERTIES = "docProps/core.xml"
ALT_TEXT = {"docPr": ("descr", "title"), "cNvPr": ("descr", "title"), "p:cNvPr": ("descr", "title"), "shape": ("alt",)}
WITH_LANGUAGE = frozenset(("a:rPr", "a:endParaRPr", "a:defRPr"))
WITHOUT_TEXT = "/theme/", "/fontTable", "/webSettings", "/calcChain", "/pivotCache", "/externalLink", "/worksheets/"


def parts_of(package: Package, folder: str) -> list[Part]:
    names = (name for name in package.names if name.startswith(folder) or name == PROPERTIES)
    return package.parts(
        [name for name in names if name.endswith(".xml") and not any(each in name for each in WITHOUT_TEXT)]
    )


def with_region(language: str) -> str:
    """Office knows de-DE, but not de."""
    full = langcodes.get(language).maximize()
    script = full.script if full.language == "sr" else None
    return langcodes.Language.make(full.language, script=script, territory=full.territory).to_tag()


def add_drawings(part: Part) -> None:
    for element in part.root.walk(skips=lambda each: each.name in ("w:del", "w:moveFrom")):
        if element.name == "a:p":
            add_paragraph(part, element)
        elif element.name in WITH_LANGUAGE:
            part.set_language(element, "lang", with_region)
        elif element.name == "dc:language":
            part.set_language(element, None, with_region)
        elif element.name == "dc:title":
            part.add_text(element)
        for name in ALT_TEXT.get(element.name, ()):
            part.add_attribute(element, name)


def add_paragraph(part: Part, paragraph: Element) -> None:
    if content := [child for child in paragraph.children if child.name not in ("a:pPr", "a:endParaRPr")]:
        items: list[Item] = []
        for child in content:
            if child.name == "a:r":
                items.append(
                    StyledText("".join(each.text for each in child.children).replace("\n", " "), style_of(child))
                )
            elif child.name == "a:br":
                own = style_of(child)
                items.append(
                    StyledText(
                        "\n",
                        items[-1].style
                        if items and isinstance(items[-1], StyledText)
                        else Style(own.looks, None, own.properties),
                    )
                )
            else:
                items.append(Code("x", copy_of(child)))
        style, pieces = to_pieces(items)
        writer = DrawingWriter(
            part, part.prefix(paragraph), lambda text, own: b"<%bt>%b</%bt>" % (own, escaped(text), own)
        )
        part.add_inline(content[0].start, content[-1].end, pieces, partial(writer.write, style=style))


class DrawingWriter(Writer):
    def text(self, text: str, style: Style | None) -> bytes:
        """Here a line break stands between runs, and has their size."""
        properties = self._part.whole(style.properties) if style and style.properties else b""
        runs = [Writer.text(self, line, style) if line else b"" for line in text.split("\n")]
        return (b"<%bbr>%b</%bbr>" % (self._prefix, properties, self._prefix)).join(runs)
