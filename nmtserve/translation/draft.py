"""One output of the model for a masked sentence, before it is checked and restored."""

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.alignment import sentence_attention
from nmtserve.engine.jobs import Decoded
from nmtserve.engine.tokenizers.base import Tokenizer, Tokens
from nmtserve.text.words import Range
from nmtserve.translation.masking import Masked, marker_pattern
from nmtserve.translation.spelling import respell


class Draft:
    def __init__(self, masked: Masked, decoded: Decoded, tokenizer: Tokenizer, prefix: Tokens) -> None:
        self.masked = masked
        self.decoded = decoded
        sentence = masked.sentence
        pieces = decoded.pieces[len(sentence.plan.frame.target_start) :]
        if sentence.prefix_is_whole:
            pieces = pieces[: len(prefix.pieces)]
        text, _, self.offsets = tokenizer.decode(pieces, masked.needs_alignment or bool(sentence.prefix))
        text = respell(text, sentence.plan.target, masked.text)
        if sentence.prefix:
            # The client's own characters stand, whatever the tokenizer made of them.
            count = len(prefix.pieces)
            rest = text[self.offsets[count - 1][1] if count else 0 :]
            rest = rest.lstrip() if sentence.prefix[-1].isspace() else rest
            shift = len(sentence.prefix) + len(rest) - len(text)
            self.offsets = prefix.offsets + [(start + shift, end + shift) for start, end in self.offsets[count:]]
            text = sentence.prefix + rest
        self.text = text
        self.prefix_length = len(sentence.prefix)
        # Where the model wrote a marker, and the index of the span that it names.
        found = marker_pattern(sentence.plan.marker).finditer(text, self.prefix_length) if masked.spans else ()
        self.markers: dict[Range, int] = {match.span(): int(match[1]) - 1 for match in found}

    @property
    def score(self) -> float:
        return self.decoded.log_probability / self.decoded.chosen_tokens

    def attention(self) -> NDArray[np.float32]:
        sentence = self.masked.sentence
        row, column = len(sentence.plan.frame.target_start), len(sentence.plan.frame.before)
        rows, columns = (row, row + len(self.offsets)), (column, column + len(self.masked.tokens.pieces))
        if self.decoded.attention is None:  # no word will be placed by it
            return np.zeros((len(self.offsets), len(self.masked.tokens.pieces)), np.float32)
        return sentence_attention(self.decoded.attention, sentence.plan.alignment_shift, rows, columns)
