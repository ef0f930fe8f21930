"""One output of the model for a masked sentence, before it is checked and restored."""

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
from nmtserve.translation.prepare.masking import Masked, marker_pattern, words_around

ENDED_WORD = regex.compile(rf"(?r){LETTER}\s+", regex.V1)
REST_OF_WORD = regex.compile(rf"\A(?:{LETTER}|-)+", regex.V1)


class Draft:
    def __init__(self, masked: Masked, decoded: Decoded, tokenizer: Tokenizer, prefix: Tokens) -> None:
        self.masked = masked
        self.decoded = decoded
        sentence = masked.sentence
        pieces = decoded.pieces[len(sentence.plan.frame.target_start) :]
        if sentence.prefix_is_whole:
            pieces = pieces[: len(prefix.pieces)]
        self.length = len(pieces)
        text, _, self.offsets = tokenizer.decode(pieces, masked.needs_alignment or bool(sentence.prefix))
        self.text = respell(text, sentence.plan.languages[1], masked.text)
        self.prefix_length = len(sentence.prefix)
        if sentence.prefix:
            self._start_with(sentence.prefix, prefix)
        else:
            if masked.quoted:
                head, length, tail = unquote(self.text)
                self._replace_tail(length, tail)
                self._replace_head(head, "")
            self._replace_head(*fit_head(masked.untidied, self.text))
        if len(self.text) > self.prefix_length and decoded.finished:
            self._replace_tail(*fit_tail(masked.untidied, self.text, sentence.plan.languages))
        # Where the model wrote a marker, and the index of the span that it names.
        found = marker_pattern(sentence.plan.marker).finditer(self.text, self.prefix_length) if masked.spans else ()
        self.markers: dict[Range, int] = {match.span(): int(match[1]) - 1 for match in found}
        self.has_swapped_placeholders = len(self.markers) > 1 and self._keep_order()

    def _keep_order(self) -> bool:
        """A program fills %s and %d from left to right, wherever the model has put them."""
        text, spans = self.masked.sentence.text, self.masked.spans
        unnumbered = {index for index, span in enumerate(spans) if UNNUMBERED.fullmatch(text, span.start, span.end)}
        written = {place: index for place, index in self.markers.items() if index in unnumbered}
        self.markers |= zip(written, in_order := sorted(written.values()), strict=True)
        return in_order != [*written.values()]

    def _start_with(self, prefix: str, tokens: Tokens) -> None:
        """The client's own characters stand, whatever the tokenizer made of them."""
        count = len(tokens.pieces)
        rest = self.text[self.offsets[count - 1][1] if count else 0 :]
        # A space ends the client's word. Tokens cannot say so, and what the model adds to that word is left out.
        rest = REST_OF_WORD.sub("", rest) if ENDED_WORD.match(prefix) else rest
        rest = rest.lstrip() if prefix[-1].isspace() else rest
        shift = len(prefix) + len(rest) - len(self.text)
        first = len(prefix.rstrip())
        own = [(max(start + shift, first), max(end + shift, first)) for start, end in self.offsets[count:]]
        self.offsets = tokens.offsets + own
        self.text = prefix + rest

    def _replace_head(self, length: int, head: str) -> None:
        if length or head:
            self.text, shift = head + self.text[length:], len(head) - length
            self.offsets = [(start + shift if start else 0, end + shift) for start, end in self.offsets]

    def _replace_tail(self, length: int, tail: str) -> None:
        if (length or tail) and len(self.text) - length >= self.prefix_length:
            self.text = self.text[: len(self.text) - length] + tail
            self.offsets[-1:] = [(start, len(self.text)) for start, _ in self.offsets[-1:]]

    @property
    def score(self) -> float:
        return self.decoded.log_probability / self.decoded.chosen_tokens

    def attention(self) -> NDArray[np.float32]:
        sentence = self.masked.sentence
        row, column = len(sentence.plan.frame.target_start), len(sentence.plan.frame.before)
        rows, columns = (row, row + self.length), (column, column + len(self.masked.tokens.pieces))
        if self.decoded.attention is None:  # no word will be placed by it
            return np.zeros((self.length, len(self.masked.tokens.pieces)), np.float32)
        return sentence_attention(self.decoded.attention, sentence.plan.alignment_shift, rows, columns)

    def linked_words(self) -> tuple[list[Range], list[Range], Links]:
        """Where its words lie, where the sentence's do, and the links between them."""
        masked = self.masked
        source_words, origins = masked.words()
        words = words_around(self.text, [(self.prefix_length,) * 2, *self.markers])
        attention = self.attention()[: len(self.offsets), : len(masked.tokens.offsets)]
        return words, origins, link_words(attention, masked.tokens.offsets, source_words, self.offsets, words)
