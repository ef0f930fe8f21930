"""What the model sees of a sentence: a marker for each protected span, whole words, and ordinary case."""

from collections.abc import Sequence
from functools import cache

import regex
from msgspec import Struct

from nmtserve.engine.codec import Codec
from nmtserve.engine.tokenizers.base import Tokens
from nmtserve.text.casing import CASED_WORD, capitalize, is_all_caps, likeliest_spelling, ordinary_case
from nmtserve.text.languages import rules_for
from nmtserve.text.protect import Span, blank_out, cover, hidden_spans, is_plain, merge_spans, watched_spans
from nmtserve.text.punctuation import ENDING
from nmtserve.text.words import WORD, Range, find_words
from nmtserve.translation.sentence import Sentence

JOINS_A_WORD = regex.compile(r"[\p{LC}\d_]")  # the letters of other scripts stand beside a marker by nature
UNUSUAL_SPACE = regex.compile(r"(?<=\S)(?! \S)\s+(?=\S)")  # a line break, a no-break space, several spaces
BEFORE_BREAK = r"(?<![\w-])(?P<head>[\p{L}-]++)(?<=\p{L}{2}-)"  # govern-
AFTER_BREAK = r"(?P<tail>\p{Ll}++)(?!\w)"  # ment
BROKEN_WORD = regex.compile(rf"{BEFORE_BREAK} *+\r?\n *+{AFTER_BREAK}")
LONGEST_OPEN_TERM = 5  # words; a model will not write a longer one by itself


class Presentation(Struct, frozen=True):
    """How a retry shows the sentence."""

    hidden: tuple[Span, ...] = ()  # behind markers, besides the protected spans
    written: tuple[Span, ...] = ()  # glossary terms that stand in the target language already
    tidied: bool = False  # with a capital and a full stop, as the sentences that it has learnt from
    quoted: bool = False  # a model that strays from a fragment still follows a quotation


@cache
def marker_pattern(marker: str) -> regex.Pattern[str]:
    """Return a pattern for the markers of a form such as "X{}", with their number as its group."""
    before, after = marker.split("{}")
    return regex.compile(rf"{regex.escape(before)}(\d{{1,4}}){regex.escape(after)}")


def marker_lookalikes(text: str, marker: str) -> list[Span]:
    """Return the text that could be taken for a marker, with the rest of its word, so that it can be hidden."""
    pattern = marker_pattern(marker)
    if not pattern.search(text):
        return []
    whole_words = [Span(*word.span()) for word in WORD.finditer(text) if pattern.search(word[0])]
    return merge_spans(len(text), whole_words, (Span(*match.span()) for match in pattern.finditer(text)))


def has_prose(text: str, spans: Sequence[Span]) -> bool:
    """Return whether there is anything for a model to do. To inflect a term is something."""
    return any(map(str.isalpha, blank_out(text, spans))) or any(span.term and span.term.is_inflected for span in spans)


def tidied(text: str) -> str:
    """Return the text with a capital and a full stop, and with its letters where they were."""
    full_stop = "" if ENDING.search(text) else "."
    capital_keeps_length = len(text[0].upper()) == 1  # unlike that of ß
    return (capitalize(text) if capital_keeps_length else text) + full_stop


def with_ordinary_start(text: str, capitals_end: int, codec: Codec) -> str:
    """Return a text that starts with words in capitals as it would usually be written, at the same length."""
    characters = list(text)
    for index, word in enumerate(CASED_WORD.finditer(text, 0, capitals_end)):
        spelling = likeliest_spelling(word[0], codec.source.likelihood, all_caps=True)
        if index == 0 or word[0] == "I":
            spelling = capitalize(spelling)
        if len(spelling) == len(word[0]):
            characters[word.start() : word.end()] = spelling
    return "".join(characters)


def words_around(text: str, units: Sequence[Range]) -> list[Range]:
    """Return the words of a text in which each of the ranges `units` is one word. An empty one only parts words."""
    words: list[Range] = []
    position = 0
    for start, end in units:
        words += find_words(WORD, text, position, start)
        if start < end:
            words.append((start, end))
        position = end
    words += find_words(WORD, text, position, len(text))
    return words


