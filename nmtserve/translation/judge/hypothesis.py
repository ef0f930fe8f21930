"""One output of the model for a masked sentence, before it is checked and restored."""

from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from nmtserve.engine.alignment import Links, link_words, sentence_attention
from nmtserve.engine.jobs import Decoded
from nmtserve.engine.tokenizers.base import Tokenizer, Tokens
from nmtserve.messages.placeholders import UNNUMBERED
from nmtserve.text.punctuation import fit_head, fit_tail, unquote
from nmtserve.text.words import LETTER, Range
from nmtserve.translation.judge.spelling import respell
from nmtserve.translation.prepare.masking import MaskedSentence, marker_pattern, words_around

ENDED_WORD = regex.compile(rf"(?r){LETTER}\s+", regex.V1)  # at the end of a text
REST_OF_WORD = regex.compile(rf"\A(?:{LETTER}|-)+", regex.V1)


class WordAlignment(NamedTuple):
    """The words of a hypothesis and of its sentence, and the links between them."""

    target_words: list[Range]
    source_words: list[Range]
    links: Links


class RawHypothesis:
    """The model's output as text, with the punctuation at its edges mended and its markers still in it."""

    def __init__(self, masked: MaskedSentence, decoded: Decoded, tokenizer: Tokenizer, prefix: Tokens) -> None:
        self.masked = masked
        self.decoded = decoded
        sentence = masked.sentence
        plan = sentence.plan

        pieces = decoded.pieces[len(plan.frame.target_start) :]
        if sentence.prefix_is_whole:
            pieces = pieces[: len(prefix.pieces)]
        tokens = tokenizer.decode(pieces, masked.needs_alignment or bool(sentence.prefix))
        self.token_count = len(pieces)
        self.offsets = tokens.offsets  # of each token in the text
        self.text = respell(tokens.text, plan.target_language, masked.text)
        self.prefix_length = len(sentence.prefix)

        if sentence.prefix:
            self._start_with(sentence.prefix, prefix)
        else:
            if masked.quoted:
                self._unquote()
            self._replace_head(*fit_head(masked.untidied, self.text))
        if len(self.text) > self.prefix_length and decoded.finished:
            self._replace_tail(*fit_tail(masked.untidied, self.text, plan.languages))

        # Where the model wrote a marker, and the index of the span that it names.
        self.markers: dict[Range, int] = {}
        if masked.spans:
            for marker in marker_pattern(plan.marker).finditer(self.text, self.prefix_length):
                self.markers[marker.span()] = int(marker[1]) - 1
        self.has_swapped_placeholders = False
        if len(self.markers) > 1:
            self._keep_placeholders_in_order()

    @property
    def score(self) -> float:
        """The mean log probability of the tokens that the model chose."""
        return self.decoded.log_probability / self.decoded.chosen_tokens

    def attention(self) -> NDArray[np.float32]:
        """Return the attention, with a row for each token of this text and a column for each of the sentence."""
        plan = self.masked.sentence.plan
        source_tokens = len(self.masked.tokens.pieces)
        if self.decoded.attention is None:  # no word will be placed by it
            return np.zeros((self.token_count, source_tokens), np.float32)
        first_row = len(plan.frame.target_start)
        first_column = len(plan.frame.before)
        rows = first_row, first_row + self.token_count
        columns = first_column, first_column + source_tokens
        return sentence_attention(self.decoded.attention, plan.alignment_shift, rows, columns)

    def align_words(self) -> WordAlignment:
        """Link this text's words to the sentence's. A marker is one word, and no word runs over the prefix's end."""
        masked_words, source_words = self.masked.words()
        masked_offsets = self.masked.tokens.offsets
        prefix_end = self.prefix_length, self.prefix_length
        target_words = words_around(self.text, [prefix_end, *self.markers])
        attention = self.attention()[: len(self.offsets), : len(masked_offsets)]
        links = link_words(attention, masked_offsets, masked_words, self.offsets, target_words)
        return WordAlignment(target_words, source_words, links)

    def _keep_placeholders_in_order(self) -> None:
        """Renumber the markers of %s and %d, which a program fills from left to right wherever they have moved."""
        text = self.masked.sentence.text
        spans = enumerate(self.masked.spans)
        unnumbered = {index for index, span in spans if UNNUMBERED.fullmatch(text, span.start, span.end)}
        as_written = {place: index for place, index in self.markers.items() if index in unnumbered}
        in_order = sorted(as_written.values())
        self.has_swapped_placeholders = in_order != list(as_written.values())
        self.markers.update(zip(as_written, in_order, strict=True))

    def _start_with(self, prefix: str, prefix_tokens: Tokens) -> None:
        """Put the client's own characters at the start, whatever the tokenizer made of them."""
        forced_count = len(prefix_tokens.pieces)
        _, forced_end = self.offsets[forced_count - 1] if forced_count else (0, 0)
        rest = self.text[forced_end:]
        # A space ends the client's word. Tokens cannot say so, and what the model adds to that word is left out.
        if ENDED_WORD.match(prefix):
            rest = REST_OF_WORD.sub("", rest)
        if prefix[-1].isspace():
            rest = rest.lstrip()

        shift = len(prefix) + len(rest) - len(self.text)
        earliest = len(prefix.rstrip())
        rest_offsets = [
            (max(start + shift, earliest), max(end + shift, earliest)) for start, end in self.offsets[forced_count:]
        ]
        self.offsets = prefix_tokens.offsets + rest_offsets
        self.text = prefix + rest

    def _unquote(self) -> None:
        head_length, tail_length, tail = unquote(self.text)
        self._replace_tail(tail_length, tail)
        self._replace_head(head_length, "")

    def _replace_head(self, length: int, head: str) -> None:
        """Put `head` in place of the first `length` characters. It counts as part of the first token."""
        if length or head:
            shift = len(head) - length
            self.text = head + self.text[length:]
            self.offsets = [(start + shift if start else 0, end + shift) for start, end in self.offsets]

    def _replace_tail(self, length: int, tail: str) -> None:
        """Put `tail` in place of the last `length` characters, unless some of those are the prefix's."""
        kept_length = len(self.text) - length
        if (length or tail) and kept_length >= self.prefix_length:
            self.text = self.text[:kept_length] + tail
            if self.offsets:
                last_start, _ = self.offsets[-1]
                self.offsets[-1] = last_start, len(self.text)
