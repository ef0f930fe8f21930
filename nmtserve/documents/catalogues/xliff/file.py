"""An XLIFF file of either version."""

from collections.abc import Iterator
from typing import NamedTuple

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.edits import Edit
from nmtserve.documents.catalogues.elements import attributes_start, child_named, is_empty_tag, with_attribute
from nmtserve.documents.catalogues.stand_ins import spelt
from nmtserve.documents.catalogues.xliff.inline import pieces_of
from nmtserve.documents.existing_output import is_same_language
from nmtserve.documents.part import Element, Part

UNTRANSLATED_STATES = "new", "needs-translation", "initial"  # tools give such a target a copy of its source


class XliffSegment(NamedTuple):
    """A source and its target. In version 1.2 their parent is the unit itself."""

    element: Element
    source: Element
    target: Element | None

    @property
    def signature(self) -> str:
        """What the source says, however a tool has spelt it."""
        parts = []
        for element in self.source.walk():
            text = "".join(part if isinstance(part, str) else "\0" for part in element.content)
            parts.append((element.name, element.attributes.get("id"), text.split()))
        return repr(parts)


class XliffFile(Part):
    def __init__(self, data: bytes) -> None:
        super().__init__("It", data)
        if self.root.name != "xliff":
            raise InvalidInput(f"Its root is <{self.root.name}>, not <xliff>.")
        self.is_version_2 = self.root.attributes.get("version", "").startswith("2")
        self._target_attribute = "trgLang" if self.is_version_2 else "target-language"

    @property
    def source_language(self) -> str | None:
        languages = self._declared("srcLang" if self.is_version_2 else "source-language")
        return next(iter(languages), None)

    @property
    def target_languages(self) -> list[str]:
        return self._declared(self._target_attribute)

    @property
    def has_targets(self) -> bool:
        return any(element.name == "target" and element.content for element in self.root.walk())

    def _declared(self, attribute: str) -> list[str]:
        holders = self._language_holders(self.root)
        return [holder.attributes[attribute] for holder in holders if holder.attributes.get(attribute)]

    def _language_holders(self, element: Element) -> list[Element]:
        """Return the elements, among this one and its children, that declare the languages."""
        name = "xliff" if self.is_version_2 else "file"
        return [candidate for candidate in (element, *element.children) if candidate.name == name]

    def language_edits(self, element: Element, target: str) -> Iterator[Edit]:
        """Yield the edits that declare the target language, if that belongs in this element."""
        for holder in self._language_holders(element):
            if is_same_language(holder.attributes.get(self._target_attribute, ""), target):
                continue
            # Only the attributes are replaced, as other edits may touch both ends of the tag.
            start = attributes_start(self, holder)
            end = holder.content_start - len(b"/>" if is_empty_tag(holder) else b">")
            yield Edit(start, end, [with_attribute(self.data[start:end], self._target_attribute, target)])

    def segments_of(self, unit: Element) -> list[XliffSegment]:
        elements = [child for child in unit.children if child.name == "segment"] if self.is_version_2 else [unit]
        segments = []
        for element in elements:
            if source := child_named(element, "seg-source") or child_named(element, "source"):
                segments.append(XliffSegment(element, source, child_named(element, "target")))
        return segments

    def is_translated(self, segment: XliffSegment) -> bool:
        if not segment.target:
            return False
        translation = spelt(pieces_of(self, segment.target))
        if not translation.strip():
            return False
        may_be_copy = self._state_holder(segment).attributes.get("state") in UNTRANSLATED_STATES
        return not (may_be_copy and translation == spelt(pieces_of(self, segment.source)))

    def state_of(self, segment: XliffSegment) -> str:
        """Return all that a reviewer can change in a segment besides its target's text."""
        attributes = self._state_holder(segment).attributes
        states = attributes.get("state"), attributes.get("subState"), segment.element.attributes.get("approved")
        return " ".join(filter(None, states))

    def _state_holder(self, segment: XliffSegment) -> Element:
        return segment.element if self.is_version_2 or not segment.target else segment.target
