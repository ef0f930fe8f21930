"""SubRip and WebVTT, whose cues are a line of times and the lines of text after it."""

import html
from collections.abc import Iterator

import regex

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Document
from nmtserve.documents.encoding import decode
from nmtserve.documents.subtitles.cues import LINE, TIME, Cue, CueSyntax, seconds
from nmtserve.documents.subtitles.sentences import read_cues

TIMES = regex.compile(rf"[\ufeff\s]*(?P<start>{TIME})\s*-->\s*(?P<end>{TIME})")
LINE_BREAK = regex.compile(r" *(?:\r\n?|\n) *")
# <i>, </i>, <00:01.000> or {\an8}
TAG = regex.compile(r"<(?:/(?P<ends>[A-Za-z]+)|(?P<starts>[A-Za-z]+)|\d)[^<>\r\n]{0,200}>|\{\\[^{}\r\n]{0,200}\}")
VOICE = regex.compile(r"<v[ .][^<>]*>")  # <v Ann>
BLANK = "\ufeff \r\n"

SUBRIP = CueSyntax(TAG, LINE_BREAK, unescape=str, escape=lambda text: text.replace("-->", "→"))
WEBVTT = CueSyntax(TAG, LINE_BREAK, unescape=html.unescape, escape=lambda text: html.escape(text, quote=False))


def read_srt(data: bytes) -> Document:
    text = decode(data)
    cues = list(cues_in(text))
    if text.strip(BLANK) and not cues:
        raise InvalidInput("It has no line of times such as 00:00:01,000 --> 00:00:02,500, so it is not SRT.")
    return read_cues(text, cues, SUBRIP, line_ending_of(text))


def read_webvtt(data: bytes) -> Document:
    text = decode(data)
    if not text.lstrip(BLANK).upper().startswith("WEBVTT"):
        raise InvalidInput("It does not start with WEBVTT.")
    return read_cues(text, list(cues_in(text)), WEBVTT, line_ending_of(text))


def cues_in(text: str) -> Iterator[Cue]:
    lines = list(LINE.finditer(text))
    times_by_line = {index: times for index, line in enumerate(lines) if (times := TIMES.match(line["text"]))}

    def is_cue_text(index: int) -> bool:
        content = lines[index]["text"].strip()
        # Where the blank line is missing, the next cue's number or times end this one.
        is_cue_number = content.isdecimal() and index + 1 in times_by_line
        return bool(content) and not is_cue_number and index not in times_by_line

    for times_index, times in times_by_line.items():
        first_index = times_index + 1
        start = end = lines[times_index].end()
        for index in range(first_index, len(lines)):
            if not is_cue_text(index):
                break
            end = lines[index].start() + len(lines[index]["text"].rstrip())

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
