"""Sentences as one model wants them: its tokenizers, its vocabulary, and the tokens around the text."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from nmtserve.config.model import ModelConfig, MosesBpe, SentencePiece, SourceTag, Tokenization
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.numbering import Numbering
from nmtserve.engine.tokenizers.base import Tokenizer
from nmtserve.engine.tokenizers.sentencepiece import SentencePieceTokenizer
from nmtserve.engine.vocabulary import read_vocabularies
from nmtserve.text.punctuation import readable_punctuation


class Frame(NamedTuple):
    """The tokens around every sentence of one language pair."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    target_start: tuple[str, ...]


class Codec:
    def __init__(self, config: ModelConfig, weights: Path) -> None:
        self.source, self.target = load_tokenizers(config, weights)
        self.source_vocabulary, self.target_vocabulary = read_vocabularies(weights)
        self.numbering = Numbering(self.source_vocabulary, self.target_vocabulary)
        self._can_read_character = lru_cache(maxsize=65536)(self._can_read)
        self._lookalikes = readable_punctuation(self._can_read)

    def frame(self, config: ModelConfig) -> Frame:
        """`config.source` and `config.target` must be keys of `config.languages`."""
        names = {"source": config.languages.sources[config.source], "target": config.languages.targets[config.target]}
        template = config.template
        before, after, target_start = (
            [token.format_map(names) for token in tokens]
            for tokens in (template.source_prefix, template.source_suffix, template.target_prefix)
        )
        before += self.source.encode(template.text_prefix.format_map(names)).pieces
        for tag in config.preprocess:
            if isinstance(tag, SourceTag) and tag.value is not None:
                if tag.value not in tag.tags:
                    raise InvalidInput(f"{tag.value!r} is not one of the tags {', '.join(tag.tags)}.")
                before.append(tag.tags[tag.value])
        # CTranslate2 would turn a wrong language token into <unk> without a word.
        if unknown := self.source_vocabulary.lacks(before + after) + self.target_vocabulary.lacks(target_start):
            raise InvalidInput(f"The model's vocabulary lacks the token {min(unknown)!r}.")
        return Frame(tuple(before), tuple(after), tuple(target_start))

    def readable(self, text: str) -> str:
        """With plain punctuation for any that the model cannot read, and of the same length."""
        return text if text.isascii() else text.translate(self._lookalikes)

    def can_read(self, word: str) -> bool:
        """In a script without spaces, each character is asked about."""
        return self._can_read_character(word) if len(word) == 1 else self._can_read(word)

    def _can_read(self, word: str) -> bool:
        return self.source_vocabulary.has_all(self.source.encode(word, offsets=False).pieces)


def load_tokenizers(config: ModelConfig, weights: Path) -> tuple[Tokenizer, Tokenizer]:
    for operator in config.preprocess:
        if isinstance(operator, SentencePiece):
            source = SentencePieceTokenizer(weights / operator.source)
            shared = operator.target == operator.source
            return source, source if shared else SentencePieceTokenizer(weights / operator.target)
        # The others are imported only by the models that use them, as their libraries are large.
        if isinstance(operator, Tokenization):
            from nmtserve.engine.tokenizers.opennmt import OpenNmtTokenizer

            return OpenNmtTokenizer(operator.source, weights), OpenNmtTokenizer(operator.target, weights)
        if isinstance(operator, MosesBpe):
            from nmtserve.engine.tokenizers.moses import MosesBpeTokenizer

            return (
                MosesBpeTokenizer(weights / operator.source, config.source),
                MosesBpeTokenizer(weights / operator.target, config.target),
            )
    raise InvalidInput("`preprocess` names no tokenizer.")
