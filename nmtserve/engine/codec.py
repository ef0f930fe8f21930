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

    before: tuple[str, ...]  # before the source's pieces
    after: tuple[str, ...]  # after them
    target_start: tuple[str, ...]  # forced as the first tokens of the translation


class Codec:
    """A model's tokenizers and vocabularies, for its source and its target."""

    def __init__(self, config: ModelConfig, weights: Path) -> None:
        self.source, self.target = load_tokenizers(config, weights)
        self.source_vocabulary, self.target_vocabulary = read_vocabularies(weights)
        self.numbering = Numbering(self.source_vocabulary, self.target_vocabulary)
        self._can_read_character = lru_cache(maxsize=65536)(self._can_read)
        self._lookalikes = readable_punctuation(self._can_read)

    def frame(self, config: ModelConfig) -> Frame:
        """Return the frame for the config's source and target, which must be keys of `config.languages`."""
        language_names = {
            "source": config.languages.sources[config.source],
            "target": config.languages.targets[config.target],
        }
        template = config.template
        before = fill_in(template.source_prefix, language_names)
        after = fill_in(template.source_suffix, language_names)
        target_start = fill_in(template.target_prefix, language_names)
        text_prefix = template.text_prefix.format_map(language_names)
        before += self.source.encode(text_prefix).pieces
        before += source_tag_tokens(config)

        # CTranslate2 would silently turn a wrong language token into <unk>.
        unknown = self.source_vocabulary.missing_tokens(before + after) + self.target_vocabulary.missing_tokens(
            target_start
        )
        if unknown:
            raise InvalidInput(f"The model's vocabulary lacks the token {min(unknown)!r}.")
        return Frame(tuple(before), tuple(after), tuple(target_start))

    def readable(self, text: str) -> str:
        """Replace punctuation that the model cannot read by its plain lookalike. The text keeps its length."""
        return text if text.isascii() else text.translate(self._lookalikes)

    def can_read(self, word: str) -> bool:
        """Return whether all the word's pieces are in the source vocabulary."""
        if len(word) == 1:  # cached, because in a script without spaces each character is asked about
            return self._can_read_character(word)
        return self._can_read(word)

    def _can_read(self, word: str) -> bool:
        pieces = self.source.encode(word, offsets=False).pieces
        return self.source_vocabulary.has_all(pieces)


def fill_in(tokens: tuple[str, ...], language_names: dict[str, str]) -> list[str]:
    """Replace `{source}` and `{target}` in a template's tokens."""
    return [token.format_map(language_names) for token in tokens]


def source_tag_tokens(config: ModelConfig) -> list[str]:
    """Return the token of each source tag that has a value."""
    tokens = []
    for operator in config.preprocess:
        if isinstance(operator, SourceTag) and operator.value is not None:
            if operator.value not in operator.tags:
                raise InvalidInput(f"{operator.value!r} is not one of the tags {', '.join(operator.tags)}.")
            tokens.append(operator.tags[operator.value])
    return tokens


def load_tokenizers(config: ModelConfig, weights: Path) -> tuple[Tokenizer, Tokenizer]:
    """Return the source's tokenizer and the target's, from the first tokenizer that `preprocess` names."""
    for operator in config.preprocess:
        if isinstance(operator, SentencePiece):
            source = SentencePieceTokenizer(weights / operator.source)
            if operator.target == operator.source:
                return source, source
            return source, SentencePieceTokenizer(weights / operator.target)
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
