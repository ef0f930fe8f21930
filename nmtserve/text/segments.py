"""Cuts a text into the ranges that a model translates. What lies between them is copied."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import regex
import sentencex

from nmtserve.text.protect import Span, cover, spans_in
from nmtserve.text.verbatim import EMOJI
from nmtserve.text.words import UNSPACED, Range

LINE = regex.compile(r"(?:[^\n\r\v\f\t\x1c-\x1e\x85\u2028\u2029|]++|(?<!\s)\|)++")  # tabs and " |" separate cells
# sentencex never splits inside these.
QUOTES_AND_BRACKETS = regex.compile(r"""["“”„«»‹›‘()\[\]「」『』]|(?<!\w)['’]|['’](?!\w)""")
UNUSUAL_SPACE = regex.compile(r"[^\S ]")
NOT_SPACE = regex.compile(r"[^\s\x1c-\x1f]")  # as str.strip has it
TERMINAL = r"\p{Sentence_Terminal}…"
MAY_SPLIT = regex.compile(rf"[{TERMINAL}][^\w{TERMINAL}]*+\w")  # a word somewhere after a sentence end
CLOSING_MARKS = regex.compile(r"""["”“’'»«›)\]」』]*(?:\s[»›])?""")  # after a sentence's last mark
# A lower-case word carries a sentence on after a quotation or an ellipsis: "Why?" he asked.
CARRIES_ON = regex.compile(r"""(?<=["”“’'»)\]…]|\.\.)\s+\p{Ll}|\s*[,;:]""")
SENTENCE_END_BEFORE = regex.compile(r"""(?r)\w\w[.!?]["”’)]?""")  # (?r) matches backwards
STARTS_AS_EMOJI = regex.compile(EMOJI)

# What is trimmed from the ends of a sentence.
BLANKS = r"[\s\ufeff\u200b]+"
BULLET = r"[-–—*+•◦▪‣·>#|=]+"  # - or ##
ITEM_NUMBER = r"\d{1,3}[.)]|\(\d{1,3}\)"  # 2. or (2)
CHECKBOX = r"\[[ xX]\]"  # [x]
CLOSING_RULE = r"(?<=\s)[-–—*#|=]+"  # the end of "== Title =="
LAST_EMOJI = (  # one pictograph, with the joiners and selectors that follow it: ❤️
    r"(?![©®])[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}][\u200d\ufe0f\U000e0020-\U000e007f]*"
)
LEADING = regex.compile(rf"(?:{BLANKS}|(?:{BULLET}|{ITEM_NUMBER}|{CHECKBOX})(?=\s)|{EMOJI})*+", regex.V1)
TRAILING = regex.compile(rf"(?r)(?:{BLANKS}|{CLOSING_RULE}|{LAST_EMOJI})")

WINDOW = 4000  # characters of a long line that are split at once
WINDOW_CONTEXT = 500  # characters on either side of those
LONGEST_SEGMENT = 2000  # characters; longer ones are cut before they are tokenized, which keeps time linear

# Where to cut a sentence, best first: after the match.
CLAUSE_CUTS = [
    regex.compile(r"[;:.!?]\s|\s[-–—]+\s|[；：。—]"),
    regex.compile(r",\s|[，、]"),
]
WORD_CUTS = [
    regex.compile(r"\s"),
    regex.compile(rf"[\W{UNSPACED}](?!\p{{M}})"),
]
ANY_CUT = regex.compile(r"(?s).")


def shield(text: str, spans: Sequence[Span]) -> str:
    """Return the text with a plain word in place of each span, so that no cut falls inside one."""
    if not spans:
        return text
    parts = []
    position = 0
    for start, end, term in spans:
        if STARTS_AS_EMOJI.match(text, start):
            continue
        # A footnote or a closing tag after a sentence's end belongs to neither sentence.
        is_between = not term and SENTENCE_END_BEFORE.match(text, 0, start) and not text[end : end + 1].strip()
        filler = " " if is_between else "x"
        parts.append(text[position:start])
        parts.append((filler * (end - start)).capitalize())
        position = end
    parts.append(text[position:])
    return "".join(parts)


