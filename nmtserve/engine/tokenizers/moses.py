"""The tokenizer of models that were trained on Moses' words and BPE."""

from pathlib import Path

import pyonmttok
from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

from nmtserve.engine.tokenizers.base import TYPICAL_PIECE, Tokens
from nmtserve.engine.tokenizers.offsets import locate

JOINER = "@@"  # ends a piece that the next one continues: un@@ known


class MosesBpeTokenizer:
    """Splits a text into words as Moses does, and those into pieces by subword-nmt's BPE codes."""

    def __init__(self, codes: Path, language: str) -> None:
        language = language.partition("-")[0]
        self._normalizer = MosesPunctNormalizer(language)
        self._word_tokenizer = MosesTokenizer(language)
        self._detokenizer = MosesDetokenizer(language)
        self._bpe = pyonmttok.Tokenizer(
            "space", bpe_model_path=str(codes), joiner=JOINER, joiner_annotate=True, no_substitution=True
        )

    def encode(self, text: str, offsets: bool = True) -> Tokens:
        normalized = self._normalizer.normalize(text)
        words = self._word_tokenizer.tokenize(normalized, return_str=True)
        pieces, _ = self._bpe.tokenize(words, training=False)
        return self._with_offsets(text, pieces)

    def decode(self, pieces: list[str], offsets: bool = True) -> Tokens:
        words = "".join(piece.removesuffix(JOINER) if piece.endswith(JOINER) else f"{piece} " for piece in pieces)
        text = self._detokenizer.detokenize(words.split())
        return self._with_offsets(text, pieces)

    def likelihood(self, word: str) -> float:
        return TYPICAL_PIECE * len(self.encode(word).pieces)

    def _with_offsets(self, text: str, pieces: list[str]) -> Tokens:
        surfaces = [self._detokenizer.unescape_xml(piece.removesuffix(JOINER)) for piece in pieces]
        return Tokens(text, pieces, locate(surfaces, text))
