"""The token of each row of a checkpoint's embeddings, pieced together from its tokenizer's files."""

from pathlib import Path
from typing import NamedTuple

from nmtserve.engine.tokenizers.sentencepiece import SentencePieceTokenizer
from nmtserve.models.json_file import read_json

FAIRSEQ_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
SENTENCEPIECE_SPECIAL_COUNT = 3  # its first pieces, which fairseq puts its own in place of


class TokenLists(NamedTuple):
    """The tokens of each side, in the order of their ids."""

    source: list[str]
    target: list[str]


def read_token_lists(folder: Path, sentencepiece_file: Path) -> TokenLists:
    config = read_json(folder / "config.json")
    ids = base_ids(folder, sentencepiece_file, in_fairseq_order=config["model_type"] != "t5")
    ids |= added_ids(folder)
    for token in unnumbered_tokens(folder):
        ids.setdefault(token, len(ids))
    source = in_id_order(ids, size=config.get("vocab_size") or len(ids))

    target_ids = read_json(folder / "target_vocab.json", dict[str, int])
    if not target_ids:
        return TokenLists(source, source)
    target = in_id_order(target_ids, size=config.get("decoder_vocab_size") or len(target_ids))
    return TokenLists(source, target)


def base_ids(folder: Path, sentencepiece_file: Path, in_fairseq_order: bool) -> dict[str, int]:
    """Return the ids in vocab.json, or else those that follow from the SentencePiece model."""
    ids: dict[str, int] = read_json(folder / "vocab.json", dict[str, int])
    if ids:
        return ids
    pieces = SentencePieceTokenizer(sentencepiece_file).pieces()
    if in_fairseq_order:
        pieces = FAIRSEQ_SPECIALS + pieces[SENTENCEPIECE_SPECIAL_COUNT:]
    return {piece: index for index, piece in enumerate(pieces)}


def added_ids(folder: Path) -> dict[str, int]:
    """Return the ids of the added tokens. Each release of Transformers has kept them somewhere else."""
    ids: dict[str, int] = read_json(folder / "added_tokens.json", dict[str, int])
    for index, token in read_json(folder / "tokenizer_config.json").get("added_tokens_decoder", {}).items():
        ids[token["content"]] = int(index)
    for token in read_json(folder / "tokenizer.json").get("added_tokens", []):
        ids[token["content"]] = token["id"]
    return ids


def unnumbered_tokens(folder: Path) -> list[str]:
    """Return the special tokens, such as languages, that have no stated id and follow the others in this order."""
    tokens = []
    for file in ("special_tokens_map.json", "tokenizer_config.json"):
        config = read_json(folder / file)
        for key in ("additional_special_tokens", "extra_special_tokens"):
            for token in config.get(key) or []:
                tokens.append(token if isinstance(token, str) else token["content"])
    return tokens


def in_id_order(ids: dict[str, int], size: int) -> list[str]:
    """Return a token for each id below `size`, and make one up for an id that has none."""
    tokens = {index: token for token, index in ids.items()}
    return [tokens.get(index, f"<unused_{index}>") for index in range(size)]
