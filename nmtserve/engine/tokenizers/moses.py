from pathlib import Path

import pyonmttok
from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

from nmtserve.engine.tokenizers.base import TYPICAL_PIECE, Tokens
from nmtserve.engine.tokenizers.offsets import locate

JOINER = "@@"


class MosesBpeTokenizer:
    """Moses' words, split by subword-nmt's BPE codes."""

    def __init__(self, codes: Path, language: str) -> None:
        language = language.partition("-")[0]
        self._normalizer = MosesPunctNormalizer(language)
        self._splitter = MosesTokenizer(language)
        self._joiner = MosesDetokenizer(language)
        self._bpe = pyonmttok.Tokenizer(
            "space", bpe_model_path=str(codes), joiner=JOINER, joiner_annotate=True, no_substitution=True
        )

    def encode(self, text: str, offsets: bool = True) -> Tokens:
        words = self._splitter.tokenize(self._normalizer.normalize(text), return_str=True)
        return self._located(text, self._bpe.tokenize(words, training=False)[0])

    def decode(self, pieces: list[str], offsets: bool = True) -> Tokens:
        words = "".join(piece.removesuffix(JOINER) if piece.endswith(JOINER) else f"{piece} " for piece in pieces)
        return self._located(self._joiner.detokenize(words.split()), pieces)

    def likelihood(self, word: str) -> float:
        return TYPICAL_PIECE * len(self.encode(word).pieces)

    def _located(self, text: str, pieces: list[str]) -> Tokens:
        surfaces = [self._joiner.unescape_xml(piece.removesuffix(JOINER)) for piece in pieces]
        return Tokens(text, pieces, locate(surfaces, text))
