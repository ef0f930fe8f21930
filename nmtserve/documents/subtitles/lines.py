"""Shares a sentence's words out over its cues, and a cue's words over its lines."""

import math
import unicodedata
from itertools import accumulate, pairwise

import regex

BOUNDARY = "\0"  # where the alignment has put the start of a cue
LINE_COLUMNS = 42
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
# No line or cue starts with punctuation, so that stays with the word before it.
# Tags are masked as \1, or as \2 if they end a range.
WORD = regex.compile(
    rf"\s*(?:[\x00\x01\p{{Ps}}\p{{Pi}}](?:(?<=«)\s)?)*(?:[{UNSPACED}]|[^\s{UNSPACED}]+)"
    r"(?:\x02|\s?[!?:;»]|(?![\p{Ps}\p{Pi}])\p{P})*"
)


def words_of(text: str, tag: regex.Pattern[str]) -> list[str]:
    """Each with the space before it. Together they are the text."""
    masked = tag.sub(lambda found: ("\2" if found["ends"] else "\1") * len(found[0]), text)
    starts = [found.start() for found in WORD.finditer(masked)]
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)])]


def share_out(text: str, count: int, tag: regex.Pattern[str]) -> list[str]:
    """No cue is left empty. With too few words for that, the last stays on the screen."""
    words = words_of(text, tag)
    cuts = [
        index + (word.lstrip()[0] != BOUNDARY) for index, word in enumerate(words) for _ in range(word.count(BOUNDARY))
    ]
    words = [word.replace(BOUNDARY, "") for word in words]
    edges = [0]
    for number, cut in enumerate(cuts, 1):
        edges.append(max(min(cut, len(words) - (count - number)), edges[-1] + 1))
    shares = ["".join(words[start:end]).strip() for start, end in pairwise([*edges, len(words)])]
    return [share or next(filter(None, reversed(shares)), "") for share in shares]


def wrap(text: str, tag: regex.Pattern[str]) -> list[str]:
    """As few lines as fit, of about one length."""
    words = words_of(text, tag)
    ends = list(accumulate(columns(tag.sub("", word)) for word in words))
    for count in range(math.ceil(ends[-1] / (LINE_COLUMNS + 1)) or 1, len(words) + 1):
        cuts = {1 + min(range(len(ends)), key=lambda at: abs(ends[at] - ends[-1] * n / count)) for n in range(1, count)}
        lines = ["".join(words[start:end]).strip() for start, end in pairwise(sorted({0, *cuts, len(words)}))]
        # A third line is worse than two that are a little long.
        if max(columns(tag.sub("", line)) for line in lines) <= LINE_COLUMNS + 4 * (count > 1) or count > 3:
            return lines
    return [text]


def columns(text: str) -> int:
    return (
        len(text)
        if text.isascii()
        else sum(
            2 if unicodedata.east_asian_width(each) in "WF" else 0 if unicodedata.combining(each) else 1
            for each in text
        )
    )
