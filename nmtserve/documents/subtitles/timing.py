"""The times at which a cue's words appear. They must ascend, so they keep their order and do not follow their words."""

from collections import defaultdict

import regex

from nmtserve.documents.subtitles.cues import TIME
from nmtserve.documents.subtitles.lines import words_of

# <00:01.300>, or as YouTube writes it, <00:01.300><c> weather</c>
TIMED_WORD = regex.compile(rf"(?P<time><{TIME}>)(?:<c>(?P<word>[^<>]*)</c>)?")


def without_times(text: str) -> str:
    return TIMED_WORD.sub(lambda timed: timed["word"] or "", text)


def with_times_of(source: str, translation: str, tag: regex.Pattern[str]) -> str:
    """Return a turn's translation with the times that its source has, spread evenly over its words."""
    timed_words = list(TIMED_WORD.finditer(source))
    if not timed_words:
        return translation
    if without_times(source).startswith(" "):  # after a speaker's mark
        translation = f" {translation}"

    words = words_of(translation, tag)
    untimed_count = 0 if timed_words[0].start() == 0 else 1  # the first word usually appears with its cue
    times_by_index: dict[int, str] = defaultdict(str)
    for number, timed in enumerate(timed_words):
        index = untimed_count + number * (len(words) - untimed_count) // len(timed_words)
        times_by_index[index] += timed["time"]

    has_spans = any(timed["word"] for timed in timed_words)
    chunks = []
    for index, word in enumerate(words):
        times = times_by_index.get(index, "")
        gets_span = times and has_spans and not tag.search(word)  # a span must not cross another tag
        chunks.append(f"{times}<c>{word}</c>" if gets_span else times + word)
    return "".join(chunks) + times_by_index[len(words)]
