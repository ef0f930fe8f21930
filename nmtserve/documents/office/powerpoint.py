"""pptx: slides, notes, comments, and the layouts behind them."""

from nmtserve.documents.document import Document
from nmtserve.documents.office.drawing import add_drawings, parts_of
from nmtserve.documents.package import Package


def read_powerpoint(package: Package) -> Document:
    parts = parts_of(package, "ppt/")
    for part in parts:
        add_drawings(part)
        for element in part.root.walk() if "/comments/" in part.name else ():
            if element.name == "p:text":
                part.add_text(element)
    return package.document(parts)
