"""A sentence is translated whole across its cues, and then shared out over them again."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from nmtserve.documents.document import Document, Paragraph, Segment, Translations, has_letters
from nmtserve.documents.inline import Code, Inline, Piece, flattened, plain, with_ranges
from nmtserve.documents.subtitles.lines import BOUNDARY, share_out, wrap

LONGEST_PAUSE = 3.0  # seconds within a sentence
MOST_CUES = 8  # of one sentence; captions that a machine made have no punctuation
ENDED = regex.compile(r"""(?r)(?:(?<!\.\.|\b(?:Mr|Mrs|Ms|Dr|St))[\p{Sentence_Terminal}]|[\])♪:])["'”’»]?""")
BROKEN_OFF = regex.compile(r"(?r)(?:\.\.\.|…|--|—)")
SPEAKER = r"[-–—]\s*|>>\s*|♪\s*|\p{Lu}[\p{Lu}\d .'-]{1,24}:\s+"


class Cue(NamedTuple):
    start: int  # of its text in the file
    end: int
    times: tuple[float, float]
    voice: str  # a sentence goes on only within one
    line: int


class CueSyntax(NamedTuple):
    tag: regex.Pattern[str]  # its groups `starts` and `ends` name a range
    line_break: regex.Pattern[str]
    unescape: Callable[[str], str]
    escape: Callable[[str], str]
    wraps_by_itself: bool = False


class Turn(NamedTuple):
    """What one speaker says in one cue, without the tags and the name around it."""

    start: int
    end: int
    cue: Cue
    starts_anew: bool
    pieces: list[Piece]


def read_cues(text: str, cues: Sequence[Cue], syntax: CueSyntax, new_line: str) -> Document:
    turns = [turn for cue in cues for turn in turns_of(text, cue, syntax)]

    def paragraph_of(sentence: list[Turn]) -> Paragraph:
        inline = Inline(joined(sentence))

        def laid_out(turn: Turn, words: str) -> str:
            is_broken = syntax.line_break.search(text, turn.start, turn.end) or not syntax.wraps_by_itself
            return new_line.join(wrap(words, syntax.tag)) if is_broken else words

        def shared_out(translation: str) -> list[str]:
            if translation == inline.xml:
                return [text[turn.start : turn.end] for turn in sentence]
            written = "".join(write(inline.decode(translation), syntax))
            return [*map(laid_out, sentence, share_out(written, len(sentence), syntax.tag))]

        segment = Segment(inline.xml, "xml", f"line {sentence[0].cue.line}")
        return Paragraph(segment, [(turn.start, turn.end) for turn in sentence], shared_out)

    paragraphs = [*map(paragraph_of, in_sentences(turns))]

    def merge(translations: Translations, _: str) -> bytes:
        parts, position = [], 0
        for segment, ranges, shared_out in paragraphs:
            translation = translations.get(segment.text, segment.text)
            for (start, end), words in zip(ranges, shared_out(translation), strict=True):
                parts += [text[position:start], words]
                position = end
        return "".join([*parts, text[position:]]).encode()

    return Document([paragraph.segment for paragraph in paragraphs], merge, paragraphs)


def turns_of(text: str, cue: Cue, syntax: CueSyntax) -> Iterator[Turn]:
    tag = syntax.tag.pattern
    speaker = regex.compile(rf"(?:{tag}|\s)*+(?:(?P<name>{SPEAKER})|(?<=<v[ .][^<>]*>\s*))")
    breaks = [
        each
        for each in syntax.line_break.finditer(text, cue.start, cue.end)
        if speaker.match(text, each.end(), cue.end)
    ]
    for start, end in zip(
        [cue.start, *(each.end() for each in breaks)], [*(each.start() for each in breaks), cue.end], strict=True
    ):
        name = speaker.match(text, start, end)
        starts_anew = start > cue.start or bool(name and name["name"])
        start = name.end() if name else start
        parts: list[tuple[int, int, Piece]] = []
        for found in syntax.tag.finditer(text, start, end):
            parts += [(start, found.start(), "")] * (start < found.start())
            parts.append((*found.span(), Code("mark", found[0], starts=found["starts"], ends=found["ends"])))
            start = found.end()
        parts += [(start, end, "")] * (start < end)
        parts = [
            (a, b, code or syntax.unescape(syntax.line_break.sub(" ", text[a:b]).replace("\t", " ")))
            for a, b, code in parts
        ]
        if has_letters(plain([piece for *_, piece in parts])) or any(
            map(str.isdigit, plain([piece for *_, piece in parts]))
        ):
            parts = without_frame(parts)
            yield Turn(parts[0][0], parts[-1][1], cue, starts_anew, with_ranges([piece for *_, piece in parts]))


def without_frame(parts: list[tuple[int, int, Piece]]) -> list[tuple[int, int, Piece]]:
    """Without the tags at either end, unless their partner stands among the words."""
    words = [index for index, (*_, piece) in enumerate(parts) if isinstance(piece, str) and piece.strip()]
    first, last = words[0], words[-1]
    inner = [piece for *_, piece in parts[first:last] if isinstance(piece, Code)]
    opened, closed = {code.starts for code in inner} - {None}, {code.ends for code in inner} - {None}
    while first and isinstance(code := parts[first - 1][2], Code) and code.starts in closed:
        first -= 1
    while last + 1 < len(parts) and isinstance(code := parts[last + 1][2], Code) and code.ends in opened:
        last += 1
    return parts[first : last + 1]


def in_sentences(turns: Sequence[Turn]) -> Iterator[list[Turn]]:
    sentence: list[Turn] = []
    for turn in turns:
        if sentence and (len(sentence) == MOST_CUES or not goes_on(sentence[-1], turn)):
            yield sentence
            sentence = []
        sentence.append(turn)
    yield from [sentence] if sentence else ()


def goes_on(before: Turn, after: Turn) -> bool:
    said, follows = plain(before.pieces).strip(), plain(after.pieces).lstrip()
    pause = after.cue.times[0] - before.cue.times[1]
    if after.starts_anew or before.cue.voice != after.cue.voice or not -1 < pause < LONGEST_PAUSE:
        return False
    # A capital may start a name, but after a cue of a word or two it more likely starts another title.
    is_title = follows[:1].isupper() and len(said.split()) < 3 and said[-1].isalnum()
    return not (ENDED.match(said) or BROKEN_OFF.match(said) or follows[:1] in "[(" or is_title)


def joined(turns: Sequence[Turn]) -> list[Piece]:
    pieces = list(turns[0].pieces)
    for turn in turns[1:]:
        pieces += [" ", Code("mark", BOUNDARY), *turn.pieces]
    return pieces


def write(pieces: Sequence[Piece], syntax: CueSyntax) -> Iterator[str]:
    return (syntax.escape(piece) if isinstance(piece, str) else piece.opening for piece in flattened(pieces))