def find_segments(text: str, language: str, *, sentences: bool = True, lines: bool = True) -> Iterator[Range]:
    """Yield the ranges to translate. `sentences` and `lines` say whether the end of one ends a segment."""
    line_ranges = map(regex.Match.span, LINE.finditer(text)) if lines else [(0, len(text))]
    for line_start, line_end in line_ranges:
        line = text[line_start:line_end]
        inner_ends = sentence_ends(line, language) if sentences else ()
        start = 0
        for end in [*inner_ends, len(line)]:
            first, last = trim(line[start:end])
            if first < last:
                yield line_start + start + first, line_start + start + last
            start = end


def sentence_ends(line: str, language: str) -> Iterator[int]:
    """Yield the end of each sentence in a line that another sentence follows."""
    if not MAY_SPLIT.search(line):
        return
    bare = UNUSUAL_SPACE.sub(" ", QUOTES_AND_BRACKETS.sub(" ", line))
    for start, stop in proposed_sentences(bare, language.partition("-")[0]):
        body = bare[start:stop].rstrip()
        closers = CLOSING_MARKS.match(line, start + len(body), stop)
        assert closers  # the pattern matches the empty string
        end = closers.end()
        # A list's number is no sentence, and only scripts without spaces end one in mid-word.
        ends_word = line[end : end + 1].isspace() or not body[-1:].isascii()
        if ends_word and any(map(str.isalpha, body)) and not CARRIES_ON.match(line, end):
            yield end


def proposed_sentences(line: str, language: str) -> Iterator[Range]:
    """Yield all but the last sentence that sentencex finds. It takes quadratic time, so it sees a window at a time."""
    for window_start in range(0, len(line), WINDOW):
        window_end = window_start + WINDOW
        offset = max(window_start - WINDOW_CONTEXT, 0)
        sentences = sentencex.get_sentence_boundaries(language, line[offset : window_end + WINDOW_CONTEXT])
        for sentence in sentences[:-1]:
            end = offset + sentence["end_index"]
            if window_start <= end < window_end:
                yield offset + sentence["start_index"], end


def trim(segment: str) -> Range:
    """Return the range of a sentence without the whitespace, bullets and emoji around it."""
    leading = LEADING.match(segment)
    start = leading.end() if leading else 0
    end = len(segment)
    while trailing := TRAILING.match(segment, 0, end):  # one by one, as repeating backwards takes quadratic time
        end = trailing.start()
    return start, end


def short_ranges(text: str, spans: Sequence[Span], start: int, end: int) -> Iterator[Range]:
    """Yield a segment in pieces that are not much over LONGEST_SEGMENT, unless a span is."""
    while end - start > LONGEST_SEGMENT:
        stop = min(start + 2 * LONGEST_SEGMENT, end)
        if spans_before := bisect_left(spans, (stop,)):  # the window must not end inside the last of them
            stop = min(max(stop, spans[spans_before - 1].end), end)

        if halves := halve(text[start:stop], spans_in(spans, start, stop)):
            (_, first_end), (second_start, _) = halves
        else:
            first_end = second_start = stop - start
        if first_end:
            yield start, start + first_end

        next_word = NOT_SPACE.search(text, start + second_start, end)
        start = next_word.start() if next_word else end
    if start < end:
        yield start, end


def halve(sentence: str, spans: Sequence[Span], *, clauses_only: bool = False) -> tuple[Range, Range] | None:
    """Return two pieces, cut at the best boundary near the middle, or None if there is no such boundary."""
    shielded = shield(sentence, spans)
    length = len(sentence)
    inside_span = cover(length, spans, inset=1)

    # Each kind of cut, with the margin that it must keep from both ends.
    usual_margin = length // 5
    searches = [(cut, usual_margin) for cut in CLAUSE_CUTS]
    if not clauses_only:
        searches += [(cut, usual_margin) for cut in (*WORD_CUTS, ANY_CUT)]
        searches.append((ANY_CUT, 0))

    for cut, margin in searches:
        matches = cut.finditer(shielded, margin, length - max(margin, 1))
        places = [match.end() for match in matches if not inside_span[match.end()]]
        if places:
            middle = min(places, key=lambda place: abs(2 * place - length))
            first_end = len(sentence[:middle].rstrip())
            second_start = length - len(sentence[middle:].lstrip())
            return (0, first_end), (second_start, length)
    return None
