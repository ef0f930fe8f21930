from pathlib import Path

from sentencepiece import SentencePieceProcessor

from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.tokenizers.base import Tokens


class SentencePieceTokenizer:
    def __init__(self, model_file: Path) -> None:
        try:
            self._model = SentencePieceProcessor(model_proto=model_file.read_bytes())
        except RuntimeError:
            raise InvalidInput(f"{model_file.name} is damaged, or is not a SentencePiece model.") from None

    def pieces(self) -> list[str]:
        return list(self._model.id_to_piece(list(range(len(self._model)))))

    def encode(self, text: str) -> Tokens:
        encoded = self._model.encode(text, out_type="offset_mapping")
        return Tokens(text, encoded["pieces"], encoded["offsets"])

    def decode(self, pieces: list[str]) -> Tokens:
        if not pieces:
            return Tokens("", [], [])
        decoded = self._model.decode(pieces, out_type="offset_mapping")
        # A joint vocabulary has pieces that this side's model lacks, and those are printed raw.
        return Tokens(decoded["text"].replace("▁", " "), pieces, decoded["offsets"])

    def likelihood(self, word: str) -> float:
        ids = self._model.encode(word)
        return float("-inf") if self._model.unk_id() in ids else float(sum(self._model.get_score(ids)))
