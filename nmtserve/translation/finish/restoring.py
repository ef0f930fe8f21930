"""Turns a hypothesis into words of the final text: spans for markers, and the source's whitespace."""

from itertools import pairwise

from msgspec.structs import replace

from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.text.casing import capitalize
from nmtserve.text.protect import Span
from nmtserve.text.words import UNSPACED_CHARACTER, Range, Word, concatenate, copy_words
from nmtserve.translation.finish.markers import SPAN, read_words
from nmtserve.translation.judge.hypothesis import RawHypothesis
from nmtserve.translation.prepare.masking import MaskedSentence
from nmtserve.translation.sentence import Sentence

MOST_LINKS_IN_A_TERM = 16
LINE_BREAKS = "\n\r\u2028"
SPACED_MARKS = "!?:;»"  # French puts a space before these, but a line should not start with one
SPACED_MARK_PENALTY = 2  # in words of distance
LATER_WINS_A_TIE = 0.1


def restore(hypothesis: RawHypothesis) -> list[Word]:
    """Return a hypothesis's words, with each protected span exactly once, whatever the model did with its marker."""
    masked = hypothesis.masked
    sentence = masked.sentence
    if not (masked.needs_alignment or UNKNOWN in hypothesis.text):
        text = hypothesis.text if sentence.prefix else hypothesis.text.strip()
        return [Word("", text, (), sentence.start)]

    # Until the end each span is one word, so that nothing can land inside it.
    words, prefix_words = read_words(hypothesis)
    spans = {sentence.start + span.start: span for span in masked.spans}  # by their anchor
    placed = {word.anchor for word in words if word.text == SPAN}
    for anchor in sorted(spans.keys() - placed):
        ends_sentence = spans[anchor].end == len(sentence.text)
        words = insert_dropped_span(words, prefix_words, anchor, ends_sentence=ends_sentence)
    for space in masked.unusual_spaces:
        restore_space(words, prefix_words, sentence, space)

    if spans:
        words = expand_spans(words, spans, sentence)
        capitalize_leading_term(words, masked)
    return words


def insert_dropped_span(words: list[Word], prefix_words: int, anchor: int, *, ends_sentence: bool) -> list[Word]:
    """Insert a span whose marker the model dropped, after as many words as came from before it."""
    slot = max(prefix_words, count_words_before(words, anchor))
    while 0 < slot < len(words) and not words[slot].gap and words[slot].text.isalnum():
        slot += 1  # not between words that are written as one
    is_at_end = slot == len(words) and slot > prefix_words
    if is_at_end and not ends_sentence and words[-1].text in (".", "!", "?"):
        slot -= 1

    before = words[:slot]
    after = words[slot:]
    gap = " " if before else ""
    if slot == prefix_words and after and (after[0].gap or not before):
        # The gap at the start may be the prefix's, so it stays there.
        gap = after[0].gap
        after[0] = replace(after[0], gap=" " if after[0].text else "")
    return concatenate([before, [Word(gap, SPAN, (), anchor)], after])


def restore_space(words: list[Word], prefix_words: int, sentence: Sentence, place: Range) -> None:
    """Put the source's whitespace in place of the nearest plain space, which is all that a model writes.

    A line break or an escape cannot be lost, so without such a space it goes to the end.
    """
    start, end = place
    space = sentence.as_sent[start:end]
    unescaped = sentence.text[start:end]
    is_break = any(line_break in unescaped for line_break in LINE_BREAKS)
    ideal_slot = count_words_before(words, sentence.start + end)

    def can_take_it(slot: int) -> bool:
        word = words[slot]
        if word.gap:
            return word.gap == " "
        return is_break and slot > 0 and bool(UNSPACED_CHARACTER.match(word.text))

    def distance(slot: int) -> float:
        penalty = SPACED_MARK_PENALTY if is_break and words[slot].text in SPACED_MARKS else 0
        return abs(slot - ideal_slot - LATER_WINS_A_TIE) + penalty

    slots = filter(can_take_it, range(prefix_words, len(words)))
    nearest = min(slots, key=distance, default=None)
    if nearest is not None:
        words[nearest] = replace(words[nearest], gap=space)
    elif is_break or space != unescaped:
        words.append(Word(space, ""))


def count_words_before(words: list[Word], source_position: int) -> int:
    """Return how many words translate something that stands before a position in the source."""
    return sum(word.anchor < source_position for word in words)


def expand_spans(words: list[Word], spans: dict[int, Span], sentence: Sentence) -> list[Word]:
    """Return the words with each SPAN replaced by the words of the span at its anchor."""
    expanded = []
    for word in words:
        if word.text == SPAN:
            expanded.append(Word(word.gap, ""))
            expanded += span_words(sentence, spans[word.anchor])
        else:
            expanded.append(word)
    return concatenate([expanded])


def capitalize_leading_term(words: list[Word], masked: MaskedSentence) -> None:
    """Give the sentence's capital to a glossary term that has moved to the front."""
    sentence = masked.sentence
    if words and sentence.text[0].isupper() and words[0].text.islower() and not sentence.prefix:
        inner_term_anchors = {sentence.start + span.start for span in masked.spans if span.term and span.start}
        if words[0].anchor in inner_term_anchors:
            words[0] = replace(words[0], text=capitalize(words[0].text))


def copy_sentence(sentence: Sentence) -> list[Word]:
    """Return the words of a sentence that stays as it is, but for its glossary terms."""
    parts = []
    position = 0
    for span in sentence.spans:
        parts.append(span_words(sentence, Span(position, span.start)))
        parts.append(span_words(sentence, span))
        position = span.end
    parts.append(span_words(sentence, Span(position, len(sentence.text))))
    return concatenate(parts)


def span_words(sentence: Sentence, span: Span) -> list[Word]:
    """Return the words that stand for a span in the translation: its term's, or else its own."""
    anchor = sentence.start + span.start
    text = sentence.as_sent[span.start : span.end]
    source_words = copy_words(text, 0, len(text), shift=anchor)
    if span.term is None:
        return source_words

    sources = tuple([word.sources[0] for word in source_words if word.text])
    term_words = copy_words(span.term.text, 0, len(span.term.text))
    if len(sources) * len(term_words) <= MOST_LINKS_IN_A_TERM:
        return [Word(word.gap, word.text, sources, anchor) for word in term_words]

    # Long terms are linked along their diagonal, each word to at least one.
    cuts = [index * len(sources) // len(term_words) for index in range(len(term_words) + 1)]
    return [
        Word(word.gap, word.text, sources[first : max(stop, first + 1)], anchor)
        for word, (first, stop) in zip(term_words, pairwise(cuts), strict=True)
    ]
