"""The categories and legends of charts, which are copies of cells."""

from collections.abc import Callable

from nmtserve.documents.inline import Piece
from nmtserve.documents.part import Element, Part

# Their values are texts, as those of a numCache are not. The last two are of the newer kinds, such as waterfalls.
TEXT_SOURCES = frozenset("c:strCache c:strLit c:multiLvlStrCache c:tx cx:strDim cx:txData".split())
VALUES = "c:v", "cx:v", "cx:pt"


def add_chart_labels(part: Part, allow: Callable[[list[Piece]], bool] = lambda _: True) -> None:
    """Add the labels of a part that is a chart. `allow` says whether the cell with such a text is translated."""
    if not part.root.name.endswith(":chartSpace"):
        return
    pending: list[tuple[Element, bool]] = [(part.root, False)]
    while pending:
        element, is_text = pending.pop()
        if is_text and element.name in VALUES and allow([element.text]):
            part.add_text(element)
        pending += [(child, is_text or element.name in TEXT_SOURCES) for child in reversed(element.children)]
