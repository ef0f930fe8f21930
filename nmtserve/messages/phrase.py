"""A message without choices: how it is shown to a model, and how the translation is written."""

import re
from collections.abc import Sequence

from msgspec import Struct

from nmtserve.messages.access_keys import WORD, find_key, with_key, without_key


class Count(Struct, frozen=True):
    placeholder: str
    samples: tuple[float, ...]  # numbers that take this plural form


class Phrase(Struct):
    """A model inflects a noun for the number that it reads. So a first view has a real number for each count."""

    views: list[str]
    numbers: dict[str, str]  # of the first view: the placeholder for each
    language: str  # the target
    marker: str
    key: str

    def written(self, translations: Sequence[str], faults: Sequence[int]) -> tuple[int, str]:
        """Which view is taken, and its text. That is the first, if its numbers came back and it is no worse."""
        view, text = 0, self._with_placeholders(translations[0]) if faults[0] <= faults[-1] else None
        if text is None:
            view, text = len(self.views) - 1, translations[-1]
        return view, with_key(text, self.marker, self.key) if self.key else text

    def _with_placeholders(self, text: str) -> str | None:
        for number in self.numbers:
            pattern = number_pattern(number)
            if not pattern.search(text):
                text = with_digits(text, int(number), self.language)
            if len(pattern.findall(text)) != len(pattern.findall(self.views[0])):
                return None
        if not self.numbers:
            return text
        return number_pattern(*self.numbers).sub(lambda found: self.numbers[re.sub(r"\D", "", found[0])], text)


def read_phrase(text: str, counts: Sequence[Count], marker: str | None, language: str) -> Phrase:
    found = find_key(text, marker)
    shown = text = without_key(found) if found else text
    numbers = {}
    for count in counts:
        for sample in map(str, count.samples if count.placeholder in text else ()):
            tried, digits = shown.replace(count.placeholder, sample), sample.replace(".", "")
            pattern = number_pattern(digits)
            if not pattern.search(shown) and len(pattern.findall(tried)) == shown.count(count.placeholder):
                shown, numbers[digits] = tried, count.placeholder
                break
    return Phrase([shown, text] if numbers else [text], numbers, language, marker or "", found["key"] if found else "")


def with_digits(text: str, number: int, language: str) -> str:
    """A model likes "a message" better than "1 message"."""
    from nmtserve.messages.number_words import number_words  # slow to import

    spellings = number_words(language, number)
    words = [word for word in WORD.finditer(text) if word[0].lower() in spellings]
    return f"{text[: words[0].start()]}{number}{text[words[0].end() :]}" if len(words) == 1 else text


def number_pattern(*numbers: str) -> re.Pattern[str]:
    """Their digits with any separators, and not as part of another number or of a placeholder such as %1$s or {1}."""
    spellings = "|".join(r"[.,\s]?".join(digits) for digits in numbers)
    return re.compile(rf"(?<![\d%{{#</])(?<!\d[.,])(?:{spellings})(?![.,]?\d)")
