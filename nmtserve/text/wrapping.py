"""Line breaks that only wrap a sentence, and those that are written as escapes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby, pairwise

import regex

from nmtserve.text.protect import Span
from nmtserve.text.punctuation import CLOSERS, ENDING, WIDE
from nmtserve.text.segments import LEADING
from nmtserve.text.words import Range

ESCAPES = {r"\n": "\n ", r"\N": "\n ", r"\r": "\n ", r"\r\n": "\n   ", r"\t": "\t "}  # at the same length
# A line that stops short of a sentence's end, and one line break before more text.
OPEN_LINE = regex.compile(
    rf"(?<=[^\s\p{{Sentence_Terminal}}…:：|])(?<![\p{{Sentence_Terminal}}…][{CLOSERS}]{{1,3}})"
    r" *+(?:\r\n|\n|\r) *+(?=\S)"
)
LINE_START = regex.compile(r"(?r)[^\n\r]*+")
LINE_REST = regex.compile(r"[^\n\r]*+")
CELLS = regex.compile(r"\t| \|")
LETTERED_ITEM = regex.compile(r"\(?\p{Ll}[.)]\s")
LOWER_CASE = regex.compile(r"""["'“‘„(]?\p{Ll}""")
CAPITAL = regex.compile(r"\W{0,3}+(?!\p{Ll})\w")  # or a letter that has no case
CASELESS = regex.compile(r"\W{0,3}+\p{Lo}")
SENTENCE_END = regex.compile(rf"[\p{{Sentence_Terminal}}…](?:[{CLOSERS}]|\Z)|[。！？]|:\s*\Z")
FIRST_WORD = regex.compile(r"\S{0,20}")
LOWER_CASE_END = regex.compile(r"(?r)\S \S+ \p{Ll}+")
SHORT_LAST_WORD = regex.compile(r"(?r) \p{Ll}{1,3}")  # such as "of", in which a heading seldom ends
COMMAS = ",", "，", "、", "،"
COLUMNS = range(36, 101)
FEW_LINES, FILLED = 3, 0.6  # more lines that are emptier than this are a list


def is_escaped_break(text: str, span: Span) -> bool:
    r"""Not one that the text speaks of: Use \n here, or "\n"."""
    start, end, _ = span
    if text[start] != "\\" or text[start:end] not in ESCAPES:
        return False
    before, after = text[start - 1 : start], text[end : end + 1]
    return not (before == " " and after in " .,") and not (before and before in "\"'“‘" and after in "\"'”’")


def unescape(text: str, breaks: Sequence[Span]) -> str:
    parts, position = [], 0
    for start, end, _ in breaks:
        parts += [text[position:start], ESCAPES[text[start:end]]]
        position = end
    return "".join([*parts, text[position:]])


def wrapping_breaks(text: str) -> Iterator[Range]:
    """The breaks within a run of lines that starts like a sentence, goes on as one, and ends like one."""
    lines: list[Range] = []
    is_narrow = cache(lambda: max(map(columns, text.splitlines())) in COLUMNS)
    for gap in OPEN_LINE.finditer(text):
        if not lines or lines[-1][1] < gap.start():
            yield from breaks_within(text, lines, is_narrow)
            lines = [(span_of(LINE_START, text, 0, gap.start())[0], 0)]
        lines[-1] = lines[-1][0], gap.start()
        lines.append(span_of(LINE_REST, text, gap.end(), len(text)))
    yield from breaks_within(text, lines, is_narrow)


def span_of(pattern: regex.Pattern[str], text: str, start: int, end: int) -> Range:
    found = pattern.match(text, start, end)
    assert found  # the patterns match the empty string
    return found.span()


def breaks_within(text: str, places: list[Range], is_narrow: Callable[[], bool]) -> Iterator[Range]:
    """`is_narrow` says whether the whole text has a width at which people wrap."""
    if not (places and SENTENCE_END.search(text, places[0][0], places[-1][1])):
        return
    lines = [text[start:end] for start, end in places]
    widest = max(map(columns, lines))
    goes_on = [
        bool(LOWER_CASE.match(after) or (before.endswith(COMMAS) and CASELESS.match(after)))
        for before, after in pairwise(lines)
    ]
    is_prose = any(goes_on)

    def wraps(index: int) -> bool:
        before, after = lines[index : index + 2]
        if span_of(LEADING, after, 0, len(after))[1] or LETTERED_ITEM.match(after) or CELLS.search(before + after):
            return False
        ends_here = index > 0 and goes_on[index - 1] and LOWER_CASE_END.match(before) and SENTENCE_END.search(after)
        if goes_on[index] or ends_here:
            return True
        # Before a name, or in a script without case, only the line's width shows that it was wrapped.
        room = widest - columns(before) - (2 if WIDE.match(after) else span_of(FIRST_WORD, after, 0, len(after))[1])
        is_full = room <= widest // 10
        return is_full and (
            is_prose
            or bool((CASELESS.match(after) or SHORT_LAST_WORD.match(before)) and widest in COLUMNS and is_narrow())
        )

    for is_wrapped, group in groupby(range(len(goes_on)), wraps):
        run = list(group) if is_wrapped else []
        first = next((index for index in run if starts_a_sentence(lines[index])), len(lines))
        last = next((index for index in reversed(run) if SENTENCE_END.search(lines[index + 1])), -1)
        widths = [columns(line) for line in lines[first : last + 1]]
        if len(widths) <= FEW_LINES or sum(widths) >= FILLED * len(widths) * max(widths):
            yield from ((places[index][1], places[index + 1][0]) for index in range(first, last + 1))


def starts_a_sentence(line: str) -> bool:
    """At its start, or after another."""
    return bool(CAPITAL.match(line, span_of(LEADING, line, 0, len(line))[1]) or SENTENCE_END.search(line))


def columns(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(WIDE.findall(line))


def ends_a_sentence(line: str) -> bool:
    return not line.strip() or bool(ENDING.search(line.rstrip()))


def passages_of_lines(lines: list[str], number: int, split_lines: bool | None) -> Iterator[tuple[int, str]]:
    """Lines that a sentence runs over as one text, with the number of the first. Each has its language detected."""
    text = "".join(lines)
    breaks = wrapping_breaks(text) if split_lines is None else ()
    wrapped = {start + len(text[start:end].rstrip(" ")) for start, end in breaks}
    first = 0
    for count, end in enumerate(accumulate(map(len, lines)), 1):
        runs_on = not ends_a_sentence(lines[count - 1]) if split_lines is False else end in wrapped
        if count == len(lines) or not runs_on:
            yield number + first, "".join(lines[first:count])
            first = count
