"""Shares a sentence's words out over its cues, and a cue's words over its lines."""

import math
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

import regex

BOUNDARY = "\0"  # where the alignment has put the start of a cue
# While words are found, these stand for each character of a tag.
START_TAG_MASK = "\1"
END_TAG_MASK = "\2"

LINE_COLUMNS = 42
EXTRA_COLUMNS = 4  # once a cue has two lines: a third is worse than two that are a little long
MOST_LINES_TRIED = 4  # with that many, lines are accepted even if they are too long

# No line or cue starts with punctuation, so that stays with the word before it.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
BEFORE_WORD = rf"[{BOUNDARY}{START_TAG_MASK}\p{{Ps}}\p{{Pi}}](?:(?<=«)\s)?"  # <i>, (, or « with its space
WORD_ITSELF = rf"[{UNSPACED}]|[^\s{UNSPACED}]+"  # 你, or gut
AFTER_WORD = rf"{END_TAG_MASK}|\s?[!?:;»]|(?![\p{{Ps}}\p{{Pi}}])\p{{P}}"  # </i>, 。, or ? with a French space
WORD = regex.compile(rf"\s*(?:{BEFORE_WORD})*(?:{WORD_ITSELF})(?:{AFTER_WORD})*")


def words_of(text: str, tag: regex.Pattern[str]) -> list[str]:
    """Split the text wherever a line may break. Each word keeps the space before it, so together they are the text."""
    starts = [word.start() for word in WORD.finditer(tag.sub(mask_of, text))]
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)])]


def mask_of(tag: regex.Match[str]) -> str:
    character = END_TAG_MASK if tag["ends"] else START_TAG_MASK
    return character * len(tag[0])


def share_out(text: str, count: int, tag: regex.Pattern[str]) -> list[str]:
    """Cut the text at the word nearest to each BOUNDARY, into that many shares.

    No cue is left empty. With too few words for that, the last share stays on the screen.
    """
    words = words_of(text, tag)
    edges = [0]
    for number, wanted in enumerate(boundary_indexes(words), 1):
        earliest = edges[-1] + 1
        latest = len(words) - (count - number)  # which leaves a word for each later cue
        edges.append(max(earliest, min(wanted, latest)))
    edges.append(len(words))

    shares = cut_at(edges, [word.replace(BOUNDARY, "") for word in words])
    last_share = next(filter(None, reversed(shares)), "")
    return [share or last_share for share in shares]


def boundary_indexes(words: list[str]) -> list[int]:
    """Return the index of the word that follows each BOUNDARY. One inside a word counts as after it."""
    indexes = []
    for index, word in enumerate(words):
        following = index if word.lstrip().startswith(BOUNDARY) else index + 1
        indexes += [following] * word.count(BOUNDARY)
    return indexes


def wrap(text: str, tag: regex.Pattern[str]) -> list[str]:
    """Break the text into as few lines as fit, of about one length."""
    words = words_of(text, tag)
    word_ends = list(accumulate(columns(tag.sub("", word)) for word in words))
    fewest_lines = max(1, math.ceil(word_ends[-1] / (LINE_COLUMNS + 1)))  # a break takes the place of a space
    for count in range(fewest_lines, len(words) + 1):
        lines = cut_at(even_edges(word_ends, count), words)
        widest = max(columns(tag.sub("", line)) for line in lines)
        allowed = LINE_COLUMNS if count == 1 else LINE_COLUMNS + EXTRA_COLUMNS
        if widest <= allowed or count >= MOST_LINES_TRIED:
            return lines
    return [text]


def even_edges(word_ends: list[int], count: int) -> list[int]:
    """Return the indexes that cut words into that many lines of about one length, given the column where each ends."""
    edges = {0, len(word_ends)}
    for line in range(1, count):
        edges.add(nearest_index(word_ends, word_ends[-1] * line / count) + 1)
    return sorted(edges)


def nearest_index(values: list[int], target: float) -> int:
    """Return the index of the first of the sorted values that is nearest to a target, which is not above them all."""
    above = bisect_left(values, target)
    if above == 0 or values[above] - target < target - values[above - 1]:
        return above
    return bisect_left(values, values[above - 1])


def cut_at(edges: Sequence[int], words: list[str]) -> list[str]:
    return ["".join(words[start:end]).strip() for start, end in pairwise(edges)]


def columns(text: str) -> int:
    """Return the text's width on the screen."""
    if text.isascii():
        return len(text)
    return sum(map(character_columns, text))


def character_columns(character: str) -> int:
    if unicodedata.east_asian_width(character) in ("W", "F"):  # wide, or full width
        return 2
    return 0 if unicodedata.combining(character) else 1
