"""One cheap look at a text and its translation: is it plainly wrong?"""

import math
import re

import regex

from nmtserve.contract.replies import Fault
from nmtserve.text.languages import language
from nmtserve.text.punctuation import ENDING
from nmtserve.text.words import BEYOND_LATIN, UNSPACED

LATIN_WORD = re.compile(r"[^\W\d_]+|\d+")
# Without spaces to go by, a run of letters is one word, and repeats within it are found by REPEATED_RUN.
ANY_WORD = regex.compile(rf"[{UNSPACED}ー]+|[\p{{L}}\p{{M}}--[{UNSPACED}]]+|\d+", regex.V1)
# What a character is worth beyond one Latin letter.
DENSE = (
    (regex.compile(r"\p{Han}+"), 2.2),
    (regex.compile(r"\p{Hangul}+"), 1.3),
    (regex.compile(r"[\p{Hiragana}\p{Katakana}]+"), 0.5),
)
REPEATED_RUN = regex.compile(r"(\p{L}\S{0,11}?)\1{4,}|(\p{L}\S{2,23}?)\2{2,}")
LONG_CHUNK = 14  # characters without a space
BROKEN_OFF = 0.8  # of the expected size, for a translation that starts or ends in mid-sentence
FEW_WORDS = 30  # in size
SHORTNESS_WEIGHT = 0.5


def text_faults(source: str, target: str, languages: tuple[str, str], prose: str | None = None) -> list[Fault]:
    """`prose` is the source without the words that are meant to be copied."""
    source_words, target_words = words_of(source), words_of(target)
    source_size, target_size = size(source), size(target)
    theirs, ours = language(languages[0]).length, language(languages[1]).length
    expected, least = (source_size * ours / theirs, 0.63) if ours and theirs else (source_size, 0.55)
    if target_size < BROKEN_OFF * expected and is_broken_off(source, target, languages[1]):
        least = BROKEN_OFF
    found: dict[Fault, object] = {
        "looping": is_looping(source, target, source_words, target_words),
        "too_short": target_size < least * expected - 5 or (source_words and not target_words),
        "too_long": target_size > 2 * expected + 20,
        "untranslated": is_echo(source_words if prose is None else words_of(prose), target_words),
    }
    return [fault for fault, present in found.items() if present]


def is_broken_off(source: str, target: str, target_language: str) -> bool:
    lacks_end = ENDING.search(source) and not ENDING.search(target) and language(target_language).has_full_stops
    return bool(lacks_end) or (source[:1].isupper() and target.lstrip()[:1].islower())


def words_of(text: str) -> list[str]:
    return LATIN_WORD.findall(text) if text.isascii() or not BEYOND_LATIN.search(text) else ANY_WORD.findall(text)


def size(text: str) -> float:
    """A length that compares across scripts."""
    if text.isascii() or not BEYOND_LATIN.search(text):
        return len(text)
    return len(text) + sum([extra * sum(map(len, letters.findall(text))) for letters, extra in DENSE])


def is_looping(source: str, target: str, source_words: list[str], target_words: list[str]) -> bool:
    if has_repeated_run(target) and not has_repeated_run(source):
        return True
    if (repeated := repeats(target_words, 1)) == 0:
        return False
    if len(source_words) <= 3 and size(source) < FEW_WORDS:
        # Short words such as "de" rightly come twice, but not in a row.
        own, longer = repeats(source_words, 1), [word for word in target_words if len(word) > 3]
        return repeats(longer, 1) > own or (not own and any(map(str.__eq__, target_words, target_words[1:])))
    if repeated < 2:
        return False
    if stutters(target_words) and not stutters(source_words):
        return True
    return (phrases := repeats(target_words, 3)) > 3 and phrases > 2 * repeats(source_words, 2) + 3


def has_repeated_run(text: str) -> bool:
    return any(map(REPEATED_RUN.search, [chunk for chunk in text.split() if len(chunk) > LONG_CHUNK]))


def repeats(words: list[str], length: int) -> int:
    """How many runs of that many words have occurred before."""
    runs = words if length == 1 else list(zip(*[words[offset:] for offset in range(length)], strict=False))
    return len(runs) - len(set(runs))


def stutters(words: list[str]) -> bool:
    same_as_next = bytes(map(str.__eq__, words, words[1:]))
    return b"\1\1" in same_as_next


def is_echo(source_words: list[str], target_words: list[str]) -> bool:
    """Names and numbers are rightly copied, so words with a capital do not count."""
    copied = set(target_words)
    if sum(map(is_common, copied.intersection(source_words))) < min(2, len(copied)):
        return False
    common = [word for word in source_words if is_common(word)]
    return len(common) >= 2 and sum(map(copied.__contains__, common)) > 0.8 * len(common)


def is_common(word: str) -> bool:
    return len(word) > 1 and word == word.lower() and not word.isdecimal()


def doubt(score: float, source: str, target: str) -> float:
    """Higher where a beam is likelier to do better: greedy search goes wrong by guessing, and by leaving things out."""
    return -score - SHORTNESS_WEIGHT * math.log((size(target) + 1) / (size(source) + 1))
