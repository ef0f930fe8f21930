"""How a file goes to the server: in which language, and in which requests. The command and uploads both follow this."""

from collections.abc import Callable, Iterable, Iterator
from heapq import nlargest
from typing import NamedTuple

from nmtserve.contract.languages import AUTO, closest
from nmtserve.contract.prose import prose_of
from nmtserve.documents.document import Segment, TranslatableFile, has_letters

REQUEST_CHARACTERS = 120_000  # smaller ones leave the engine idle more often
REQUEST_TEXTS = 2000
FIRST_REQUEST_CHARACTERS = 10_000  # they double from there, so that progress shows early

SAMPLED_TEXTS = 20  # the longest, as short ones do not show their language
SAMPLE_WINDOWS = 5
WINDOW_CHARACTERS = 300


class SourceLanguage(NamedTuple):
    """What is known of a file's language before the detector is asked."""

    setting: str | None  # a language, AUTO, or None for the model's own
    sample: str = ""

    def settled(self, target: str, detect: Callable[[str], str]) -> str | None:
        """Return the `source` setting for all of the file's requests.

        A file has one language. But if that is the target, its parts in other languages are what is left to
        translate, so the server detects each segment's.
        """
        if self.setting != AUTO or not has_letters(self.sample):
            return self.setting
        detected = detect(self.sample)
        return AUTO if closest(detected, (target,)) else detected


def is_auto(source: str | None) -> bool:
    return source is not None and source.lower() == AUTO


def named_language(source: str | None) -> str | None:
    """Return the language that a `source` setting names, if it names one."""
    return None if is_auto(source) else source


def source_language_of(file: TranslatableFile, requested: str | None) -> SourceLanguage:
    """A language that the user or the file names needs no detection."""
    if file.source or not is_auto(requested):
        return SourceLanguage(file.source)
    return SourceLanguage(AUTO, sample_of(file.source_texts()))


def sample_of(texts: Iterable[str]) -> str:
    """Return stretches from all over the texts, so that a page's menu or a book's imprint does not decide."""
    prose = " ".join(prose_of(text) for text in nlargest(SAMPLED_TEXTS, texts, key=len))
    if len(prose) <= SAMPLE_WINDOWS * WINDOW_CHARACTERS:
        return prose
    step = len(prose) // SAMPLE_WINDOWS
    starts = (number * step + (step - WINDOW_CHARACTERS) // 2 for number in range(SAMPLE_WINDOWS))
    return " ".join(prose[start : start + WINDOW_CHARACTERS] for start in starts)


def in_requests(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    """Yield the segments of each request. A text that comes again is sent once."""
    sent: set[str] = set()
    request: list[Segment] = []
    characters = 0
    most_characters = FIRST_REQUEST_CHARACTERS
    for segment in segments:
        if segment.text in sent:
            continue
        sent.add(segment.text)
        is_full = characters + len(segment.text) > most_characters or len(request) == REQUEST_TEXTS
        if request and is_full:
            yield request
            request = []
            characters = 0
            most_characters = min(2 * most_characters, REQUEST_CHARACTERS)
        request.append(segment)
        characters += len(segment.text)
    if request:
        yield request
