"""A sentence of plain text that has ICU's choices or an access key."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.config.layers import Resolved
from nmtserve.config.model import ModelConfig
from nmtserve.messages.access_keys import find_key
from nmtserve.messages.branches import Branch, branches_of
from nmtserve.messages.icu import HEAD, arguments_in
from nmtserve.messages.phrase import Phrase, read_phrase
from nmtserve.text.words import Range, Word, join
from nmtserve.translation.sentence import Translation
from nmtserve.translation.split.reading import read


class SentenceMessage(Struct):
    length: int  # in the source
    parts: list[str | tuple[Branch | None, Phrase]]
    is_malformed: bool = False
    sentence_counts: list[int] = []  # for each view

    def views(self) -> Iterator[str]:
        return (view for part in self.parts if not isinstance(part, str) for view in part[1].views)

    def written(self, views: Iterator[list[Translation]]) -> list[list[Translation]]:
        """The hypotheses for each part, from those for each view."""
        parts = []
        for part in self.parts:
            if isinstance(part, str):
                copy = Translation([Word("", part)])
                parts.append([replace(copy, warnings=(("untranslated", (0, 0)),)) if self.is_malformed else copy])
                continue
            branch, phrase = part
            own = [next(views) for _ in phrase.views]
            parts.append([])
            for rank in range(min(map(len, own))):
                texts = [join(view[rank].words) for view in own]
                best, text = phrase.written(texts, [len(view[rank].warnings) for view in own])
                parts[-1].append(replace(own[best][rank], words=[Word("", branch.written(text) if branch else text)]))
        return parts


def message_ranges(text: str, settings: Resolved) -> Iterator[Range]:
    marker = settings.config.accelerator
    if not (HEAD.search(text) or find_key(text, marker)):
        return
    pieces, position = list[str](), 0
    for start, end, _ in arguments_in(text):  # no sentence ends inside one
        pieces += text[position:start], "X" * (end - start)
        position = end
    shielded = "".join([*pieces, text[position:]])
    shielded = re.sub(rf"{marker}(?=\w)", "X", shielded) if marker else shielded
    for start, end in read(shielded, settings._replace(glossaries=()), settings.config.source).segments:
        if HEAD.search(text, start, end) or find_key(text[start:end], marker):
            yield start, end


def read_message(text: str, config: ModelConfig) -> SentenceMessage:
    if not HEAD.search(text):
        return SentenceMessage(len(text), [(None, read_phrase(text, (), config.accelerator, config.target))])
    if (parts := branches_of(text, (config.source, config.target))) is None:
        return SentenceMessage(len(text), [text], is_malformed=True)
    return SentenceMessage(
        len(text),
        [
            part
            if isinstance(part, str)
            else (part, read_phrase(part.text, part.counts, config.accelerator, config.target))
            for part in parts
        ],
    )
