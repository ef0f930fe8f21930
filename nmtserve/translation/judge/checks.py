"""One cheap look at a text and its translation: is it plainly wrong?"""

import math
import re
from operator import eq

import regex

from nmtserve.contract.replies import Fault
from nmtserve.text.languages import rules_for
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
SHORT_RUN_FIVE_TIMES = r"(\p{L}\S{0,11}?)\1{4,}"  # hahahahaha
LONGER_RUN_THREE_TIMES = r"(\p{L}\S{2,23}?)\2{2,}"  # 很早关门很早关门很早关门
REPEATED_RUN = regex.compile(f"{SHORT_RUN_FIVE_TIMES}|{LONGER_RUN_THREE_TIMES}")
LONG_CHUNK = 14  # characters without a space
FEW_WORDS = 30  # in size

# The least share of its expected size that a translation must have.
LEAST_SHARE = 0.63
LEAST_SHARE_WITHOUT_RATIO = 0.55  # where a language's usual length is not known
LEAST_SHARE_IF_BROKEN_OFF = 0.8  # where it starts or ends in mid-sentence
MOST_SHARE = 2
# In size, beyond those shares, as short texts vary more.
SHORTNESS_SLACK = 5
LENGTH_SLACK = 20

MOST_COPIED = 0.8  # of the source's common words
SHORTNESS_WEIGHT = 0.5  # in doubt, against the score


def text_faults(source: str, target: str, languages: tuple[str, str], prose: str | None = None) -> list[Fault]:
    """Return the faults that the two texts alone show. `prose` is the source without the words meant to be copied."""
    source_language, target_language = languages
    source_words = words_of(source)
    target_words = words_of(target)
    target_size = comparable_length(target)

    source_ratio = rules_for(source_language).length_ratio
    target_ratio = rules_for(target_language).length_ratio
    if source_ratio and target_ratio:
        expected_size = comparable_length(source) * target_ratio / source_ratio
        least_share = LEAST_SHARE
    else:
        expected_size = comparable_length(source)
        least_share = LEAST_SHARE_WITHOUT_RATIO
    if target_size < LEAST_SHARE_IF_BROKEN_OFF * expected_size and is_broken_off(source, target, target_language):
        least_share = LEAST_SHARE_IF_BROKEN_OFF

    faults: list[Fault] = []
    if is_looping(source, target, source_words, target_words):
        faults.append("looping")
    if target_size < least_share * expected_size - SHORTNESS_SLACK or (source_words and not target_words):
        faults.append("too_short")
    if target_size > MOST_SHARE * expected_size + LENGTH_SLACK:
        faults.append("too_long")
    if is_echo(source_words if prose is None else words_of(prose), target_words):
        faults.append("untranslated")
    return faults


def is_broken_off(source: str, target: str, target_language: str) -> bool:
    """Return whether the translation lacks the final mark or the first capital that its source has."""
    if ENDING.search(source) and not ENDING.search(target) and rules_for(target_language).has_full_stops:
        return True
    return source[:1].isupper() and target.lstrip()[:1].islower()


def words_of(text: str) -> list[str]:
    if text.isascii() or not BEYOND_LATIN.search(text):
        return LATIN_WORD.findall(text)
    return ANY_WORD.findall(text)


def comparable_length(text: str) -> float:
    """Return a length that compares across scripts."""
    if text.isascii() or not BEYOND_LATIN.search(text):
        return len(text)
    extras = [extra * sum(map(len, script.findall(text))) for script, extra in DENSE]
    return len(text) + sum(extras)


def is_looping(source: str, target: str, source_words: list[str], target_words: list[str]) -> bool:
    """Return whether the translation repeats itself more than its source does."""
    if has_repeated_run(target) and not has_repeated_run(source):
        return True
    repeated_words = count_repeats(target_words, 1)
    if repeated_words == 0:
        return False
    if len(source_words) <= 3 and comparable_length(source) < FEW_WORDS:
        return doubles_a_word(source_words, target_words)
    if repeated_words < 2:
        return False
    if stutters(target_words) and not stutters(source_words):
        return True
    repeated_phrases = count_repeats(target_words, 3)
    return repeated_phrases > 3 and repeated_phrases > 2 * count_repeats(source_words, 2) + 3


def has_repeated_run(text: str) -> bool:
    long_chunks = [chunk for chunk in text.split() if len(chunk) > LONG_CHUNK]
    return any(map(REPEATED_RUN.search, long_chunks))


def count_repeats(words: list[str], length: int) -> int:
    """Return how many runs of that many words have occurred before."""
    if length == 1:
        return len(words) - len(set(words))
    runs = list(zip(*[words[offset:] for offset in range(length)], strict=False))
    return len(runs) - len(set(runs))


def doubles_a_word(source_words: list[str], target_words: list[str]) -> bool:
    """Return whether the translation of a few words repeats one. Short ones such as "de" may, but not in a row."""
    source_repeats = count_repeats(source_words, 1)
    long_words = [word for word in target_words if len(word) > 3]
    if count_repeats(long_words, 1) > source_repeats:
        return True
    return source_repeats == 0 and any(map(eq, target_words, target_words[1:]))


def stutters(words: list[str]) -> bool:
    """Return whether a word comes three times in a row."""
    same_as_next = bytes(map(eq, words, words[1:]))
    return b"\1\1" in same_as_next


def is_echo(source_words: list[str], target_words: list[str]) -> bool:
    """Return whether the translation has copied most of the source's common words."""
    target_set = set(target_words)
    shared_count = sum(map(is_common, target_set.intersection(source_words)))
    if shared_count < min(2, len(target_set)):
        return False
    common = [word for word in source_words if is_common(word)]
    copied = [word for word in common if word in target_set]
    return len(common) >= 2 and len(copied) > MOST_COPIED * len(common)


def is_common(word: str) -> bool:
    """Return whether a word should be translated. Names and numbers are rightly copied."""
    return len(word) > 1 and word == word.lower() and not word.isdecimal()


def doubt(score: float, source: str, target: str) -> float:
    """Return a number that is higher where a beam is likelier to do better.

    Greedy search goes wrong by guessing, which lowers its score, and by leaving things out.
    """
    size_ratio = (comparable_length(target) + 1) / (comparable_length(source) + 1)
    return -score - SHORTNESS_WEIGHT * math.log(size_ratio)
