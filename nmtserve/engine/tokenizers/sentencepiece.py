"""The tokenizer of most models."""

import math
from itertools import accumulate, pairwise
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.tokenizers.base import Tokens

SPACE_MARK = "▁"  # stands for a space, at the start of a word's first piece

# By Zipf's law, frequency falls in proportion to rank: a piece's probability is about 1 / (scale * (offset + rank)).
ZIPF_SCALE = 10
ZIPF_RANK_OFFSET = 100


class SentencePieceTokenizer:
    """Tokenizes with a SentencePiece model, unigram or BPE."""

    def __init__(self, model_file: Path) -> None:
        try:
            self._model = SentencePieceProcessor(model_proto=model_file.read_bytes())
        except RuntimeError:
            raise InvalidInput(f"{model_file.name} is damaged, or is not a SentencePiece model.") from None

    def pieces(self) -> list[str]:
        """Return all the model's pieces, by id."""
        ids = list(range(len(self._model)))
        return list(self._model.id_to_piece(ids))

    def encode(self, text: str, offsets: bool = True) -> Tokens:
        if not offsets:
            return Tokens(text, self._model.encode(text, out_type=str), [])
        encoded = self._model.encode(text, out_type="offset_mapping")
        return Tokens(text, encoded["pieces"], encoded["offsets"])

    def decode(self, pieces: list[str], offsets: bool = True) -> Tokens:
        if not pieces:
            return Tokens("", [], [])
        joined = "".join(pieces)
        # Nearly always there is one leading space and no byte or special piece, and the library is not needed.
        if joined[0] == SPACE_MARK and joined[1:2] != SPACE_MARK and "<" not in joined:
            text = joined[1:].replace(SPACE_MARK, " ")
            return Tokens(text, pieces, offsets_after_leading_space(pieces) if offsets else [])

        decoded = self._model.decode(pieces, out_type="offset_mapping")
        # A joint vocabulary has pieces that this side's model lacks, and those are printed raw.
        text = decoded["text"].replace(SPACE_MARK, " ")
        return Tokens(text, pieces, decoded["offsets"])

    def likelihood(self, word: str) -> float:
        ids = self._model.encode(word)
        if self._model.unk_id() in ids:
            return -math.inf
        return float(sum(map(log_probability, self._model.get_score(ids))))


def offsets_after_leading_space(pieces: list[str]) -> list[tuple[int, int]]:
    """Return the pieces' offsets in the text that they make when joined, less its first character."""
    boundaries = list(accumulate(map(len, pieces), initial=-1))
    boundaries[0] = 0
    return list(pairwise(boundaries))


def log_probability(score: float) -> float:
    """Return a piece's log-probability. That is a unigram model's score, whereas a BPE model's is the piece's rank."""
    if score % 1:
        return score
    rank = abs(score)
    return -math.log(ZIPF_SCALE * (ZIPF_RANK_OFFSET + rank))
