"""Line breaks that only wrap a sentence, and those that are written as escapes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

import regex

from nmtserve.text.protect import Span, blank_out
from nmtserve.text.punctuation import CLOSERS, ENDING, WIDE
from nmtserve.text.segments import LEADING, shield
from nmtserve.text.words import Range

ESCAPES = {r"\n": "\n ", r"\N": "\n ", r"\r": "\n ", r"\r\n": "\n   ", r"\t": "\t "}  # at the same length
# A line that stops short of a sentence's end, and one line break before more text.
AFTER_OPEN_LINE = rf"(?<=[^\s\p{{Sentence_Terminal}}…:：|])(?<![\p{{Sentence_Terminal}}…][{CLOSERS}]{{1,3}})"
ONE_BREAK = r" *+(?:\r\n|\n|\r) *+(?=\S)"
BREAK_AFTER_OPEN_LINE = regex.compile(AFTER_OPEN_LINE + ONE_BREAK)
LINE_START = regex.compile(r"(?r)[^\n\r]*+")
LINE_REST = regex.compile(r"[^\n\r]*+")
CELLS = regex.compile(r"\t| \|")
LETTERED_ITEM = regex.compile(r"\(?\p{Ll}[.)]\s")  # a) or (b)
LOWER_CASE = regex.compile(r"""["'“‘„(]?\p{Ll}""")
CAPITAL = regex.compile(r"\W{0,3}+(?!\p{Ll})\w")  # or a letter that has no case
CASELESS = regex.compile(r"\W{0,3}+\p{Lo}")
SENTENCE_END = regex.compile(rf"[\p{{Sentence_Terminal}}…](?:[{CLOSERS}]|\Z)|[。！？]|:\s*\Z")
FIRST_WORD = regex.compile(r"\S{0,20}")
LOWER_CASE_END = regex.compile(r"(?r)\S \S+ \p{Ll}+")  # three words or more, the last in lower case
SHORT_LAST_WORD = regex.compile(r"(?r) \p{Ll}{1,3}")  # such as "of", in which a heading seldom ends
COMMAS = ",", "，", "、", "،"
USUAL_WIDTHS = range(36, 101)  # the columns at which people wrap
# More lines than FEW_LINES that fill a smaller share of their width than LEAST_FILL are a list.
FEW_LINES = 3
LEAST_FILL = 0.6


def is_escaped_break(text: str, span: Span) -> bool:
    r"""Return whether a span is an escape for a break, and not one that the text speaks of: Use \n here, or "\n"."""
    start, end, _ = span
    if text[start] != "\\" or text[start:end] not in ESCAPES:
        return False
    before = text[start - 1 : start]
    after = text[end : end + 1]
    stands_alone = before == " " and after in " .,"
    is_quoted = before != "" and before in "\"'“‘" and after in "\"'”’"
    return not (stands_alone or is_quoted)


def unescape(text: str, breaks: Sequence[Span]) -> str:
    """Return the text with real breaks for these escapes, at the same length."""
    parts = []
    position = 0
    for start, end, _ in breaks:
        parts += [text[position:start], ESCAPES[text[start:end]]]
        position = end
    parts.append(text[position:])
    return "".join(parts)


def without_wrapping(text: str, spans: Sequence[Span]) -> str:
    """Return the text with spaces for the line breaks that only wrap a sentence. Those inside a span stay."""
    return blank_out(text, [Span(*line_break) for line_break in wrapping_breaks(shield(text, spans))])


def wrapping_breaks(text: str) -> Iterator[Range]:
    """Yield the breaks within each run of lines that starts like a sentence, goes on as one, and ends like one."""

    @cache
    def has_usual_width() -> bool:
        return max(map(columns, text.splitlines())) in USUAL_WIDTHS

    for places in open_paragraphs(text):
        paragraph_start, _ = places[0]
        _, paragraph_end = places[-1]
        if not SENTENCE_END.search(text, paragraph_start, paragraph_end):
            continue
        paragraph = OpenParagraph([text[start:end] for start, end in places], has_usual_width)
        for index in paragraph.wrapped_lines():
            _, line_end = places[index]
            next_start, _ = places[index + 1]
            yield line_end, next_start


def open_paragraphs(text: str) -> Iterator[list[Range]]:
    """Yield each run of two or more lines of which all but the last stop short of a sentence's end."""
    lines: list[Range] = []
    line_start = 0
    line_end = -1
    for gap in BREAK_AFTER_OPEN_LINE.finditer(text):
        if line_end < gap.start():  # the break is not the one after the run's last line
            if lines:
                yield [*lines, (line_start, line_end)]
            lines = []
            line_start, _ = span_of(LINE_START, text, 0, gap.start())
        lines.append((line_start, gap.start()))
        line_start, line_end = span_of(LINE_REST, text, gap.end(), len(text))
    if lines:
        yield [*lines, (line_start, line_end)]


