"""Joins turns into sentences, which are the segments, and puts each translation back where its turns were."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import regex

from nmtserve.documents.document import Document, Paragraph, Segment, document_of_paragraphs
from nmtserve.documents.inline import Code, InlineXml, Piece, flattened, plain_text
from nmtserve.documents.subtitles.cues import LONGEST_PAUSE, Cue, CueSyntax
from nmtserve.documents.subtitles.lines import BOUNDARY, share_out, wrap
from nmtserve.documents.subtitles.rolling import spoken_turns
from nmtserve.documents.subtitles.timing import with_times_of
from nmtserve.documents.subtitles.turns import Turn, TurnReader

LONGEST_OVERLAP = 1.0  # of two cues of one sentence, in seconds
MOST_CUES = 8  # of one sentence; captions that a machine made have no punctuation
MOST_WORDS_OF_TITLE = 2

# These two match backwards, from the end of a turn.
TERMINAL = r"(?<!\.\.|\b(?:Mr|Mrs|Ms|Dr|St))\p{Sentence_Terminal}"  # Go. but not Go... or Mr.
OTHER_ENDING = r"[\])♪:]"  # [door closes]
CLOSING_QUOTE = "[\"'”’»]"
ENDED = regex.compile(f"(?r)(?:{TERMINAL}|{OTHER_ENDING}){CLOSING_QUOTE}?")
BROKEN_OFF = regex.compile(r"(?r)(?:\.\.\.|…|--|—)")


class Showing(NamedTuple):
    """A place in the file that shows a share of a sentence."""

    turn: Turn
    sentence_index: int
    share_index: int


def read_cues(text: str, cues: Sequence[Cue], syntax: CueSyntax, line_break: str) -> Document:
    """Return a document with a segment for each sentence. `line_break` is what to write between a cue's lines."""
    turns = list(spoken_turns(TurnReader(text, syntax), cues))
    sentences = list(group_into_sentences(turns))
    writer = SentenceWriter(text, syntax, line_break)
    # Paragraphs are in the file's order, so a sentence is several where its repeats alternate with another's lines.
    stretches = groupby(showings_of(sentences), key=attrgetter("sentence_index"))
    paragraphs = [writer.paragraph_of(sentences[index], list(showings)) for index, showings in stretches]
    return document_of_paragraphs(text.encode(), text, paragraphs)


def group_into_sentences(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    sentence: list[Turn] = []
    for turn in turns:
        if sentence and (len(sentence) == MOST_CUES or not sentence_goes_on(sentence[-1], turn)):
            yield sentence
            sentence = []
        sentence.append(turn)
    if sentence:
        yield sentence


def showings_of(sentences: list[list[Turn]]) -> list[Showing]:
    """Return the turns of the sentences and their repeats, in the order of the file."""
    showings = []
    for sentence_index, sentence in enumerate(sentences):
        for share_index, turn in enumerate(sentence):
            showings += [Showing(shown, sentence_index, share_index) for shown in (turn, *turn.repeats)]
    return sorted(showings, key=lambda showing: showing.turn.start)


def sentence_goes_on(before: Turn, after: Turn) -> bool:
    if after.has_new_speaker or before.cue.voice != after.cue.voice:
        return False
    if not follows_in_time(before, after):
        return False

    said = plain_text(before.pieces).strip()
    follows = plain_text(after.pieces).lstrip()
    if ENDED.match(said) or BROKEN_OFF.match(said) or follows.startswith(("[", "(")):
        return False
    # A capital may start a name, but after a cue of a word or two it more likely starts another title.
    may_be_title = len(said.split()) <= MOST_WORDS_OF_TITLE and said[-1].isalnum()
    return not (may_be_title and follows[0].isupper())


def follows_in_time(before: Turn, after: Turn) -> bool:
    if any(shown.cue == after.cue for shown in (before, *before.repeats)):
        return True
    pause = after.cue.start_time - before.cue.end_time
    return -LONGEST_OVERLAP < pause < LONGEST_PAUSE


class SentenceWriter:
    """Writes the translations of one file's sentences as the text of its cues."""

    def __init__(self, text: str, syntax: CueSyntax, line_break: str) -> None:
        self._text = text
        self._syntax = syntax
        self._line_break = line_break

    def paragraph_of(self, sentence: list[Turn], showings: list[Showing]) -> Paragraph:
        """Return the segment for a sentence, with the way to share its translation out over those places."""
        inline = InlineXml(join_turns(sentence))
        ranges = [(showing.turn.start, showing.turn.end) for showing in showings]

        def write(translation: str) -> list[str]:
            if translation == inline.xml:
                return [self._text[start:end] for start, end in ranges]
            cue_text = write_pieces(inline.decode(translation), self._syntax)
            shares = share_out(cue_text, len(sentence), self._syntax.tag)
            return [self._lay_out(shares[index], turn, sentence[index]) for turn, _, index in showings]

        segment = Segment(inline.xml, "xml", f"line {sentence[0].cue.line_number}")
        is_rolling = any(turn.repeats for turn in sentence)  # then the ranges may not cover all of the sentence
        return Paragraph(segment, ranges, write, context=inline.xml if is_rolling else "")

    def _lay_out(self, share: str, turn: Turn, first_showing: Turn) -> str:
        """Return a share as the text for a turn, which may repeat the one that was translated."""
        syntax = self._syntax
        source = self._text[turn.start : turn.end]
        if turn.pieces != first_showing.pieces:  # the share's tags are not this turn's
            share = syntax.tag.sub("", share)
        is_left_to_player = syntax.wraps_by_itself and not syntax.line_break.search(source)
        if not turn.is_one_line and not is_left_to_player:
            share = self._line_break.join(wrap(share, syntax.tag))
        return with_times_of(source, share, syntax.tag)


def join_turns(turns: Sequence[Turn]) -> list[Piece]:
    """Return the turns' pieces with a mark between each two, which the alignment carries into the translation."""
    pieces = list(turns[0].pieces)
    for turn in turns[1:]:
        pieces += [" ", Code("mark", BOUNDARY), *turn.pieces]
    return pieces


def write_pieces(pieces: Sequence[Piece], syntax: CueSyntax) -> str:
    return "".join([syntax.escape(piece) if isinstance(piece, str) else piece.opening for piece in flattened(pieces)])
