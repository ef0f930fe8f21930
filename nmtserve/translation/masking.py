"""What the model sees of a sentence: a marker for each protected span, and ordinary case."""

from collections.abc import Sequence
from functools import cache

import regex

from nmtserve.engine.codec import Codec
from nmtserve.text.casing import is_all_caps, ordinary_case
from nmtserve.text.protect import Span, merge_spans, watched_spans
from nmtserve.text.words import LETTER, WORD, Range, find_words
from nmtserve.translation.sentence import Sentence

JOINS_A_WORD = regex.compile(LETTER, regex.V1)
UNUSUAL_SPACE = regex.compile(r"(?<=\S)(?! \S)\s+(?=\S)")  # a line break, a no-break space, several spaces


@cache
def marker_pattern(marker: str) -> regex.Pattern[str]:
    before, after = marker.split("{}")
    return regex.compile(rf"{regex.escape(before)}(\d{{1,4}}){regex.escape(after)}")


def marker_lookalikes(text: str, marker: str) -> list[Span]:
    """Text that could be taken for a marker is hidden behind one, with the rest of its word."""
    pattern = marker_pattern(marker)
    if not pattern.search(text):
        return []
    whole_words = [Span(*word.span()) for word in WORD.finditer(text) if pattern.search(word[0])]
    return merge_spans(len(text), whole_words, (Span(*match.span()) for match in pattern.finditer(text)))


def blank_out(text: str, spans: Sequence[Span]) -> str:
    if not spans:
        return text
    parts, position = [], 0
    for start, end, _ in spans:
        parts += [text[position:start], " " * (end - start)]
        position = end
    return "".join([*parts, text[position:]])


def has_prose(text: str, spans: Sequence[Span]) -> bool:
    return any(map(str.isalpha, blank_out(text, spans)))


def words_around(text: str, whole: Sequence[Range]) -> list[Range]:
    """The words of a text in which each of the ranges `whole` is one word."""
    words: list[Range] = []
    position = 0
    for start, end in whole:
        words += find_words(WORD, text, position, start)
        if start < end:
            words.append((start, end))
        position = end
    return [*words, *find_words(WORD, text, position, len(text))]


class Masked:
    def __init__(self, sentence: Sentence, codec: Codec, also_hide: Sequence[Span] = ()) -> None:
        self.sentence = sentence
        text = sentence.text
        spans = merge_spans(len(text), sentence.spans, also_hide) if also_hide else sentence.spans
        prose = blank_out(text, spans)
        cased = prose if sentence.prefix else ordinary_case(prose, codec.source.likelihood)
        self.recased = cased != prose
        self.all_caps = self.recased and is_all_caps(prose)
        if self.recased:  # which would change 5 MB and A320
            spans = merge_spans(len(text), spans, watched_spans(prose))
        self.spans = spans
        self.prose = blank_out(cased, spans)

        self.text = ""
        self.markers: list[Range] = []  # in `self.text`, one per span
        position = 0
        for number, (start, end, _) in enumerate(spans, 1):
            self.text += cased[position:start]
            self.text += " " if self.touches_before(number - 1) else ""
            marker = sentence.plan.marker.format(number)
            self.markers.append((len(self.text), len(self.text) + len(marker)))
            self.text += marker + (" " if self.touches_after(number - 1) else "")
            position = end
        self.text += cased[position:]
        is_usual = sentence.prefix or " ".join(self.text.split()) == self.text
        self.unusual_spaces = [] if is_usual else [space.span() for space in UNUSUAL_SPACE.finditer(self.text)]
        # For the client or its markup, or to put back what the model does not see.
        self.needs_alignment = bool(sentence.linked or spans or self.recased or self.unusual_spaces)
        self.tokens = codec.source.encode(self.text, self.needs_alignment)

    def touches_before(self, index: int) -> bool:
        """Whether a span is joined to a word or a span. Its marker then gets a space that the translation loses."""
        start = self.spans[index].start
        follows_span = index > 0 and self.spans[index - 1].end == start
        return follows_span or (start > 0 and bool(JOINS_A_WORD.match(self.sentence.text, start - 1)))

    def touches_after(self, index: int) -> bool:
        return bool(JOINS_A_WORD.match(self.prose, self.spans[index].end))

    def words(self) -> tuple[list[Range], list[Range]]:
        """Where its words lie in `text`, and where in the sentence."""
        words = words_around(self.text, self.markers)
        return words, words_around(self.prose, [span[:2] for span in self.spans]) if self.spans else words
