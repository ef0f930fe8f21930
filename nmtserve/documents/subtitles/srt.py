"""SubRip and WebVTT, whose cues are a line of times and the lines of text after it."""

import html
from collections.abc import Iterator
from itertools import takewhile

import regex

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Document
from nmtserve.documents.encoding import decode
from nmtserve.documents.subtitles.cues import LINE, SPACES_BEFORE_BREAK, TIME, Cue, CueSyntax, seconds
from nmtserve.documents.subtitles.sentences import read_cues

TIMES = regex.compile(rf"[\ufeff\s]*(?P<start>{TIME})\s*-->\s*(?P<end>{TIME})")
LINE_BREAK = regex.compile(rf"{SPACES_BEFORE_BREAK}(?:\r\n?|\n) *")
# <i>, </i>, <00:01.000> or {\an8}
TAG = regex.compile(r"<(?:/(?P<ends>[A-Za-z]+)|(?P<starts>[A-Za-z]+)|\d)[^<>\r\n]{0,200}>|\{\\[^{}\r\n]{0,200}\}")
VOICE = regex.compile(r"<v[ .][^<>]*>")  # <v Ann>
OTHER_BLOCK = regex.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")  # NOTE a remark
BLANK = "\ufeff \r\n"

SUBRIP = CueSyntax(TAG, LINE_BREAK, unescape=str, escape=lambda text: text.replace("-->", "→"))
WEBVTT = CueSyntax(TAG, LINE_BREAK, unescape=html.unescape, escape=lambda text: html.escape(text, quote=False))


def read_srt(data: bytes) -> Document:
    text = decode(data)
    cues = list(cues_in(text, is_webvtt=False))
    if text.strip(BLANK) and not cues:
        raise InvalidInput("It has no line of times such as 00:00:01,000 --> 00:00:02,500, so it is not SRT.")
    return read_cues(text, cues, SUBRIP, line_ending_of(text))


def read_webvtt(data: bytes) -> Document:
    text = decode(data)
    if not text.lstrip(BLANK).upper().startswith("WEBVTT"):
        raise InvalidInput("It does not start with WEBVTT.")
    return read_cues(text, list(cues_in(text, is_webvtt=True)), WEBVTT, line_ending_of(text))


def cues_in(text: str, is_webvtt: bool) -> Iterator[Cue]:
    lines = list(LINE.finditer(text))
    times_by_line = {index: times for index, line in enumerate(lines) if (times := TIMES.match(line["text"]))}

    def ends_cue(index: int) -> bool:
        """Whether a line is past its cue's text. A line of spaces is not: YouTube keeps a row free with one."""
        content = lines[index]["text"]
        if not content:  # converters to SRT leave such a first line empty
            return is_webvtt or index - 1 not in times_by_line
        # Where the empty line is missing or has spaces, the start of the next block ends this one.
        may_start_block = is_webvtt and lines[index - 1]["text"].isspace()
        is_identifier = index + 1 in times_by_line and (may_start_block or content.strip().isdecimal())
        is_other_block = may_start_block and OTHER_BLOCK.match(content) is not None
        return is_identifier or is_other_block or index in times_by_line

    for times_index, times in times_by_line.items():
        indexes = takewhile(lambda index: not ends_cue(index), range(times_index + 1, len(lines)))
        with_text = [index for index in indexes if lines[index]["text"].strip()]
        first_index = with_text[0] if with_text else times_index + 1
        start = end = lines[times_index].end()
        if with_text:
            last_line = lines[with_text[-1]]
            start = lines[first_index].start()
            end = last_line.start() + len(last_line["text"].rstrip())

        voice = VOICE.search(text, start, end)
        yield Cue(
            start,
            end,
            start_time=seconds(times["start"]),
            end_time=seconds(times["end"]),
            voice=voice[0] if voice else "",
            line_number=first_index + 1,
        )


def line_ending_of(text: str) -> str:
    first_line = LINE.match(text)
    assert first_line  # even an empty text has one
    return first_line["ending"] or "\n"
