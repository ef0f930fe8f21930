"""One string of a catalogue, on its way through the server."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from nmtserve.contract.replies import Fault
from nmtserve.documents.catalogues import printf
from nmtserve.documents.catalogues.markers import Markers
from nmtserve.documents.catalogues.stand_ins import StandIns
from nmtserve.documents.catalogues.variant import MessageVariant
from nmtserve.documents.document import Results, Segment
from nmtserve.documents.inline import Piece, plain_text
from nmtserve.messages.branches import QUOTING_APOSTROPHE
from nmtserve.messages.icu import has_choices
from nmtserve.messages.message import ParsedMessage, message_sentences, read_message
from nmtserve.messages.phrase import Count, TranslatedText
from nmtserve.messages.placeholders import count_in
from nmtserve.messages.plurals import Samples
from nmtserve.text.protect import hidden_spans
from nmtserve.text.segments import find_segments, shield
from nmtserve.text.wrapping import without_wrapping

ICU_ARGUMENT = re.compile(r"(?<!\{)\{\w+[,}]")  # {name} or {n, number}, but not {{name}}
APOSTROPHE_BEFORE_SYNTAX = re.compile(f"{QUOTING_APOSTROPHE.pattern}(?=.)")


class Syntax(NamedTuple):
    """What a catalogue's format says about a string."""

    is_printf: bool = False  # so that % must be doubled
    may_number: bool = False  # %1$s is understood
    is_icu: bool = False  # also where it has no choices


class CatalogueMessage:
    """A reader makes it from a string's content, and writes `pieces` or `text` once it is finished."""

    def __init__(self, content: Sequence[Piece], syntax: Syntax, samples: Samples) -> None:
        self._stand_ins = StandIns()
        self.source = self._stand_ins.spell(content)
        self.warnings: list[Fault] = []
        self._syntax = syntax
        self._samples = samples
        self._has_choices = has_choices(self.source)
        may_number = syntax.may_number and not self._has_choices  # each branch would need numbers of its own
        self._numbered = printf.numbered_for_translation(self.source) if may_number else self.source
        self._parts: list[tuple[ParsedMessage, list[MessageVariant]]] = []
        self._translation = self.source

    @property
    def is_changed(self) -> bool:
        return self._translation != self.source

    @property
    def pieces(self) -> list[Piece]:
        """The translation, with the reader's own codes. A plural's new branch repeats them."""
        return self._stand_ins.read(self._translation)

    @property
    def text(self) -> str:
        """The translation of a string that has no codes."""
        return plain_text(self.pieces)

    def prepare(self, languages: tuple[str, str], markers: Markers, label: str) -> list[Segment]:
        """Return the segments to translate."""
        count = count_in(self._numbered) if self._samples else None
        counts = [Count(count, self._samples)] if count else []
        self._parts = []
        for text in self._cut_around_choices(languages[0]):
            message = read_message(text, languages, markers.marker_of(text), counts)
            variants = [MessageVariant(variant, self._stand_ins, label) for variant in message.variants]
            self._parts.append((message, variants))
        return [variant.segment for _, variants in self._parts for variant in variants if variant.segment]

    def finish(self, results: Results) -> None:
        """Take the translations of the segments."""
        texts = []
        for message, variants in self._parts:
            translated = message.written([self._translation_of(variant, results) for variant in variants])
            texts.append(translated.text)
            self.warnings += translated.faults
        translation = "".join(texts)

        is_icu = self._syntax.is_icu or self._has_choices
        if is_icu and translation != self._numbered:
            translation = "".join(map(without_quoting_apostrophes, texts))
        self._translation = printf.without_needless_numbers(translation, self._numbered, self.source)

    def _cut_around_choices(self, language: str) -> list[str]:
        """Return each sentence that has choices, and the stretches between them, as the server does for a text."""
        text = self._numbered
        if not self._has_choices:
            return [text]
        ranges = message_sentences(text, None, partial(sentences_of, language=language))
        cuts = [0, *(position for sentence in ranges for position in sentence), len(text)]
        return [text[start:end] for start, end in pairwise(cuts) if start < end]

    def _translation_of(self, variant: MessageVariant, results: Results) -> TranslatedText:
        translation = variant.translation(results[variant.segment.text] if variant.segment else None)
        if not self._syntax.is_printf:
            return translation
        return translation._replace(text=printf.with_percent_signs_doubled(translation.text, self._numbered))


def without_quoting_apostrophes(text: str) -> str:
    """Keep the apostrophe of d'{name} from hiding the argument. The branches of a choice have seen to their own."""
    if has_choices(text) or not ICU_ARGUMENT.search(text):
        return text
    return APOSTROPHE_BEFORE_SYNTAX.sub("’", text)


def sentences_of(text: str, language: str) -> Iterator[tuple[int, int]]:
    spans = hidden_spans(text)
    return find_segments(shield(without_wrapping(text, spans), spans), language)
