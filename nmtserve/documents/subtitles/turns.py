"""Takes what each speaker says out of a cue."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from nmtserve.documents.document import has_letters
from nmtserve.documents.inline import Code, Piece, plain_text, with_ranges
from nmtserve.documents.subtitles.cues import Cue, CueSyntax
from nmtserve.documents.subtitles.timing import TIMED_WORD, without_times

SPEAKER_MARK = r"[-–—]\s*|(?:>>|&gt;&gt;)\s*|♪\s*"  # - Where?
SPEAKER_NAME = r"\p{Lu}[\p{Lu}\d .'-]{1,24}:\s+"  # ANN: Where?
AFTER_VOICE_TAG = r"(?<=<v[ .][^<>]*>\s*)"  # <v Ann>Where?


class Turn(NamedTuple):
    """What one speaker says in one cue, without the tags and the name around it."""

    start: int  # in the file
    end: int
    cue: Cue
    has_new_speaker: bool
    pieces: list[Piece]
    is_one_line: bool  # whether it must stay so, as in rolling captions
    repeats: list["Turn"]  # the same line in later cues


class CueToken(NamedTuple):
    """A tag, or the text between two, and where it is in the file."""

    start: int
    end: int
    piece: Piece


class TurnReader:
    """Finds the turns in the cues of one file."""

    def __init__(self, text: str, syntax: CueSyntax) -> None:
        self._text = text
        self._syntax = syntax
        self._timed_word_or_tag = regex.compile(f"{TIMED_WORD.pattern}|{syntax.tag.pattern}")
        tags_and_spaces = rf"(?:{syntax.tag.pattern}|\s)*+"
        self._speaker = regex.compile(
            f"{tags_and_spaces}(?:(?P<label>{SPEAKER_MARK}|{SPEAKER_NAME})|{AFTER_VOICE_TAG})"
        )

    def turns_of(self, cue: Cue, by_line: bool = False) -> Iterator[Turn]:
        """Yield the cue's turns that have letters or digits. With `by_line`, each line is a turn."""
        for start, end in self._split(cue, by_line):
            if not self._text[start:end].strip():
                continue
            speaker = self._speaker.match(self._text, start, end)
            has_new_speaker = bool(speaker and (speaker["label"] or start > cue.start))
            tokens = self._tokens(speaker.end() if speaker else start, end)

            speech = plain_text([token.piece for token in tokens])
            if has_letters(speech) or any(map(str.isdigit, speech)):
                tokens = without_outer_tags(tokens)
                pieces = with_ranges([token.piece for token in tokens])
                yield Turn(tokens[0].start, tokens[-1].end, cue, has_new_speaker, pieces, by_line, repeats=[])

    def _split(self, cue: Cue, by_line: bool) -> Iterator[tuple[int, int]]:
        """Yield the ranges of the cue between all line breaks, or those after which another speaker starts."""
        start = cue.start
        line_breaks = list(self._syntax.line_break.finditer(self._text, cue.start, cue.end))
        line_ends = [line_break.start() for line_break in line_breaks[1:]] + [cue.end]
        for line_break, line_end in zip(line_breaks, line_ends, strict=False):
            is_blank = not self._text[line_break.end() : line_end].strip()
            if by_line or (not is_blank and self._speaker.match(self._text, line_break.end(), line_end)):
                yield start, line_break.start()
                start = line_break.end()
        yield start, cue.end

    def _tokens(self, start: int, end: int) -> list[CueToken]:
        tokens = []
        position = start
        for tag in self._timed_word_or_tag.finditer(self._text, start, end):
            if tag["time"]:
                continue
            if position < tag.start():
                tokens.append(self._text_token(position, tag.start()))
            mark = Code("mark", tag[0], starts=tag["starts"], ends=tag["ends"])
            tokens.append(CueToken(tag.start(), tag.end(), mark))
            position = tag.end()
        if position < end:
            tokens.append(self._text_token(position, end))
        return tokens

    def _text_token(self, start: int, end: int) -> CueToken:
        one_line = self._syntax.line_break.sub(" ", self._text[start:end]).replace("\t", " ")
        return CueToken(start, end, self._syntax.unescape(without_times(one_line)))


def without_outer_tags(tokens: list[CueToken]) -> list[CueToken]:
    """Drop the tags and the spaces at either end, but not a tag whose partner stands among the words."""
    pieces = [token.piece for token in tokens]
    with_words = [index for index, piece in enumerate(pieces) if isinstance(piece, str) and piece.strip()]
    start = with_words[0]
    end = with_words[-1] + 1

    inner_tags = [piece for piece in pieces[start:end] if isinstance(piece, Code)]
    started_inside = {tag.starts for tag in inner_tags if tag.starts}
    ended_inside = {tag.ends for tag in inner_tags if tag.ends}
    for piece in reversed(pieces[:start]):
        if not isinstance(piece, Code) or piece.starts not in ended_inside:
            break
        start -= 1
    for piece in pieces[end:]:
        if not isinstance(piece, Code) or piece.ends not in started_inside:
            break
        end += 1
    return tokens[start:end]
