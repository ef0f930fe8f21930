"""Cuts a text into the ranges that a model translates. What lies between them is copied."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import regex
import sentencex

from nmtserve.text.protect import EMOJI, Span, cover, spans_in
from nmtserve.text.words import UNSPACED, Range

LINE = regex.compile(r"(?:[^\n\r\v\f\t\x1c-\x1e\x85\u2028\u2029|]++|(?<!\s)\|)++")  # tabs and " |" separate cells
# sentencex never splits inside these.
BRACKETS = regex.compile(r"""["“”„«»‹›‘()\[\]「」『』]|(?<!\w)['’]|['’](?!\w)""")
SPACE = regex.compile(r"[^\S ]")
TERMINAL = r"\p{Sentence_Terminal}…"
MAY_SPLIT = regex.compile(rf"[{TERMINAL}][^\w{TERMINAL}]*+\w")  # a word somewhere after a sentence end
SENTENCE_END = regex.compile(r"""["”“’'»«›)\]」』]*(?:\s[»›])?""")
# A lower-case word carries a sentence on after a quotation or an ellipsis: "Why?" he asked.
CARRIES_ON = regex.compile(r"""(?<=["”“’'»)\]…]|\.\.)\s+\p{Ll}|\s*[,;:]""")
LEADING = regex.compile(
    rf"(?:[\s\ufeff\u200b]+|(?:[-–—*+•◦▪‣·>#|=]+|\d{{1,3}}[.)]|\(\d{{1,3}}\)|\[[ xX]\])(?=\s)|{EMOJI})*+", regex.V1
)
TRAILING = regex.compile(
    r"(?r)(?:[\s\ufeff\u200b]+|(?<=\s)[-–—*#|=]+"
    r"|(?![©®])[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}][\u200d\ufe0f\U000e0020-\U000e007f]*)"
)
NOT_SPACE = regex.compile(r"[^\s\x1c-\x1f]")  # as str.strip has it
ENDED = regex.compile(r"""(?r)\w\w[.!?]["”’)]?""")
STARTS_AS_EMOJI = regex.compile(EMOJI)
WINDOW, CONTEXT = 4000, 500  # characters
LONGEST_SEGMENT = 2000  # characters; longer ones are cut before they are tokenized, which keeps time linear
# Where to cut a sentence, best first: after the match.
CUTS = [
    regex.compile(pattern)
    for pattern in (r"[;:.!?]\s|\s[-–—]+\s|[；：。—]", r",\s|[，、]", r"\s", rf"[\W{UNSPACED}](?!\p{{M}})", r"(?s).")
]


def shield(text: str, spans: Sequence[Span]) -> str:
    """The text with a plain word in place of each span, so that no cut falls inside one."""
    if not spans:
        return text
    parts, position = [], 0
    for span in spans:
        if not STARTS_AS_EMOJI.match(text, span.start):
            # A footnote or a closing tag after a sentence's end belongs to neither sentence.
            is_between = (
                not span.term and ENDED.match(text, 0, span.start) and not text[span.end : span.end + 1].strip()
            )
            parts += [text[position : span.start], (" " if is_between else "x") * (span.end - span.start)]
            parts[-1] = parts[-1].capitalize()
            position = span.end
    return "".join([*parts, text[position:]])


def find_segments(text: str, language: str, *, sentences: bool = True, lines: bool = True) -> Iterator[Range]:
    for line_start, line_end in map(regex.Match.span, LINE.finditer(text)) if lines else [(0, len(text))]:
        line = text[line_start:line_end]
        start = 0
        for end in [*(sentence_ends(line, language) if sentences else ()), len(line)]:
            first, last = trim(line[start:end])
            if first < last:
                yield line_start + start + first, line_start + start + last
            start = end


def sentence_ends(line: str, language: str) -> Iterator[int]:
    if not MAY_SPLIT.search(line):
        return
    bare = SPACE.sub(" ", BRACKETS.sub(" ", line))
    for start, stop in boundaries(bare, language.partition("-")[0]):
        body = bare[start:stop].rstrip()
        closers = SENTENCE_END.match(line, start + len(body), stop)
        assert closers  # the pattern matches the empty string
        end = closers.end()
        # A list's number is no sentence, and only scripts without spaces end one in mid-word.
        ends_word = line[end : end + 1].isspace() or not body[-1:].isascii()
        if ends_word and any(map(str.isalpha, body)) and not CARRIES_ON.match(line, end):
            yield end


def boundaries(line: str, language: str) -> Iterator[Range]:
    """The sentences that another follows. sentencex takes quadratic time, so it sees a long line window by window."""
    for middle in range(0, len(line), WINDOW):
        first = max(middle - CONTEXT, 0)
        for sentence in sentencex.get_sentence_boundaries(language, line[first : middle + WINDOW + CONTEXT])[:-1]:
            if middle <= (end := first + sentence["end_index"]) < middle + WINDOW:
                yield first + sentence["start_index"], end


def trim(segment: str) -> Range:
    """Leave out the whitespace, bullets and emoji around a sentence."""
    start, end = leading.end() if (leading := LEADING.match(segment)) else 0, len(segment)
    while trailing := TRAILING.match(segment, 0, end):  # one by one, as repeating backwards takes quadratic time
        end = trailing.start()
    return start, end


def short_ranges(text: str, spans: Sequence[Span], start: int, end: int) -> Iterator[Range]:
    """A segment in pieces that are not much over LONGEST_SEGMENT, unless a span is."""
    while end - start > LONGEST_SEGMENT:
        stop = min(start + 2 * LONGEST_SEGMENT, end)
        if last := bisect_left(spans, (stop,)):
            stop = min(max(stop, spans[last - 1].end), end)
        window = text[start:stop]
        (_, first_end), (second_start, _) = halve(window, spans_in(spans, start, stop)) or (
            (0, len(window)),
            (len(window), 0),
        )
        if first_end:
            yield start, start + first_end
        start = word.start() if (word := NOT_SPACE.search(text, start + second_start, end)) else end
    if start < end:
        yield start, end


def halve(sentence: str, spans: Sequence[Span], *, clauses_only: bool = False) -> tuple[Range, Range] | None:
    """Two pieces, cut at the best boundary near the middle."""
    shielded, length = shield(sentence, spans), len(sentence)
    inside = cover(length, spans, inset=1)
    margin = length // 5
    attempts = [(cut, margin) for cut in (CUTS[:2] if clauses_only else CUTS)]
    for cut, margin in attempts if clauses_only else [*attempts, (CUTS[-1], 0)]:
        places = [match.end() for match in cut.finditer(shielded, margin, length - max(margin, 1))]
        if places := [place for place in places if not inside[place]]:
            middle = min(places, key=lambda place: abs(2 * place - length))
            return (0, len(sentence[:middle].rstrip())), (length - len(sentence[middle:].lstrip()), length)
    return None
