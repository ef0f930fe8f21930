"""One cheap look at each draft: is it plainly wrong, and if not, might a wider search do better?"""

import math
import re
from collections import Counter

import regex

from nmtserve.contract.replies import Fault
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.text.protect import Span, watched_spans
from nmtserve.translation.draft import Draft
from nmtserve.translation.masking import blank_out

PROSE_WORD = re.compile(r"[^\W\d_]+|\d+")
DIGIT = re.compile(r"\d")
DENSE_CHARACTER = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
NUMBER = regex.compile(r"\d{1,3}(?:[ \xa0\u202f'’,.]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,:]\d+)*")
HALF_OF_DAY = regex.compile(r"\s?(?:[-–]\s?[\d:.]+\s?)?[ap]\.?m\b", regex.I)
REPEATED_RUN = regex.compile(r"(.{1,12}?)\1{5,}")
SHORTNESS_WEIGHT = 0.5
LOWEST_SCORE = -1.25  # below this, fluent output is usually about something else


def find_faults(draft: Draft) -> list[Fault]:
    masked = draft.masked
    source, target = masked.text, draft.text
    if masked.sentence.prefix_is_whole:
        return []
    source_words, target_words = PROSE_WORD.findall(source), PROSE_WORD.findall(target)
    source_size, target_size = size(source), size(target)
    lost_markers = len(masked.spans) - len(set(draft.markers.values()))
    ours = not masked.sentence.prefix  # the client answers for what it wrote itself
    found: dict[Fault, object] = {
        "cut_off": not draft.decoded.finished,
        "looping": ours and is_looping(source, target, source_words, target_words),
        "too_short": target_size < 0.6 * source_size - 8 or (source_words and not target_words) or lost_markers > 1,
        "too_long": ours and target_size > 2 * source_size + 16,
        "altered": ours and altered_spans(draft),
        "untranslated": ours and is_echo(source_words, target_words),
        "unknown_character": UNKNOWN in target[draft.prefix_length :],
        "low_confidence": ours and draft.score < LOWEST_SCORE and len(source_words) > 3,
    }
    return [fault for fault, present in found.items() if present]


def has_its_markers(draft: Draft) -> bool:
    return sorted(draft.markers.values()) == list(range(len(draft.masked.spans)))


def size(text: str) -> int:
    """A length that compares across scripts."""
    return len(text) if text.isascii() else len(text) + 2 * len(DENSE_CHARACTER.findall(text))


def is_looping(source: str, target: str, source_words: list[str], target_words: list[str]) -> bool:
    if has_repeated_run(target) and not has_repeated_run(source):
        return True
    if len(source_words) <= 3:
        return repeats(target_words, 1) > repeats(source_words, 1)
    if repeats(target_words, 1) < 2:
        return False
    if stutters(target_words) and not stutters(source_words):
        return True
    return (phrases := repeats(target_words, 3)) > 3 and phrases > 2 * repeats(source_words, 2) + 3


def has_repeated_run(text: str) -> bool:
    return any(REPEATED_RUN.search(chunk) for chunk in text.split() if len(chunk) > 20)


def repeats(words: list[str], length: int) -> int:
    """How many runs of that many words have occurred before."""
    runs = words if length == 1 else list(zip(*[words[offset:] for offset in range(length)], strict=False))
    return len(runs) - len(set(runs))


def stutters(words: list[str]) -> bool:
    same_as_next = bytes(map(str.__eq__, words, words[1:]))
    return b"\1\1" in same_as_next


def is_echo(source_words: list[str], target_words: list[str]) -> bool:
    """Names and numbers are rightly copied, so only lower-case words count."""
    copied = set(target_words)
    if not any(map(str.islower, copied.intersection(source_words))):
        return False
    common = [word for word in source_words if word.islower() and len(word) > 1]
    return len(common) >= 2 and sum(map(copied.__contains__, common)) > 0.8 * len(common)


def altered_spans(draft: Draft) -> list[Span]:
    """The numbers, measures and names of the source that the draft has changed or lost."""
    source = draft.masked.prose
    watched, numbers = watched_spans(source), list(NUMBER.finditer(source)) if DIGIT.search(source) else []
    if not watched and not numbers:
        return []
    target = blank_out(draft.text, [Span(*place) for place in draft.markers])
    altered = [span for span in watched if target.count(text := source[span.start : span.end]) < source.count(text)]
    written = Counter(digits(number[0]) for number in NUMBER.finditer(target))
    lost = Counter(digits(number[0]) for number in numbers) - written
    # Unless a plain count differs, look closer: a language may write a number in a way of its own.
    return altered + [
        with_suffix(number, source)
        for number in numbers
        if digits(number[0]) in lost and (digits(number[0]) in written or not is_reworded(number, source, target))
    ]


def with_suffix(number: regex.Match[str], source: str) -> Span:
    """Left beside a marker, the end of an English 14th or 1980s would be taken for a word."""
    suffix = regex.match(r"(?:st|nd|rd|th|(?<=0)s)\b", source, pos=number.end())
    return Span(number.start(), suffix.end(), number[0]) if suffix else Span(*number.span())


def is_reworded(number: regex.Match[str], source: str, target: str) -> bool:
    """5:30 p.m. may become 17 h 30, and the 90s the 1990er."""
    written = {int(group) for group in regex.findall(r"\d{1,4}(?!\d)", target)}
    if clock := regex.fullmatch(r"(\d\d?)(?:[:.](\d\d))?", number[0]):
        hour, minutes = int(clock[1]), int(clock[2] or 0)
        hours = {hour, hour + 12} if HALF_OF_DAY.match(source, number.end()) else {hour} if ":" in number[0] else set()
        if hours & written and (not minutes or minutes in written):
            return True
    is_decade = regex.match(r"(?:\d\d)?\d0'?s\b", source, pos=number.start())
    return bool(is_decade) and int(number[0]) % 100 in {year % 100 for year in written}


def digits(number: str) -> str:
    """Each language has its own separators."""
    return "".join(str(int(character)) for character in number if character.isdecimal())


def doubt(draft: Draft) -> float:
    """Higher where a beam is likelier to do better: greedy search goes wrong by guessing, and by leaving things out."""
    return -draft.score - SHORTNESS_WEIGHT * math.log((size(draft.text) + 1) / (size(draft.masked.text) + 1))
