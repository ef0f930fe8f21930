"""A text to translate, with all that its client has said about it."""

from typing import NamedTuple

from nmtserve.translation.context import RequestedSettings


class SentencePair(NamedTuple):
    """Sentences of a text and of its prefix that say the same."""

    sentences: int  # how many of the text's sentences there are, up to and with these
    prefix_end: int


class Source(NamedTuple):
    """One text of a request."""

    text: str
    requested: RequestedSettings = RequestedSettings()
    prefix: str = ""
    alternatives: bool = False
    pairs: tuple[SentencePair, ...] = ()  # without any, all the prefix is for the first sentence

    @property
    def has_prefix_words(self) -> bool:
        """Whether it has a prefix with words in it. Whitespace alone tells the model nothing."""
        return bool(self.prefix.strip())
