"""Reads a hypothesis as words that know their sources, and clears up what the model has done to its markers."""

import string
from bisect import bisect_right

from msgspec.structs import replace

from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.text.languages import rules_for
from nmtserve.text.words import WORD, Word, concatenate
from nmtserve.translation.judge.hypothesis import RawHypothesis, WordAlignment
from nmtserve.translation.prepare.masking import JOINS_A_WORD

SPAN = "a span"  # the text of a word that stands for the span at its anchor; no real word has a space in it
SHORTEST_NAME = 3  # letters


def read_words(hypothesis: RawHypothesis) -> tuple[list[Word], int]:
    """Return the words, with sources that count from the block's start, and how many are the client's prefix."""
    masked = hypothesis.masked
    alignment = hypothesis.align_words()
    if shift := masked.sentence.start:
        source_words = [(start + shift, end + shift) for start, end in alignment.source_words]
        alignment = WordAlignment(alignment.target_words, source_words, alignment.links)

    needs_repair = masked.spans or masked.recased or masked.sentence.prefix or UNKNOWN in hypothesis.text
    if alignment.target_words and not needs_repair:
        return plain_words(hypothesis.text, alignment), 0
    prefix_words = bisect_right(alignment.target_words, (hypothesis.prefix_length, 0))
    return WordReader(hypothesis, alignment).read(), prefix_words


def plain_words(text: str, alignment: WordAlignment) -> list[Word]:
    """Return the words as the model wrote them, which will do for most sentences."""
    target_words, source_words, links = alignment
    words = []
    position, _ = target_words[0]
    for (start, end), linked, likeliest in zip(target_words, links.sources, links.likeliest, strict=True):
        sources = tuple([source_words[source] for source in linked])
        anchor, _ = source_words[likeliest]
        words.append(Word(text[position:start], text[start:end], sources, anchor))
        position = end
    return words


class WordReader:
    """Goes through a hypothesis once. Each of its words becomes a SPAN, is left out, or stays."""

    def __init__(self, hypothesis: RawHypothesis, alignment: WordAlignment) -> None:
        self._hypothesis = hypothesis
        self._alignment = alignment
        self._masked = hypothesis.masked
        self._sentence = hypothesis.masked.sentence
        self._words: list[Word] = []

        self._span_starts = [self._sentence.start + span.start for span in self._masked.spans]
        self._unplaced = set(range(len(self._masked.spans)))
        dropped = self._unplaced.difference(hypothesis.markers.values())
        self._dropped_starts = {self._span_starts[index] for index in dropped}

    def read(self) -> list[Word]:
        text = self._hypothesis.text
        markers = self._hypothesis.markers
        prefix_length = self._hypothesis.prefix_length
        target_words, source_words, links = self._alignment

        position = 0
        joins_span = False  # the span before this word had no space after it in the source
        for place, linked, likeliest in zip(target_words, links.sources, links.likeliest, strict=True):
            start, end = place
            word = text[start:end]
            anchor, _ = source_words[likeliest]
            gap = "" if joins_span else text[position:start]
            is_after_prefix = start >= prefix_length
            gap_is_in_prefix = start - len(gap) < prefix_length
            span_index = markers.get(place)
            position = end
            joins_span = False

            if span_index in self._unplaced:
                self._add_span(span_index, gap, gap_is_in_prefix)
                joins_span = self._masked.touches_after(span_index)
            elif span_index is not None or (is_after_prefix and self._is_debris(word, anchor)):
                self._leave_out(gap, end, gap_is_in_prefix)  # that includes an invented or a doubled marker
            else:
                if is_after_prefix and not gap:
                    gap = self._drop_hyphen_after_span(word)
                self._add_word(gap, word, linked, anchor)

        return self._trimmed(rest_of_prefix=text[position:prefix_length])

    def _add_span(self, index: int, gap: str, gap_is_in_prefix: bool) -> None:
        """Add the word that stands for a span, joined to the word before it only if it was so in the source."""
        self._unplaced.remove(index)
        words = self._words
        if not gap and len(words) > 1:
            before_span = self._masked.spans[index].start - 1
            if self._is_stray_hyphen(words[-1], neighbour=words[-2].text, source_position=before_span):
                words.pop()
                gap = " "
        if self._masked.touches_before(index) and not gap_is_in_prefix:
            gap = ""
        words.append(Word(gap, SPAN, (), self._span_starts[index]))

    def _leave_out(self, gap: str, end: int, gap_is_in_prefix: bool) -> None:
        """Add nothing for a word but its gap, and that only if the client wrote it or the next word has none."""
        next_word_touches = self._hypothesis.text[end : end + 1].isalnum()
        self._words.append(Word(gap if next_word_touches or gap_is_in_prefix else "", ""))

    def _add_word(self, gap: str, word: str, linked: list[int], anchor: int) -> None:
        """Add an ordinary word, in the source's case. Only a span's own words are linked to a span."""
        source_words = self._alignment.source_words
        sources = [source_words[source] for source in linked if source_words[source][0] not in self._span_starts]
        if self._masked.recased:
            word = self._in_source_case(word, anchor)
        self._words.append(Word(gap, word, tuple(sources), anchor))

    def _drop_hyphen_after_span(self, next_word: str) -> str:
        """Take back a stray hyphen between a span and the word that now follows it, and return that word's gap."""
        words = self._words
        if len(words) < 2 or words[-2].text != SPAN:
            return ""
        span = self._masked.spans[self._span_starts.index(words[-2].anchor)]
        if not self._is_stray_hyphen(words[-1], neighbour=next_word, source_position=span.end):
            return ""
        words.pop()
        return "" if JOINS_A_WORD.match(self._sentence.text, span.end) else " "

    def _is_stray_hyphen(self, mark: Word, neighbour: str, source_position: int) -> bool:
        """Return whether the model has hyphenated a marker and its neighbour, as it would a name: X1-Bilder."""
        if mark.text != "-" or mark.gap or not neighbour[:1].isalnum():
            return False
        is_in_source = source_position >= 0 and self._sentence.text.startswith("-", source_position)
        is_ending = neighbour.islower() and rules_for(self._sentence.plan.target_language).hyphenates_endings
        return not (is_in_source or is_ending)

    def _is_debris(self, word: str, anchor: int) -> bool:
        """Return whether a word is a letter that could not be filled in, or what is left of a mangled marker."""
        if word[0] == UNKNOWN:
            return True
        if anchor not in self._dropped_starts:
            return False
        marker_characters = set(self._sentence.plan.marker.upper() + string.digits)
        return set(word.upper()) <= marker_characters and word not in self._masked.prose

    def _in_source_case(self, word: str, anchor: int) -> str:
        if self._masked.all_caps:
            return word.upper()
        # A word that the model copied is a name after all.
        original = WORD.match(self._sentence.text, anchor - self._sentence.start)
        if original and original[0].lower() == word.lower() and len(word) >= SHORTEST_NAME:
            return original[0]
        return word

    def _trimmed(self, rest_of_prefix: str) -> list[Word]:
        """Return the words without whitespace around them, which comes from the source, unless a prefix has its own."""
        words = concatenate([self._words, [Word(rest_of_prefix, "")]])
        if self._sentence.prefix or not words:
            return words
        words[0] = replace(words[0], gap="")
        return [word for word in words if word.text]