class MaskedSentence:
    """A sentence as the model reads it, with what it takes to undo that in the translation.

    A *unit* is a span that counts as one word: a marker, a glossary term that is shown, or a mended broken word.
    """

    def __init__(self, sentence: Sentence, codec: Codec, presentation: Presentation) -> None:
        self.sentence = sentence
        text = sentence.text
        spans = sentence.spans
        if presentation.hidden:
            spans = merge_spans(len(text), spans, presentation.hidden)

        prose = blank_out(codec.readable(text), spans)
        cased = prose
        if not sentence.prefix:
            has_title_case = rules_for(sentence.plan.source_language).has_title_case
            cased = ordinary_case(prose, codec.source.likelihood, has_title_case)
        if sentence.capitals_end and not is_all_caps(prose):
            cased = with_ordinary_start(cased, sentence.capitals_end, codec)
        self.recased = cased != prose
        self.all_caps = self.recased and is_all_caps(prose)
        if self.recased:  # which would change 5 MB and A320
            spans = merge_spans(len(text), spans, watched_spans(prose))

        # What the model reads for each unit. One with no text to show gets a marker.
        shown = {span: self._text_to_show(span, codec, presentation) for span in spans}
        self.spans = [span for span in spans if not shown[span]]  # in the order of their markers
        self.terms = [span for span in spans if shown[span]]  # that the model must get right by itself
        self.prose = blank_out(cased, spans)
        if "\n" in text:
            for word in BROKEN_WORD.finditer(self.prose):
                shown[Span(*word.span())] = mend_broken_word(word["head"], word["tail"], codec)
        self._units = sorted(shown)
        self.untidied, self._unit_places = self._with_units(cased, shown)
        self.text = tidied(self.untidied) if presentation.tidied else self.untidied

        has_plain_spaces = " ".join(text.split()) == text
        self.unusual_spaces = [] if has_plain_spaces else self._find_unusual_spaces()
        # For the client or its markup, or to put back what the model does not see.
        self.needs_alignment = bool(sentence.linked or shown or self.recased or self.unusual_spaces)
        self.quoted = presentation.quoted
        self.tokens = (
            self._encode_quoted(codec) if self.quoted else codec.source.encode(self.text, self.needs_alignment)
        )

    def touches_before(self, index: int) -> bool:
        """Return whether a span is joined to a word or span before it. Only the model then sees a space there."""
        start = self.spans[index].start
        follows_span = index > 0 and self.spans[index - 1].end == start
        return follows_span or (start > 0 and bool(JOINS_A_WORD.match(self.sentence.text, start - 1)))

    def touches_after(self, index: int) -> bool:
        """Return whether a span is joined to a word after it. A span there brings the space itself."""
        end = self.spans[index].end
        precedes_span = index + 1 < len(self.spans) and self.spans[index + 1].start == end
        return not precedes_span and bool(JOINS_A_WORD.match(self.sentence.text, end))

    def words(self) -> tuple[list[Range], list[Range]]:
        """Return where the words lie in the masked text, and where the same words lie in the sentence."""
        masked_words = words_around(self.untidied, self._unit_places)
        if not self._units:
            return masked_words, masked_words
        return masked_words, words_around(self.prose, [(unit.start, unit.end) for unit in self._units])

    def _text_to_show(self, span: Span, codec: Codec, presentation: Presentation) -> str:
        """Return what the model may read for a glossary term, or an empty string for a span that needs a marker."""
        if not (span.term and span.term.listed) or span in presentation.hidden:
            return ""
        original = " ".join(self.sentence.text[span.start : span.end].split())
        if span in presentation.written:
            shown = span.term.listed
        elif self.all_caps:
            shown = original.lower()
        else:
            shown = original
        if span.start == 0 and original[0].isupper():
            shown = capitalize(shown)
        shown = codec.readable(shown)

        is_short = max(original.count(" "), span.term.listed.count(" ")) < LONGEST_OPEN_TERM
        is_prose = not (hidden_spans(original) or marker_pattern(self.sentence.plan.marker).search(shown))
        return shown if is_short and is_prose and is_plain(shown) and codec.can_read(shown) else ""

    def _with_units(self, cased: str, shown: dict[Span, str]) -> tuple[str, list[Range]]:
        """Return the text with each unit's marker or words in it, and where in it the units lie."""
        text = ""
        places = []
        position = 0
        marker_index = 0
        for span in self._units:
            text += cased[position : span.start]
            position = span.end
            word = shown[span]
            space_after = ""
            if not word:
                word = self.sentence.plan.marker.format(marker_index + 1)
                if self.touches_before(marker_index):
                    text += " "
                if self.touches_after(marker_index):
                    space_after = " "
                marker_index += 1
            places.append((len(text), len(text) + len(word)))
            text += word + space_after
        return text + cased[position:], places

    def _find_unusual_spaces(self) -> list[Range]:
        """Return the whitespace that a model would flatten to one space, and that must be put back."""
        sentence = self.sentence
        if sentence.prefix_is_whole:
            return []
        text = sentence.text
        copied = cover(len(text), [span for span in self.spans if not span.term])
        spaces = [space.span() for space in UNUSUAL_SPACE.finditer(text) if not copied[space.start()]]
        if not sentence.prefix:
            return spaces
        # A prefix brings its own, so only the line breaks that it has not reached are owed.
        line_breaks = [(start, end) for start, end in spaces if "\n" in text[start:end]]
        return line_breaks[sentence.prefix.count("\n") :]

    def _encode_quoted(self, codec: Codec) -> Tokens:
        """Tokenize the text in quotation marks, with offsets into the text without them."""
        tokens = codec.source.encode(f'"{self.text}"', self.needs_alignment)
        return tokens._replace(offsets=[(start - 1, end - 1) for start, end in tokens.offsets])


def mend_broken_word(head: str, tail: str, codec: Codec) -> str:
    """Join a word that was broken over two lines. The hyphen that `head` ends in stays if it is the word's own."""
    bare_head = head.removesuffix("-")
    likelihood = codec.source.likelihood
    is_compound = "-" in bare_head or likelihood(bare_head) + likelihood(tail) > likelihood(bare_head + tail)
    return head + tail if is_compound else bare_head + tail
