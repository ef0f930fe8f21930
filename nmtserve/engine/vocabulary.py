"""A model's tokens, and the special ones that it wants around a sentence."""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from nmtserve.contract.errors import InvalidInput


class Conventions(Struct, frozen=True):
    """What CTranslate2's own config.json says of a model, with the defaults for one that has no such file."""

    unk_token: str = "<unk>"
    bos_token: str = "<s>"
    eos_token: str = "</s>"
    decoder_start_token: str | None = "<s>"
    add_source_bos: bool = False
    add_source_eos: bool = False
    layer_norm_epsilon: float | None = None


def read_conventions(weights: Path) -> Conventions:
    file = weights / "config.json"
    if not file.exists():  # as in models from before CTranslate2 3
        return Conventions()
    return msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=Conventions)


class Vocabulary:
    """One side's tokens by id, and their ids by token."""

    def __init__(self, file: Path) -> None:
        self.tokens = read_tokens(file)
        # In reverse, so that of two equal tokens the first counts.
        token_ids = range(len(self.tokens))
        self.ids = dict(zip(reversed(self.tokens), reversed(token_ids), strict=True))

    def has_all(self, tokens: list[str]) -> bool:
        return all(map(self.ids.__contains__, tokens))

    def missing_tokens(self, tokens: list[str]) -> list[str]:
        """Return the tokens that are not in the vocabulary."""
        return [token for token in tokens if token not in self.ids]


def read_tokens(file: Path) -> list[str]:
    """Read a vocabulary file, which is a JSON array or has a token on each line."""
    text = file.read_bytes().decode()
    if file.suffix == ".json":
        tokens: list[str] = json.loads(text)
        return tokens
    # A token may end in a carriage return, so one belongs to the line break only if every line has it.
    line_break = "\r\n" if text.count("\r\n") == text.count("\n") else "\n"
    return text.removesuffix(line_break).split(line_break)


def read_vocabulary(weights: Path, side: str) -> Vocabulary:
    """Read the vocabulary of one side, "source" or "target"."""
    return Vocabulary(vocabulary_file(weights, side))


def read_vocabularies(weights: Path) -> tuple[Vocabulary, Vocabulary]:
    """Return the source's vocabulary and the target's. A shared one is read once."""
    source_file = vocabulary_file(weights, "source")
    target_file = vocabulary_file(weights, "target")
    source = Vocabulary(source_file)
    target = source if target_file == source_file else Vocabulary(target_file)
    return source, target


def vocabulary_file(weights: Path, side: str) -> Path:
    """Return the file that CTranslate2 would read for that side."""
    names = ("shared_vocabulary.json", "shared_vocabulary.txt", f"{side}_vocabulary.json", f"{side}_vocabulary.txt")
    for name in names:
        if (weights / name).exists():
            return weights / name
    raise InvalidInput("The weights folder has no vocabulary.")
