"""What the model sees of a sentence: a marker for each protected span, whole words, and ordinary case."""

from collections.abc import Sequence
from functools import cache

import regex
from msgspec import Struct

from nmtserve.engine.codec import Codec
from nmtserve.text.casing import capitalize, is_all_caps, ordinary_case
from nmtserve.text.languages import language
from nmtserve.text.protect import Span, blank_out, cover, hidden_spans, is_plain, merge_spans, watched_spans
from nmtserve.text.punctuation import ENDING
from nmtserve.text.words import WORD, Range, find_words
from nmtserve.translation.sentence import Sentence

JOINS_A_WORD = regex.compile(r"[\p{LC}\d_]")  # the letters of other scripts stand beside a marker by nature
UNUSUAL_SPACE = regex.compile(r"(?<=\S)(?! \S)\s+(?=\S)")  # a line break, a no-break space, several spaces
BROKEN_WORD = regex.compile(r"(?<![\w-])([\p{L}-]++)(?<=\p{L}{2}-) *+\r?\n *+(\p{Ll}++)(?!\w)")
LONGEST_OPEN_TERM = 5  # words; a model will not write a longer one by itself


class Presentation(Struct, frozen=True):
    """How a retry shows the sentence."""

    hidden: tuple[Span, ...] = ()  # behind markers, besides the protected spans
    written: tuple[Span, ...] = ()  # glossary terms that stand in the target language already
    tidied: bool = False  # with a capital and a full stop, as the sentences that it has learnt from
    quoted: bool = False  # a model that strays from a fragment still follows a quotation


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


def has_prose(text: str, spans: Sequence[Span]) -> bool:
    """Whether there is anything for a model to do. To inflect a term is something."""
    return any(map(str.isalpha, blank_out(text, spans))) or any(span.term and span.term.is_inflected for span in spans)


def tidied(text: str) -> str:
    """With its letters where they were."""
    return (capitalize(text) if len(text[0].upper()) == 1 else text) + ("" if ENDING.search(text) else ".")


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
    def __init__(self, sentence: Sentence, codec: Codec, view: Presentation) -> None:
        self.sentence = sentence
        text = sentence.text
        spans = merge_spans(len(text), sentence.spans, view.hidden) if view.hidden else sentence.spans
        prose = blank_out(codec.readable(text), spans)
        has_title_case = language(sentence.plan.languages[0]).has_title_case
        cased = prose if sentence.prefix else ordinary_case(prose, codec.source.likelihood, has_title_case)
        self.recased = cased != prose
        self.all_caps = self.recased and is_all_caps(prose)
        if self.recased:  # which would change 5 MB and A320
            spans = merge_spans(len(text), spans, watched_spans(prose))

        # Each of these is one word to the model. Those with no text to show get a marker.
        shown = {span: self._shown(span, codec, view) for span in spans}
        self.spans = [span for span in spans if not shown[span]]
        self.terms = [span for span in spans if shown[span]]  # that the model must get right by itself
        self.prose = blank_out(cased, spans)
        if "\n" in text:
            shown |= {Span(*word.span()): mended(word, codec) for word in BROKEN_WORD.finditer(self.prose)}
        self._wholes = sorted(shown)
        self.untidied, self._places = self._written(cased, shown)
        self.text = tidied(self.untidied) if view.tidied else self.untidied

        self.unusual_spaces = [] if " ".join(text.split()) == text else self._unusual_spaces()
        # For the client or its markup, or to put back what the model does not see.
        self.needs_alignment = bool(sentence.linked or shown or self.recased or self.unusual_spaces)
        self.quoted = view.quoted
        self.tokens = codec.source.encode(f'"{self.text}"' if view.quoted else self.text, self.needs_alignment)
        if view.quoted:
            self.tokens = self.tokens._replace(offsets=[(start - 1, end - 1) for start, end in self.tokens.offsets])

    def _shown(self, span: Span, codec: Codec, view: Presentation) -> str:
        if not (span.term and span.term.listed) or span in view.hidden:
            return ""
        own = " ".join(self.sentence.text[span.start : span.end].split())
        word = span.term.listed if span in view.written else own.lower() if self.all_caps else own
        word = codec.readable(capitalize(word) if span.start == 0 and own[0].isupper() else word)
        is_short = max(own.count(" "), span.term.listed.count(" ")) < LONGEST_OPEN_TERM
        is_prose = not (hidden_spans(own) or marker_pattern(self.sentence.plan.marker).search(word))
        return word if is_short and is_prose and is_plain(word) and codec.can_read(word) else ""

    def _written(self, cased: str, shown: dict[Span, str]) -> tuple[str, list[Range]]:
        """The text, and where in it the wholes lie."""
        text, places, position, markers = "", [], 0, 0
        for span in self._wholes:
            before = after = False
            if not (word := shown[span]):
                before, after = self.touches_before(markers), self.touches_after(markers)
                word = self.sentence.plan.marker.format(markers := markers + 1)
            text += cased[position : span.start] + " " * before
            places.append((len(text), len(text) + len(word)))
            text += word + " " * after
            position = span.end
        return text + cased[position:], places

    def _unusual_spaces(self) -> list[Range]:
        text, given = self.sentence.text, self.sentence.prefix.count("\n")
        copied = cover(len(text), [span for span in self.spans if not span.term])
        spaces = [space.span() for space in UNUSUAL_SPACE.finditer(text) if not copied[space.start()]]
        if not self.sentence.prefix:
            return spaces
        # A prefix brings its own, so only the line breaks that it has not reached are owed.
        return [] if self.sentence.prefix_is_whole else [each for each in spaces if "\n" in text[slice(*each)]][given:]

    def touches_before(self, index: int) -> bool:
        """Whether a span is joined to a word or a span. Its marker then gets a space that the translation loses."""
        start = self.spans[index].start
        follows_span = index > 0 and self.spans[index - 1].end == start
        return follows_span or (start > 0 and bool(JOINS_A_WORD.match(self.sentence.text, start - 1)))

    def touches_after(self, index: int) -> bool:
        end = self.spans[index].end
        precedes_span = index + 1 < len(self.spans) and self.spans[index + 1].start == end
        return not precedes_span and bool(JOINS_A_WORD.match(self.sentence.text, end))

    def words(self) -> tuple[list[Range], list[Range]]:
        """Where its words lie in `text`, and where in the sentence."""
        words = words_around(self.untidied, self._places)
        return words, words_around(self.prose, [span[:2] for span in self._wholes]) if self._wholes else words


def mended(word: regex.Match[str], codec: Codec) -> str:
    """A word that was broken over two lines. The hyphen may be its own."""
    whole, hyphenated = word[1][:-1] + word[2], word[1] + word[2]
    apart = codec.source.likelihood(word[1][:-1]) + codec.source.likelihood(word[2])
    return hyphenated if apart > codec.source.likelihood(whole) or "-" in word[1][:-1] else whole
