"""A model's tokens, and the special ones that it wants around a sentence."""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from nmtserve.contract.errors import InvalidInput


class Conventions(Struct, frozen=True):
    """CTranslate2's own config.json. Models from before its version 3 have none."""

    unk_token: str = "<unk>"
    bos_token: str = "<s>"
    eos_token: str = "</s>"
    decoder_start_token: str | None = "<s>"
    add_source_bos: bool = False
    add_source_eos: bool = False
    layer_norm_epsilon: float | None = None


def read_conventions(weights: Path) -> Conventions:
    file = weights / "config.json"
    return (
        msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=Conventions) if file.exists() else Conventions()
    )


class Vocabulary:
    def __init__(self, file: Path) -> None:
        text = file.read_bytes().decode()
        # A token may end in a carriage return, so one belongs to the line break only if every line has it.
        line_break = "\r\n" if text.count("\r\n") == text.count("\n") else "\n"
        is_json = file.suffix == ".json"
        self.tokens: list[str] = json.loads(text) if is_json else text.removesuffix(line_break).split(line_break)
        # Of two equal tokens the first counts.
        self.ids = dict(zip(reversed(self.tokens), reversed(range(len(self.tokens))), strict=True))

    def has_all(self, tokens: list[str]) -> bool:
        return all(map(self.ids.__contains__, tokens))

    def lacks(self, tokens: list[str]) -> list[str]:
        return [token for token in tokens if token not in self.ids]


def read_vocabulary(weights: Path, side: str) -> Vocabulary:
    return Vocabulary(vocabulary_file(weights, side))


def read_vocabularies(weights: Path) -> tuple[Vocabulary, Vocabulary]:
    """The source's and the target's. A shared one is read once."""
    source, target = vocabulary_file(weights, "source"), vocabulary_file(weights, "target")
    return (first := Vocabulary(source)), first if source == target else Vocabulary(target)


def vocabulary_file(weights: Path, side: str) -> Path:
    """The one that CTranslate2 reads."""
    for name in (f"{owner}_vocabulary.{suffix}" for owner in ("shared", side) for suffix in ("json", "txt")):
        if (weights / name).exists():
            return weights / name
    raise InvalidInput("The weights folder has no vocabulary.")
