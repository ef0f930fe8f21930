from pathlib import Path
from typing import Any

import pyonmttok

from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.tokenizers.base import TYPICAL_PIECE, Tokens
from nmtserve.engine.tokenizers.offsets import locate


class OpenNmtTokenizer:
    def __init__(self, options: dict[str, Any], weights: Path) -> None:
        if options.get("case_feature"):
            raise InvalidInput("The tokenization option `case_feature` is not supported.")
        options = {key: str(weights / value) if key.endswith("_path") else value for key, value in options.items()}
        try:
            self._tokenizer = pyonmttok.Tokenizer(**options)
        except TypeError:
            raise InvalidInput(f"The tokenization option `{first_unfit(options)}` is unknown or invalid.") from None
        except (ValueError, RuntimeError) as error:
            raise InvalidInput(f"The tokenization options are invalid: {error}") from None

    def encode(self, text: str, offsets: bool = True) -> Tokens:
        pieces = self._tokenizer.tokenize(text, training=False)[0]
        # Detokenizing shows each piece without joiners and with its case restored.
        restored = self.decode(pieces)
        return Tokens(text, pieces, locate([restored.text[start:end] for start, end in restored.offsets], text))

    def decode(self, pieces: list[str], offsets: bool = True) -> Tokens:
        text, ranges = self._tokenizer.detokenize_with_ranges(pieces, unicode_ranges=True)
        places, end = [], 0
        for index in range(len(pieces)):
            start, last = ranges.get(index, (end, end - 1))  # case markers and lone joiners have no text
            end = last + 1
            places.append((start, end))
        return Tokens(text, pieces, places)

    def likelihood(self, word: str) -> float:
        return TYPICAL_PIECE * len(self._tokenizer.tokenize(word, training=False)[0])


def first_unfit(options: dict[str, Any]) -> str:
    """The library's own message lists every option there is, and not the one at fault."""
    for key, value in options.items():
        try:
            pyonmttok.Tokenizer(**{"mode": "none", key: value})
        except TypeError:
            return key
        except (ValueError, RuntimeError):
            continue  # fine, but not alone
    return "mode"
