"""What every format gives."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from nmtserve.contract.replies import Hypothesis
from nmtserve.contract.settings import Format


class Segment(NamedTuple):
    """A text for the server to translate."""

    text: str
    format: Format
    place: str  # for a warning: the name of its part or entry, if it has one
    first_line: int | None = None  # if it is a stretch of a file as that is written


Results = Mapping[str, Hypothesis]  # by a segment's text
Translations = Mapping[str, str]  # their texts alone


class TranslatableFile(Protocol):
    """A document or a catalogue on its way into one language."""

    source: str | None  # its language, if the user or the file has named it

    def source_texts(self) -> Iterable[str]:
        """Return all of its texts, whether or not they need translating."""

    def segments(self) -> list[Segment]:
        """Return what needs translating."""

    def merge(self, results: Results) -> bytes:
        """Return the output, given the result for each segment."""


class Paragraph(NamedTuple):
    """A segment of a text file, with the ranges that its translation is shared out over."""

    segment: Segment
    ranges: list[tuple[int, int]]
    write: Callable[[str], list[str]]  # from the translation to the text for each range
    context: str = ""  # whatever else that text depends on, so that a second run notices when it changes


class Document(NamedTuple):
    """What a reader finds in a file, or in a part of one. Unlike a catalogue, it is the same for every target."""

    segments: list[Segment]
    merge: Callable[[Translations, str], bytes]  # given the target language too
    paragraphs: Sequence[Paragraph] = ()  # of subtitles, reStructuredText and notebooks
    remarks: Sequence[str] = ()  # for the user, such as "12 cells stayed because formulas match them"


def document_of_paragraphs(data: bytes, text: str, paragraphs: Sequence[Paragraph]) -> Document:
    """Return a document whose paragraphs are in order. `text` is the decoded `data`, which their ranges refer to."""
    segments = [paragraph.segment for paragraph in paragraphs]

    def merge(translations: Translations, _language: str) -> bytes:
        results = [translations.get(segment.text, segment.text) for segment in segments]
        if results == [segment.text for segment in segments]:
            return data
        parts = []
        position = 0
        for paragraph, result in zip(paragraphs, results, strict=True):
            for (start, end), written in zip(paragraph.ranges, paragraph.write(result), strict=True):
                parts += [text[position:start], written]
                position = end
        parts.append(text[position:])
        return "".join(parts).encode()

    return Document(segments, merge, paragraphs)


class DocumentFile:
    """A document as a `TranslatableFile`."""

    def __init__(self, document: Document, target: str, source: str | None) -> None:
        self.source = source
        self.remarks = document.remarks
        self._document = document
        self._target = target

    def source_texts(self) -> Iterable[str]:
        return (segment.text for segment in self._document.segments)

    def segments(self) -> list[Segment]:
        return self._document.segments

    def merge(self, results: Results) -> bytes:
        return self._document.merge({text: result.text for text, result in results.items()}, self._target)


def warnings_of(kinds: Iterable[str]) -> tuple[str, ...]:
    """Return each kind of warning once, in words."""
    return tuple(kind.replace("_", " ") for kind in dict.fromkeys(kinds))


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
