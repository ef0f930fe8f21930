"""docx: the body, tables, headers, footers, notes, comments and text boxes.

`word_paragraphs.py` turns runs into segments and back, around what `word_verbatim.py` keeps. `word_controls.py`
translates the data behind content controls, and `word_direction.py` turns the output to its language's direction.
"""

import re
from bisect import bisect_left
from functools import partial

from nmtserve.documents.document import Document, Translations
from nmtserve.documents.office.drawing import add_drawings, is_tracked_deletion, parts_of, with_region
from nmtserve.documents.office.embedded import document_with_charts
from nmtserve.documents.office.word_controls import DataStores, add_control, shows_name
from nmtserve.documents.office.word_direction import Direction
from nmtserve.documents.office.word_paragraphs import add_paragraph
from nmtserve.documents.office.word_styles import Styles
from nmtserve.documents.office.word_verbatim import NO_LANGUAGE, Verbatim
from nmtserve.documents.package import Package
from nmtserve.documents.part import Element, Part
from nmtserve.documents.slices import sliced_document

STORY = re.compile(r"word/(?:glossary/)?(?:document|header|footer|footnotes|endnotes|comments)\d*\.xml")
STYLES = "word/styles.xml"

# For the languages of some scripts, Word reads one of these attributes of <w:lang> instead of `val`.
LANGUAGES_OF_ATTRIBUTE = {
    "eastAsia": "ja ko yue zh".split(),
    "bidi": "ar bn dv fa gu he hi kn ml mr ne pa ps ta te th ur yi".split(),
}


def read_word(package: Package) -> Document:
    reader = DocxReader(package)
    document = reader.read()
    if reader.verbatim.ignore_pervasive_signs():
        document = DocxReader(Package(package.data), reader.verbatim).read()
    return document


class DocxReader:
    """One reading of a file. Its stories, which are the parts with paragraphs, can be long, and are read in slices."""

    def __init__(self, package: Package, verbatim: Verbatim | None = None) -> None:
        self._package = package
        story_names = [name for name in package.names if STORY.fullmatch(name)]
        self._stories = dict(zip(story_names, package.read_xml(story_names), strict=True))
        self._parts = {part.name: part for part in parts_of(package.without(story_names), "word/")}

        styles = Styles(self._parts[STYLES].root if STYLES in self._parts else None)
        self.verbatim = verbatim or Verbatim(styles)
        self._stores = DataStores(package, self._parts)
        self._direction = Direction(styles, self.verbatim)

    def read(self) -> Document:
        stories = {
            name: sliced_document(name, data, self._fill, self._direction.turn) for name, data in self._stories.items()
        }
        for part in list(self._parts.values()):
            self._fill(part)
        self._stores.add_values()
        self._direction.count_letters(segment.text for story in stories.values() for segment in story.segments)

        styles = {STYLES: self._turned(self._parts[STYLES])} if STYLES in self._parts else {}
        return document_with_charts(self._package.including(stories | styles), list(self._parts.values()))

    def _turned(self, part: Part) -> Document:
        def merge(translations: Translations, language: str) -> bytes:
            return self._direction.turn(part.merge(translations, language), language)

        return Document(part.segments, merge)

    def _fill(self, part: Part) -> None:
        """Add a part's text and language tags."""
        controls = []
        segment_starts = []
        for element in part.root.walk(skips=is_left_alone):
            if element.name == "w:p":
                segment_starts += add_paragraph(part, element, self.verbatim)
            elif element.name == "w:lang":
                add_language(part, element)
            elif element.name == "w:sdt":
                controls.append(element)

        segment_starts.sort()
        for control in controls:
            has_segment = bisect_left(segment_starts, control.start) < bisect_left(segment_starts, control.end)
            add_control(part, control, self._stores, has_segment)
        add_drawings(part)


def is_left_alone(element: Element) -> bool:
    return is_tracked_deletion(element) or shows_name(element)


def add_language(part: Part, element: Element) -> None:
    if element.attributes.get("val") == NO_LANGUAGE:
        return
    part.add_language_attribute(element, "val", with_region)
    for attribute, languages in LANGUAGES_OF_ATTRIBUTE.items():
        part.add_language_attribute(element, attribute, partial(with_region_if_among, languages))


def with_region_if_among(languages: list[str], language: str) -> str | None:
    primary_subtag = language.partition("-")[0]
    return with_region(language) if primary_subtag in languages else None
