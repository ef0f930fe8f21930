"""Joins turns into sentences, which are the segments, and puts each translation back where its turns were."""

from collections.abc import Iterable, Iterator, Sequence

import regex

from nmtserve.documents.document import Document, Paragraph, Segment, Translations
from nmtserve.documents.inline import Code, InlineXml, Piece, flattened, plain_text
from nmtserve.documents.subtitles.cues import Cue, CueSyntax
from nmtserve.documents.subtitles.lines import BOUNDARY, share_out, wrap
from nmtserve.documents.subtitles.turns import Turn, TurnReader

# Between two cues of one sentence, in seconds.
LONGEST_PAUSE = 3.0
LONGEST_OVERLAP = 1.0
MOST_CUES = 8  # of one sentence; captions that a machine made have no punctuation
MOST_WORDS_OF_TITLE = 2

# These two match backwards, from the end of a turn.
TERMINAL = r"(?<!\.\.|\b(?:Mr|Mrs|Ms|Dr|St))\p{Sentence_Terminal}"  # Go. but not Go... or Mr.
OTHER_ENDING = r"[\])♪:]"  # [door closes]
CLOSING_QUOTE = "[\"'”’»]"
ENDED = regex.compile(f"(?r)(?:{TERMINAL}|{OTHER_ENDING}){CLOSING_QUOTE}?")
BROKEN_OFF = regex.compile(r"(?r)(?:\.\.\.|…|--|—)")


def read_cues(text: str, cues: Sequence[Cue], syntax: CueSyntax, line_break: str) -> Document:
    """Return a document with a segment for each sentence. `line_break` is what to write between a cue's lines."""
    reader = TurnReader(text, syntax)
    turns = [turn for cue in cues for turn in reader.turns_of(cue)]
    paragraphs = [paragraph_of(sentence, text, syntax, line_break) for sentence in group_into_sentences(turns)]

    def merge(translations: Translations, _language: str) -> bytes:
        chunks = []
        position = 0
        for paragraph in paragraphs:
            source = paragraph.segment.text
            shares = paragraph.write(translations.get(source, source))
            for (start, end), share in zip(paragraph.ranges, shares, strict=True):
                chunks += [text[position:start], share]
                position = end
        chunks.append(text[position:])
        return "".join(chunks).encode()

    return Document([paragraph.segment for paragraph in paragraphs], merge, paragraphs)


def group_into_sentences(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    sentence: list[Turn] = []
    for turn in turns:
        if sentence and (len(sentence) == MOST_CUES or not sentence_goes_on(sentence[-1], turn)):
            yield sentence
            sentence = []
        sentence.append(turn)
    if sentence:
        yield sentence


def sentence_goes_on(before: Turn, after: Turn) -> bool:
    if after.has_new_speaker or before.cue.voice != after.cue.voice:
        return False
    pause = after.cue.start_time - before.cue.end_time
    if not -LONGEST_OVERLAP < pause < LONGEST_PAUSE:
        return False

    said = plain_text(before.pieces).strip()
    follows = plain_text(after.pieces).lstrip()
    if ENDED.match(said) or BROKEN_OFF.match(said) or follows.startswith(("[", "(")):
        return False
    # A capital may start a name, but after a cue of a word or two it more likely starts another title.
    may_be_title = len(said.split()) <= MOST_WORDS_OF_TITLE and said[-1].isalnum()
    return not (may_be_title and follows[0].isupper())


def paragraph_of(sentence: list[Turn], text: str, syntax: CueSyntax, line_break: str) -> Paragraph:
    """Return the segment for a sentence of the file's text, with the way to share its translation out."""
    inline = InlineXml(join_turns(sentence))

    def lay_out(share: str, turn: Turn) -> str:
        if syntax.wraps_by_itself and not syntax.line_break.search(text, turn.start, turn.end):
            return share
        return line_break.join(wrap(share, syntax.tag))

    def write(translation: str) -> list[str]:
        if translation == inline.xml:
            return [text[turn.start : turn.end] for turn in sentence]
        cue_text = write_pieces(inline.decode(translation), syntax)
        shares = share_out(cue_text, len(sentence), syntax.tag)
        return [lay_out(share, turn) for share, turn in zip(shares, sentence, strict=False)]

    segment = Segment(inline.xml, "xml", f"line {sentence[0].cue.line_number}")
    return Paragraph(segment, [(turn.start, turn.end) for turn in sentence], write)


def join_turns(turns: Sequence[Turn]) -> list[Piece]:
    """Return the turns' pieces with a mark between each two, which the alignment carries into the translation."""
    pieces = list(turns[0].pieces)
    for turn in turns[1:]:
        pieces += [" ", Code("mark", BOUNDARY), *turn.pieces]
    return pieces


def write_pieces(pieces: Sequence[Piece], syntax: CueSyntax) -> str:
    return "".join([syntax.escape(piece) if isinstance(piece, str) else piece.opening for piece in flattened(pieces)])
