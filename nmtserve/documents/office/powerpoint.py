"""pptx: slides, notes, comments, and the layouts behind them."""

from nmtserve.documents.document import Document
from nmtserve.documents.office.drawing import add_drawings, parts_of
from nmtserve.documents.office.embedded import document_with_charts
from nmtserve.documents.package import Package
from nmtserve.documents.part import Part


def read_powerpoint(package: Package) -> Document:
    parts = parts_of(package, "ppt/")
    for part in parts:
        add_drawings(part)
        if "/comments/" in part.name:
            add_comments(part)
    return document_with_charts(package, parts)


def add_comments(part: Part) -> None:
    for element in part.root.walk():
        if element.name == "p:text":
            part.add_text(element)
