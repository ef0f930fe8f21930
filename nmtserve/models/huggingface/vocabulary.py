"""The token of each row of a checkpoint's embeddings, pieced together from its tokenizer's files."""

from pathlib import Path

from nmtserve.engine.tokenizers.sentencepiece import SentencePieceTokenizer
from nmtserve.models.json_file import read_json

FAIRSEQ_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]  # in place of SentencePiece's own first three


def read_vocabularies(folder: Path, sentencepiece: Path) -> tuple[list[str], list[str]]:
    """The source's and the target's."""
    config = read_json(folder / "config.json")
    ids = own_ids(folder, sentencepiece, fairseq_order=config["model_type"] != "t5") | added_ids(folder)
    for token in listed_tokens(folder):
        ids.setdefault(token, len(ids))
    source = in_order(ids, config.get("vocab_size") or len(ids))
    if target_ids := read_json(folder / "target_vocab.json", dict[str, int]):
        return source, in_order(target_ids, config.get("decoder_vocab_size") or len(target_ids))
    return source, source


def own_ids(folder: Path, sentencepiece: Path, fairseq_order: bool) -> dict[str, int]:
    ids: dict[str, int] = read_json(folder / "vocab.json", dict[str, int])
    if ids:
        return ids
    pieces = SentencePieceTokenizer(sentencepiece).pieces()
    return {piece: index for index, piece in enumerate(FAIRSEQ_SPECIALS + pieces[3:] if fairseq_order else pieces)}


def added_ids(folder: Path) -> dict[str, int]:
    """Each release of Transformers has kept these somewhere else."""
    by_id = read_json(folder / "tokenizer_config.json").get("added_tokens_decoder", {})
    return {
        **read_json(folder / "added_tokens.json", dict[str, int]),
        **{token["content"]: int(index) for index, token in by_id.items()},
        **{token["content"]: token["id"] for token in read_json(folder / "tokenizer.json").get("added_tokens", [])},
    }


def listed_tokens(folder: Path) -> list[str]:
    """Special tokens, such as languages, that have no stated id and follow the others in this order."""
    return [
        token if isinstance(token, str) else token["content"]
        for file in ("special_tokens_map.json", "tokenizer_config.json")
        for key in ("additional_special_tokens", "extra_special_tokens")
        for token in read_json(folder / file).get(key) or []
    ]


def in_order(ids: dict[str, int], size: int) -> list[str]:
    tokens = {index: token for token, index in ids.items()}
    return [tokens.get(index, f"<unused_{index}>") for index in range(size)]
