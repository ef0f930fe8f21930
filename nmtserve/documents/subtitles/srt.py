"""SubRip and WebVTT, whose cues are a line of times and the lines of text after it."""

import html
from collections.abc import Iterator

import regex

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Document
from nmtserve.documents.encoding import decode
from nmtserve.documents.subtitles.cues import Cue, CueSyntax, read_cues

TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
TIMES = regex.compile(rf"[\ufeff\s]*({TIME})\s*-->\s*({TIME})")
LINE = regex.compile(r"([^\r\n]*)(\r\n?|\n|\Z)")
LINE_BREAK = regex.compile(r" *(?:\r\n?|\n) *")
TAG = regex.compile(r"<(?:/(?P<ends>[A-Za-z]+)|(?P<starts>[A-Za-z]+)|\d)[^<>\r\n]{0,200}>|\{\\[^{}\r\n]{0,200}\}")
VOICE = regex.compile(r"<v[ .][^<>]*>")
SUBRIP = CueSyntax(TAG, LINE_BREAK, str, lambda text: text.replace("-->", "→"))
WEBVTT = CueSyntax(TAG, LINE_BREAK, html.unescape, lambda text: html.escape(text, quote=False))


def read_srt(data: bytes) -> Document:
    text = decode(data)
    cues = list(cues_in(text))
    if text.strip("\ufeff \r\n") and not cues:
        raise InvalidInput("It has no line of times such as 00:00:01,000 --> 00:00:02,500, so it is not SRT.")
    return read_cues(text, cues, SUBRIP, line_break_of(text))


def read_webvtt(data: bytes) -> Document:
    if not (text := decode(data)).lstrip("\ufeff \r\n").upper().startswith("WEBVTT"):
        raise InvalidInput("It does not start with WEBVTT.")
    return read_cues(text, list(cues_in(text)), WEBVTT, line_break_of(text))


def cues_in(text: str) -> Iterator[Cue]:
    lines = list(LINE.finditer(text))
    timed = [TIMES.match(line[1]) for line in lines] + [None, None]
    for index, times in enumerate(timed):
        if times:
            last = index
            # Where the blank line is missing, the next cue's number or times end this one.
            while last + 1 < len(lines) and (own := lines[last + 1][1].strip()) and not timed[last + 1]:
                if own.isdecimal() and timed[last + 2]:
                    break
                last += 1
            start = lines[index].end()
            end = start if last == index else lines[last].start() + len(lines[last][1].rstrip())
            voice = VOICE.search(text, start, end)
            yield Cue(start, end, (seconds(times[1]), seconds(times[2])), voice[0] if voice else "", index + 2)


def seconds(time: str) -> float:
    return float(sum(float(part) * 60**power for power, part in enumerate(reversed(time.replace(",", ".").split(":")))))


def line_break_of(text: str) -> str:
    return found[2] or "\n" if (found := LINE.match(text)) else "\n"
