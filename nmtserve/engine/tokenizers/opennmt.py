"""The tokenizer of models that were trained with OpenNMT's own."""

from pathlib import Path
from typing import Any

import pyonmttok

from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.tokenizers.base import TYPICAL_PIECE, Tokens
from nmtserve.engine.tokenizers.offsets import locate


class OpenNmtTokenizer:
    """Tokenizes with pyonmttok. Its options that end in `_path` are relative to the weights folder."""

    def __init__(self, options: dict[str, Any], weights: Path) -> None:
        if options.get("case_feature"):
            raise InvalidInput("The tokenization option `case_feature` is not supported.")
        options = {key: str(weights / value) if key.endswith("_path") else value for key, value in options.items()}
        try:
            self._tokenizer = pyonmttok.Tokenizer(**options)
        except TypeError:
            option = find_bad_option(options)
            raise InvalidInput(f"The tokenization option `{option}` is unknown or invalid.") from None
        except (ValueError, RuntimeError) as error:
            raise InvalidInput(f"The tokenization options are invalid: {error}") from None

    def encode(self, text: str, offsets: bool = True) -> Tokens:
        pieces, _ = self._tokenizer.tokenize(text, training=False)
        # Detokenizing shows each piece without joiners and with its case restored.
        restored = self.decode(pieces)
        surfaces = [restored.text[start:end] for start, end in restored.offsets]
        return Tokens(text, pieces, locate(surfaces, text))

    def decode(self, pieces: list[str], offsets: bool = True) -> Tokens:
        text, inclusive_ranges = self._tokenizer.detokenize_with_ranges(pieces, unicode_ranges=True)
        piece_offsets = []
        end = 0
        for index in range(len(pieces)):
            if index in inclusive_ranges:
                start, last = inclusive_ranges[index]
                end = last + 1
            else:  # case markers and lone joiners have no text
                start = end
            piece_offsets.append((start, end))
        return Tokens(text, pieces, piece_offsets)

    def likelihood(self, word: str) -> float:
        pieces, _ = self._tokenizer.tokenize(word, training=False)
        return TYPICAL_PIECE * len(pieces)


def find_bad_option(options: dict[str, Any]) -> str:
    """Return the first option that pyonmttok refuses. Its own message lists all there are, and not the one at fault."""
    for key, value in options.items():
        try:
            pyonmttok.Tokenizer(**{"mode": "none", key: value})
        except TypeError:
            return key
        except (ValueError, RuntimeError):
            continue  # fine, but not alone
    return "mode"
