"""A text to translate, with all that its client has said about it."""

from typing import NamedTuple

from nmtserve.translation.context import RequestedSettings


class SentencePair(NamedTuple):
    """Sentences of a text and of its prefix that say the same."""

    sentences: int  # of the text, up to and with these
    prefix_end: int


class Source(NamedTuple):
    text: str
    asked: RequestedSettings = RequestedSettings()
    prefix: str = ""
    alternatives: bool = False
    pairs: tuple[SentencePair, ...] = ()  # without any, all the prefix is for the first sentence

    @property
    def has_given_words(self) -> bool:
        """A prefix of whitespace alone tells the model nothing."""
        return bool(self.prefix.strip())
