"""What every tokenizer does."""

from typing import NamedTuple, Protocol

UNKNOWN = "\ufffd"  # how a piece outside the vocabulary reads in decoded text
TYPICAL_PIECE = -9.0  # a piece's log-probability, for a tokenizer that knows none


class Tokens(NamedTuple):
    """A text and its pieces."""

    text: str
    pieces: list[str]
    offsets: list[tuple[int, int]]  # each piece's code points in `text`, end excluded; may take in a leading space


class Tokenizer(Protocol):
    """The tokenizer of a model's source or target. With `offsets=False`, it may leave those out to save time."""

    def encode(self, text: str, offsets: bool = True) -> Tokens:
        """Split a text into pieces."""

    def decode(self, pieces: list[str], offsets: bool = True) -> Tokens:
        """Join pieces into a text. A piece equal to UNKNOWN stands in it as it is, joined to its neighbours."""

    def likelihood(self, word: str) -> float:
        """Estimate the natural logarithm of the word's probability."""
