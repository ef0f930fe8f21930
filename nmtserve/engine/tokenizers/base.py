from typing import NamedTuple, Protocol

UNKNOWN = "\ufffd"  # how a piece outside the vocabulary reads in decoded text
TYPICAL_PIECE = -9.0  # a piece's log-probability, for a tokenizer that knows none


class Tokens(NamedTuple):
    text: str
    pieces: list[str]
    offsets: list[tuple[int, int]]  # each piece's code points in `text`, end excluded; may take in a leading space


class Tokenizer(Protocol):
    """One side of a model: source or target. Without `offsets`, it may leave those out to save time."""

    def encode(self, text: str, offsets: bool = True) -> Tokens: ...

    def decode(self, pieces: list[str], offsets: bool = True) -> Tokens:
        """A piece equal to UNKNOWN stands in the text as it is, joined to its neighbours."""

    def likelihood(self, word: str) -> float:
        """About the natural logarithm of its probability."""
