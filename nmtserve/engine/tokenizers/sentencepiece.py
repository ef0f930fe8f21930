import math
from itertools import accumulate, islice, pairwise
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.tokenizers.base import Tokens

ZIPF, COMMONEST = 10, 100


class SentencePieceTokenizer:
    def __init__(self, model_file: Path) -> None:
        try:
            self._model = SentencePieceProcessor(model_proto=model_file.read_bytes())
        except RuntimeError:
            raise InvalidInput(f"{model_file.name} is damaged, or is not a SentencePiece model.") from None

    def pieces(self) -> list[str]:
        return list(self._model.id_to_piece(list(range(len(self._model)))))

    def encode(self, text: str, offsets: bool = True) -> Tokens:
        if not offsets:
            return Tokens(text, self._model.encode(text, out_type=str), [])
        encoded = self._model.encode(text, out_type="offset_mapping")
        return Tokens(text, encoded["pieces"], encoded["offsets"])

    def decode(self, pieces: list[str], offsets: bool = True) -> Tokens:
        if not pieces:
            return Tokens("", [], [])
        joined = "".join(pieces)
        if joined[0] == "▁" and joined[1:2] != "▁" and "<" not in joined:  # as nearly always: no byte or special piece
            places = list(pairwise([0, *islice(accumulate(map(len, pieces), initial=-1), 1, None)])) if offsets else []
            return Tokens(joined[1:].replace("▁", " "), pieces, places)
        decoded = self._model.decode(pieces, out_type="offset_mapping")
        # A joint vocabulary has pieces that this side's model lacks, and those are printed raw.
        return Tokens(decoded["text"].replace("▁", " "), pieces, decoded["offsets"])

    def likelihood(self, word: str) -> float:
        ids = self._model.encode(word)
        if self._model.unk_id() in ids:
            return -math.inf
        scores = self._model.get_score(ids)
        # A BPE model's scores are its pieces' ranks. By Zipf's law, frequency falls in proportion to rank.
        return float(sum(score if score % 1 else -math.log(ZIPF * (COMMONEST + abs(score))) for score in scores))
