"""Turns a draft into words of the final text: spans for markers, and the source's case."""

from bisect import bisect_right

import regex

from nmtserve.engine.alignment import link_words
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.text.casing import capitalize
from nmtserve.text.protect import Span
from nmtserve.text.words import SPACED_WORD, WORD, Word, concatenate, copy_words
from nmtserve.translation.draft import Draft
from nmtserve.translation.masking import Masked, words_around
from nmtserve.translation.sentence import Sentence

UNUSUAL_SPACE = regex.compile(r"(?<=\S)(?! \S)\s+(?=\S)")  # a line break, a no-break space, several spaces


def copy_sentence(sentence: Sentence) -> list[Word]:
    """A sentence that no model needs to see, with its glossary terms applied."""
    parts, position = [], 0
    for span in [*sentence.spans, Span(len(sentence.text), len(sentence.text))]:
        parts += [span_words(sentence, Span(position, span.start)), span_words(sentence, span)]
        position = span.end
    return concatenate(parts)


def span_words(sentence: Sentence, span: Span) -> list[Word]:
    base = sentence.start + span.start
    text = sentence.text[span.start : span.end]
    if span.term is None:
        return [
            Word(gap, word, tuple((base + start, base + end) for start, end in sources), base + anchor)
            for gap, word, sources, anchor in copy_words(text, 0, len(text))
        ]
    sources = tuple((base + word.start(), base + word.end()) for word in SPACED_WORD.finditer(text))
    return [Word(word.gap, word.text, sources, base) for word in copy_words(span.term, 0, len(span.term))]


def restore(draft: Draft) -> list[Word]:
    masked, text = draft.masked, draft.text
    sentence = masked.sentence
    spaces = [] if sentence.prefix else list(UNUSUAL_SPACE.finditer(masked.text))
    if not (sentence.linked or masked.spans or masked.recased or spaces or UNKNOWN in text):
        return [Word("", text if sentence.prefix else text.strip(), (), sentence.start)]

    ranges = list(words_around(text, [(draft.prefix_length,) * 2, *draft.markers]))
    links = link_words(draft.attention, masked.tokens.offsets, masked.words, draft.offsets, ranges)
    origins = [(sentence.start + start, sentence.start + end) for start, end in masked.origins]
    lost = set(range(len(masked.spans))) - set(draft.markers.values())
    lost_starts = {sentence.start + masked.spans[index].start for index in lost}
    span_starts = {sentence.start + span.start for span in masked.spans}

    words: list[Word] = []
    placed: set[int] = set()
    position, glued = 0, False
    for (start, end), sources, likeliest in zip(ranges, links.sources, links.likeliest, strict=True):
        ours = start >= draft.prefix_length
        gap = "" if glued or (ours and not words and not sentence.prefix) else text[position:start]
        word, anchor, position, glued = text[start:end], origins[likeliest][0], end, False
        if (index := draft.markers.get((start, end))) is not None:
            if 0 <= index < len(masked.spans) and index not in placed:  # else the model has invented or doubled it
                placed.add(index)
                glue = ours and masked.touches_before(index) and start - len(gap) >= draft.prefix_length
                words += with_gap("" if glue else gap, span_words(sentence, masked.spans[index]))
                glued = masked.touches_after(index)
        elif ours and (word[0] == UNKNOWN or (anchor in lost_starts and is_marker_remnant(word, masked))):
            words.append(Word(gap if text[end : end + 1].isalnum() else "", ""))
        else:
            linked = tuple([origins[source] for source in sources if origins[source][0] not in span_starts])
            words.append(Word(gap, fit_case(word, anchor, masked) if masked.recased else word, linked, anchor))
    if position < draft.prefix_length:
        words.append(Word(text[position : draft.prefix_length], ""))

    words = concatenate([words])
    fixed = bisect_right(ranges, (draft.prefix_length, 0))
    for index in sorted(lost):
        words = put_back(words, fixed, sentence, masked.spans[index])
    for space in spaces:
        following = bisect_right(masked.words, (space.end(), 0))
        keep_space(words, space[0], origins[following][0])
    return with_capital(words, masked)


def with_gap(gap: str, words: list[Word]) -> list[Word]:
    return concatenate([[Word(gap, "")], words])


def is_marker_remnant(word: str, masked: Masked) -> bool:
    return set(word.upper()) <= set(masked.sentence.config.marker.upper() + "0123456789") and word not in masked.prose


def fit_case(word: str, anchor: int, masked: Masked) -> str:
    if masked.all_caps:
        return word.upper()
    # A word that the model copied is a name after all.
    original = WORD.match(masked.sentence.text, anchor - masked.sentence.start)
    return original[0] if original and original[0].lower() == word.lower() and len(word) > 3 else word


def put_back(words: list[Word], fixed: int, sentence: Sentence, span: Span) -> list[Word]:
    """Insert a span whose marker the model dropped, after as many words as came from before it."""
    slot = max(fixed, sum(word.anchor < sentence.start + span.start for word in words))
    while 0 < slot < len(words) and not words[slot].gap and words[slot].text.isalnum():
        slot += 1
    if slot == len(words) > fixed and span.end < len(sentence.text) and words[-1].text in ".!?":
        slot -= 1
    restored = span_words(sentence, span)
    if slot == 0:
        return restored + with_gap(" " if words else "", words)
    return concatenate([words[:slot], with_gap(" ", restored), words[slot:]])


def keep_space(words: list[Word], space: str, place: int) -> None:
    """A model writes plain spaces only, so the nearest one gives way to the source's."""
    slot = sum(word.anchor < place for word in words)
    if plain := [index for index, word in enumerate(words) if word.gap == " "]:
        nearest = min(plain, key=lambda index: abs(index - slot - 0.1))
        words[nearest] = words[nearest]._replace(gap=space)
    elif "\n" in space:
        words.append(Word(space, ""))


def with_capital(words: list[Word], masked: Masked) -> list[Word]:
    """A glossary term that has moved to the front needs the sentence's capital."""
    sentence = masked.sentence
    if words and sentence.text[0].isupper() and words[0].text.islower() and not sentence.prefix:
        terms = {sentence.start + span.start for span in masked.spans if span.term and span.start}
        if words[0].anchor in terms:
            words[0] = words[0]._replace(text=capitalize(words[0].text))
    return words