class OpenParagraph:
    """Neighbouring lines that may be wrapped prose. `has_usual_width` tells that of the whole text."""

    def __init__(self, lines: list[str], has_usual_width: Callable[[], bool]) -> None:
        self._lines = lines
        self._has_usual_width = has_usual_width
        self._width = max(map(columns, lines))
        self._goes_on = [plainly_goes_on(line, next_line) for line, next_line in pairwise(lines)]
        self._is_prose = any(self._goes_on)

    def wrapped_lines(self) -> Iterator[int]:
        """Yield the index of each line whose sentence goes on in the next."""
        lines = self._lines
        for is_wrapped, group in groupby(range(len(lines) - 1), self._looks_wrapped):
            if not is_wrapped:
                continue
            run = list(group)
            first = next((index for index in run if starts_a_sentence(lines[index])), len(lines))
            last = next((index for index in reversed(run) if SENTENCE_END.search(lines[index + 1])), -1)
            if not is_list(lines[first : last + 1]):
                yield from range(first, last + 1)

    def _looks_wrapped(self, index: int) -> bool:
        line, next_line = self._lines[index : index + 2]
        if match_length(LEADING, next_line) or LETTERED_ITEM.match(next_line) or CELLS.search(line + next_line):
            return False
        if self._goes_on[index]:
            return True
        is_mid_sentence = index > 0 and self._goes_on[index - 1] and LOWER_CASE_END.match(line)
        if is_mid_sentence and SENTENCE_END.search(next_line):
            return True

        # Before a name, or in a script without case, only the line's width shows that it was wrapped.
        next_word_width = 2 if WIDE.match(next_line) else match_length(FIRST_WORD, next_line)
        room = self._width - columns(line) - next_word_width
        if room > self._width // 10:
            return False
        if self._is_prose:
            return True
        may_go_on = bool(CASELESS.match(next_line) or SHORT_LAST_WORD.match(line))
        return may_go_on and self._width in USUAL_WIDTHS and self._has_usual_width()


def plainly_goes_on(line: str, next_line: str) -> bool:
    """Return whether the next line starts in lower case or, in a script without case, follows a comma."""
    return bool(LOWER_CASE.match(next_line) or (line.endswith(COMMAS) and CASELESS.match(next_line)))


def is_list(lines: list[str]) -> bool:
    """Return whether the lines are too many and too ragged to be wrapped prose."""
    if len(lines) <= FEW_LINES:
        return False
    widths = [columns(line) for line in lines]
    return sum(widths) < LEAST_FILL * len(widths) * max(widths)


def starts_a_sentence(line: str) -> bool:
    """Return whether a sentence starts in a line: at its start, or after another."""
    return bool(CAPITAL.match(line, match_length(LEADING, line)) or SENTENCE_END.search(line))


def ends_a_sentence(line: str) -> bool:
    """Return whether a line is blank, or ends as a sentence does."""
    return not line.strip() or bool(ENDING.search(line.rstrip()))


def span_of(pattern: regex.Pattern[str], text: str, start: int, end: int) -> Range:
    found = pattern.match(text, start, end)
    assert found  # the patterns match the empty string
    return found.span()


def match_length(pattern: regex.Pattern[str], line: str) -> int:
    found = pattern.match(line)
    return found.end() if found else 0


def columns(line: str) -> int:
    """Return a line's width on a terminal, where a wide character takes two columns."""
    return len(line) if line.isascii() else len(line) + len(WIDE.findall(line))


def passages_of_lines(lines: list[str], number: int, split_lines: bool | None) -> Iterator[tuple[int, str]]:
    """Join the lines that a sentence runs over, and yield each passage with the number of its first line.

    `number` is that of `lines[0]`. Each passage has its language detected by itself.
    """
    text = "".join(lines)
    breaks = wrapping_breaks(text) if split_lines is None else ()
    wrapped_line_ends = {start + len(text[start:end].rstrip(" ")) for start, end in breaks}

    first = 0
    line_end = 0
    for index, line in enumerate(lines):
        line_end += len(line)
        runs_on = not ends_a_sentence(line) if split_lines is False else line_end in wrapped_line_ends
        if index == len(lines) - 1 or not runs_on:
            yield number + first, "".join(lines[first : index + 1])
            first = index + 1
