"""Word's styles, and the properties that paragraphs and runs have by themselves or from those."""

from typing import NamedTuple

from nmtserve.documents.part import Element

LONGEST_CHAIN = 20  # of styles that are based on each other, which may be a circle


class NamedStyle(NamedTuple):
    name: str  # in English for built-in styles, whatever the language of Word
    element: Element | None = None


class Styles:
    """The styles of one file."""

    def __init__(self, root: Element | None) -> None:
        elements = [child for child in root.children if child.name == "w:style"] if root else []
        self._by_id = {element.attributes.get("styleId"): element for element in elements}
        self._default_id = next(
            (
                element.attributes.get("styleId")
                for element in elements
                if element.attributes.get("type") == "paragraph" and element.attributes.get("default") in ("1", "true")
            ),
            None,
        )
        self._is_bidi_by_default = bool(flag(find(root, "w:docDefaults", "w:pPrDefault", "w:pPr", "w:bidi")))

    def id_of(self, paragraph: Element) -> str | None:
        return value(find(paragraph, "w:pPr", "w:pStyle")) or self._default_id

    def chain(self, style_id: str | None) -> list[NamedStyle]:
        """Return a style and those that it is based on, nearest first. One that is missing is named by its id."""
        chain: list[NamedStyle] = []
        while style_id and len(chain) < LONGEST_CHAIN:
            element = self._by_id.get(style_id)
            chain.append(NamedStyle(value(find(element, "w:name")) or style_id, element))
            style_id = value(find(element, "w:basedOn"))
        return chain

    def inherits_bidi(self, paragraph: Element) -> bool:
        """Whether a paragraph's style makes it right to left."""
        for style in self.chain(self.id_of(paragraph)):
            is_bidi = flag(find(style.element, "w:pPr", "w:bidi"))
            if is_bidi is not None:
                return is_bidi
        return self._is_bidi_by_default


def find(element: Element | None, *path: str) -> Element | None:
    """Return the descendant that these names of children lead to."""
    for name in path:
        if element is None:
            break
        element = next((child for child in element.content if isinstance(child, Element) and child.name == name), None)
    return element


def value(element: Element | None) -> str | None:
    return element.attributes.get("val") if element else None


def flag(element: Element | None) -> bool | None:
    """Return what a property such as <w:b/> or <w:b w:val="0"/> says, or None if it is absent."""
    return value(element) not in ("0", "false", "off") if element else None
