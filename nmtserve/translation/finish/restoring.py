"""Turns a draft into words of the final text: spans for markers, and the source's case."""

from bisect import bisect_right
from itertools import pairwise

from msgspec.structs import replace

from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.text.casing import capitalize
from nmtserve.text.languages import language
from nmtserve.text.protect import Span
from nmtserve.text.words import UNSPACED_CHARACTER, WORD, Word, concatenate, copy_words
from nmtserve.translation.judge.draft import Draft
from nmtserve.translation.prepare.masking import JOINS_A_WORD, Masked
from nmtserve.translation.sentence import Sentence

MOST_LINKS_IN_A_TERM = 16
SPAN = "a span"  # no word has a space in it


def copy_sentence(sentence: Sentence) -> list[Word]:
    """A sentence that no model needs to see, with its glossary terms applied."""
    parts, position = [], 0
    for span in [*sentence.spans, Span(len(sentence.text), len(sentence.text))]:
        parts += [span_words(sentence, Span(position, span.start)), span_words(sentence, span)]
        position = span.end
    return concatenate(parts)


def span_words(sentence: Sentence, span: Span) -> list[Word]:
    base = sentence.start + span.start
    text = sentence.as_sent[span.start : span.end]
    words = copy_words(text, 0, len(text), shift=base)
    if span.term is None:
        return words
    sources = tuple([word.sources[0] for word in words if word.text])
    term = copy_words(span.term.text, 0, len(span.term.text))
    if len(sources) * len(term) <= MOST_LINKS_IN_A_TERM:
        return [Word(word.gap, word.text, sources, base) for word in term]
    # Long terms are linked along their diagonal.
    cuts = [index * len(sources) // len(term) for index in range(len(term) + 1)]
    return [
        Word(word.gap, word.text, sources[a : max(b, a + 1)], base)
        for word, (a, b) in zip(term, pairwise(cuts), strict=True)
    ]


def restore(draft: Draft) -> list[Word]:
    masked, sentence = draft.masked, draft.masked.sentence
    if not (masked.needs_alignment or UNKNOWN in draft.text):
        return [Word("", draft.text if sentence.prefix else draft.text.strip(), (), sentence.start)]

    # Until the end each span is one word, so that nothing can land inside it.
    spans = {sentence.start + span.start: span for span in masked.spans}
    words, fixed = read_words(draft)
    for start in sorted(spans.keys() - {word.anchor for word in words if word.text == SPAN}):
        words = put_back(words, fixed, start, is_last=spans[start].end == len(sentence.text))
    for start, end in masked.unusual_spaces:
        keep_space(words, fixed, sentence.as_sent[start:end], sentence.start + end, sentence.text[start:end])
    if spans:
        words = concatenate(
            with_gap(word.gap, span_words(sentence, spans[word.anchor])) if word.text == SPAN else [word]
            for word in words
        )
    return with_capital(words, masked)


def read_words(draft: Draft) -> tuple[list[Word], int]:
    """The draft's words with their sources, and how many of them are the client's prefix."""
    masked, sentence, text = draft.masked, draft.masked.sentence, draft.text
    ranges, origins, links = draft.linked_words()
    base = sentence.start
    origins = [(base + start, base + end) for start, end in origins] if base else origins
    if ranges and not (masked.spans or masked.recased or sentence.prefix or UNKNOWN in text):  # nothing to put back
        gaps = [ranges[0][0], *[end for _, end in ranges[:-1]]]
        return [
            Word(text[gap:start], text[start:end], tuple([origins[n] for n in sources]), origins[likeliest][0])
            for gap, (start, end), sources, likeliest in zip(gaps, ranges, *links, strict=True)
        ], 0
    span_starts = [sentence.start + span.start for span in masked.spans]
    unplaced = set(range(len(masked.spans)))
    dropped = {span_starts[index] for index in unplaced - set(draft.markers.values())}

    words: list[Word] = []
    position, glued = 0, False
    for (start, end), sources, likeliest in zip(ranges, links.sources, links.likeliest, strict=True):
        ours = start >= draft.prefix_length
        gap = "" if glued else text[position:start]
        word, anchor, position, glued = text[start:end], origins[likeliest][0], end, False
        if (index := draft.markers.get((start, end))) in unplaced:
            unplaced.remove(index)
            glue = masked.touches_before(index) and start - len(gap) >= draft.prefix_length
            if (
                not gap
                and len(words) > 1
                and is_residue(words[-1], words[-2].text, masked.spans[index].start - 1, masked)
            ):
                gap = words.pop().gap or " "
            words.append(Word("" if glue else gap, SPAN, (), span_starts[index]))
            glued = masked.touches_after(index)
        # Left out: a marker that is invented, doubled or mangled, and a letter that could not be filled in.
        elif index is not None or (ours and (word[0] == UNKNOWN or (anchor in dropped and is_remnant(word, masked)))):
            words.append(
                Word(gap if text[end : end + 1].isalnum() or start - len(gap) < draft.prefix_length else "", "")
            )
        else:
            if ours and not gap and len(words) > 1 and words[-2].text == SPAN:
                span = masked.spans[span_starts.index(words[-2].anchor)]
                if is_residue(words[-1], word, span.end, masked):
                    words.pop()
                    gap = "" if JOINS_A_WORD.match(sentence.text, span.end) else " "
            linked = tuple([origins[source] for source in sources if origins[source][0] not in span_starts])
            words.append(Word(gap, fit_case(word, anchor, masked) if masked.recased else word, linked, anchor))
    words = concatenate([words, [Word(text[position : draft.prefix_length], "")]])
    if not sentence.prefix and words:  # the whitespace around a sentence comes from the source
        words = [word for word in (replace(words[0], gap=""), *words[1:]) if word.text]
    return words, bisect_right(ranges, (draft.prefix_length, 0))


def with_gap(gap: str, words: list[Word]) -> list[Word]:
    return concatenate([[Word(gap, "")], words])


def is_residue(mark: Word, neighbour: str, place: int, masked: Masked) -> bool:
    """A hyphen with which the model has made one word of a marker and its neighbour, as it would with a name."""
    is_ending = neighbour.islower() and language(masked.sentence.plan.languages[1]).hyphenates_endings
    is_own = masked.sentence.text[max(place, 0) : place + 1] == "-"
    return mark.text == "-" and not mark.gap and neighbour[:1].isalnum() and not (is_own or is_ending)


def is_remnant(word: str, masked: Masked) -> bool:
    return set(word.upper()) <= set(masked.sentence.plan.marker.upper() + "0123456789") and word not in masked.prose


def fit_case(word: str, anchor: int, masked: Masked) -> str:
    if masked.all_caps:
        return word.upper()
    # A word that the model copied is a name after all.
    original = WORD.match(masked.sentence.text, anchor - masked.sentence.start)
    return original[0] if original and original[0].lower() == word.lower() and len(word) > 2 else word


def put_back(words: list[Word], fixed: int, start: int, is_last: bool) -> list[Word]:
    """Insert a span whose marker the model dropped, after as many words as came from before it."""
    slot = max(fixed, sum(word.anchor < start for word in words))
    while 0 < slot < len(words) and not words[slot].gap and words[slot].text.isalnum():
        slot += 1
    if slot == len(words) > fixed and not is_last and words[-1].text in (".", "!", "?"):
        slot -= 1
    before, after = words[:slot], words[slot:]
    if slot == fixed and after and (after[0].gap or not before):  # the gap at the start may be the prefix's
        gap, after = after[0].gap, [replace(after[0], gap=" " if after[0].text else ""), *after[1:]]
    else:
        gap = " " if before else ""
    return concatenate([before, [Word(gap, SPAN, (), start)], after])


def keep_space(words: list[Word], fixed: int, space: str, place: int, unescaped: str) -> None:
    """A model writes plain spaces only, so the nearest one gives way to the source's. A line break cannot be lost."""
    slot, is_break = sum(word.anchor < place for word in words), any(end in unescaped for end in "\n\r\u2028")
    plain = [
        index
        for index, word in enumerate(words[fixed:], fixed)
        if word.gap == " " or (is_break and index and not word.gap and UNSPACED_CHARACTER.match(word.text))
    ]
    if plain:
        nearest = min(
            plain, key=lambda index: abs(index - slot - 0.1) + 2 * (is_break and words[index].text in "!?:;»")
        )
        words[nearest] = replace(words[nearest], gap=space)
    elif is_break or space != unescaped:
        words.append(Word(space, ""))


def with_capital(words: list[Word], masked: Masked) -> list[Word]:
    """A glossary term that has moved to the front needs the sentence's capital."""
    sentence = masked.sentence
    if words and sentence.text[0].isupper() and words[0].text.islower() and not sentence.prefix:
        terms = {sentence.start + span.start for span in masked.spans if span.term and span.start}
        if words[0].anchor in terms:
            words[0] = replace(words[0], text=capitalize(words[0].text))
    return words
