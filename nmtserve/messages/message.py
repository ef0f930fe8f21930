"""The one way of a message through a model, whether it comes as a text, inside markup or from a catalogue."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from nmtserve.contract.replies import Fault
from nmtserve.messages.access_keys import find_key
from nmtserve.messages.branches import Branch, branches_of
from nmtserve.messages.icu import CHOICE_START, Malformed, arguments_in, has_choices
from nmtserve.messages.phrase import Count, Phrase, TranslatedText, read_phrase

SentenceFinder = Callable[[str], Iterable[tuple[int, int]]]


class MessagePart(Struct):
    """A stretch of a message that is translated, and the ICU branch that it is the text of, if any."""

    phrase: Phrase
    branch: Branch | None = None


class TranslatedMessage(NamedTuple):
    text: str
    faults: list[Fault]
    chosen_variants: list[int]  # the indexes of those whose translations are in it


class ParsedMessage(Struct):
    """A message as texts for a model, which have no choices and no access key, and the syntax between them."""

    parts: list[str | MessagePart]
    is_malformed: bool = False

    @property
    def variants(self) -> list[str]:
        """The texts to translate."""
        return [variant for part in self.parts if isinstance(part, MessagePart) for variant in part.phrase.variants]

    def written(self, translations: Sequence[TranslatedText]) -> TranslatedMessage:
        """Put the message together from a translation of each variant."""
        texts = []
        faults: list[Fault] = ["untranslated"] if self.is_malformed else []
        chosen_variants = []
        first = 0
        for part in self.parts:
            if isinstance(part, str):
                texts.append(part)
                continue
            end = first + len(part.phrase.variants)
            index, translation = part.phrase.written(translations[first:end])
            texts.append(part.branch.written(translation.text) if part.branch else translation.text)
            faults += translation.faults
            chosen_variants.append(first + index)
            first = end
        return TranslatedMessage("".join(texts), faults, chosen_variants)


def read_message(
    text: str, languages: tuple[str, str], marker: str | None, counts: Sequence[Count] = ()
) -> ParsedMessage:
    """Read a message. `marker` is that of its access keys, and a form of a catalogue's plural has `counts`."""
    _, target_language = languages
    if not has_choices(text):
        return ParsedMessage([MessagePart(read_phrase(text, counts, marker, target_language))])
    try:
        expanded = branches_of(text, languages)
    except Malformed:
        return ParsedMessage([text], is_malformed=True)

    parts: list[str | MessagePart] = []
    for part in expanded:
        if isinstance(part, str):
            parts.append(part)
        else:
            parts.append(MessagePart(read_phrase(part.text, part.counts, marker, target_language), branch=part))
    return ParsedMessage(parts)


def has_message_syntax(text: str, marker: str | None) -> bool:
    return has_choices(text) or find_key(text, marker) is not None


def message_sentences(text: str, marker: str | None, find_sentences: SentenceFinder) -> Iterator[tuple[int, int]]:
    """Yield the ranges of the sentences that have choices or an access key. The others are ordinary text."""
    if not has_message_syntax(text, marker):
        return
    for start, end in find_sentences(with_syntax_as_letters(text, marker)):
        if CHOICE_START.search(text, start, end) or find_key(text[start:end], marker):
            yield start, end


def with_syntax_as_letters(text: str, marker: str | None) -> str:
    """Return a text of the same length in which no sentence ends inside a choice, and a marker is part of its word."""
    pieces = []
    position = 0
    for start, end, _ in arguments_in(text):
        pieces += [text[position:start], "X" * (end - start)]
        position = end
    pieces.append(text[position:])
    shielded = "".join(pieces)
    return re.sub(rf"{marker}(?=\w)", "X", shielded) if marker else shielded
