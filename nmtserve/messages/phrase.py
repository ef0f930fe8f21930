"""A message without choices: how it is shown to a model, and how its translation is written."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from nmtserve.contract.replies import Fault
from nmtserve.messages.access_keys import WORD, find_key, with_key, without_key
from nmtserve.messages.placeholders import in_source_order
from nmtserve.messages.plurals import Samples


class Count(Struct, frozen=True):
    """The placeholder that shows a plural's number."""

    placeholder: str
    samples: Samples


class TranslatedText(NamedTuple):
    text: str
    faults: Sequence[Fault] = ()


class Phrase(Struct):
    """The variants of a text that a model translates, none of which has an access key.

    A model inflects a noun for the number that it reads. So a text with a count has two variants: "14 files", and
    "%d files" in case the number does not come back.
    """

    source: str
    variants: list[str]
    placeholders: dict[str, str]  # by the digits of the sample number that the first variant has in their place
    target_language: str
    marker: str = ""
    access_key: str = ""

    def written(self, translations: Sequence[TranslatedText]) -> tuple[int, TranslatedText]:
        """Choose among the variants' translations. Return the index of that variant, and the finished text."""
        index, text = self._choose(translations)
        faults = translations[index].faults
        if translations[index].text == self.variants[index]:
            return index, TranslatedText(self.source, faults)

        ordered = in_source_order(text, self.source)
        if ordered != text:
            faults = [*faults, "altered"]
        if self.access_key:
            ordered = with_key(ordered, self.marker, self.access_key)
        return index, TranslatedText(ordered, faults)

    def _choose(self, translations: Sequence[TranslatedText]) -> tuple[int, str]:
        """Prefer the variant with sample numbers, if they all came back and it has no more faults."""
        first, last = translations[0], translations[-1]
        if self.placeholders and len(first.faults) <= len(last.faults):
            text = self._with_placeholders(first.text)
            if text is not None:
                return 0, text
        return len(translations) - 1, last.text

    def _with_placeholders(self, translation: str) -> str | None:
        """Put the placeholders in place of the sample numbers. Return None if one was lost or repeated."""
        for digits in self.placeholders:
            pattern = number_pattern(digits)
            if not pattern.search(translation):
                translation = with_digits(translation, int(digits), self.target_language)
            if len(pattern.findall(translation)) != len(pattern.findall(self.variants[0])):
                return None

        def placeholder_of(number: re.Match[str]) -> str:
            return self.placeholders[re.sub(r"\D", "", number[0])]

        return number_pattern(*self.placeholders).sub(placeholder_of, translation)


def read_phrase(source: str, counts: Sequence[Count], marker: str | None, target_language: str) -> Phrase:
    """Make the variants of a text. `marker` is that of its access key, if it may have one."""
    key = find_key(source, marker)
    text = without_key(key) if key else source

    with_numbers = text
    placeholders = {}
    for count in counts:
        if sample := distinct_sample(with_numbers, count):
            with_numbers = with_numbers.replace(count.placeholder, sample)
            placeholders[digits_of(sample)] = count.placeholder

    variants = [with_numbers, text] if placeholders else [text]
    phrase = Phrase(source, variants, placeholders, target_language)
    if key and marker:
        phrase.marker = marker
        phrase.access_key = key["key"]
    return phrase


def distinct_sample(text: str, count: Count) -> str | None:
    """Return a sample number that could be told from the rest of the text, in place of the count's placeholder."""
    occurrences = text.count(count.placeholder)
    if not occurrences:
        return None
    for sample in map(str, count.samples):
        pattern = number_pattern(digits_of(sample))
        with_sample = text.replace(count.placeholder, sample)
        if not pattern.search(text) and len(pattern.findall(with_sample)) == occurrences:
            return sample
    return None


def digits_of(sample: str) -> str:
    return sample.replace(".", "")


def with_digits(text: str, number: int, language: str) -> str:
    """Write a number that the text spells out in digits. A model likes "a message" better than "1 message"."""
    from nmtserve.messages.number_words import number_words  # slow to import

    spellings = number_words(language, number)
    words = [word for word in WORD.finditer(text) if word[0].lower() in spellings]
    if len(words) != 1:
        return text
    return f"{text[: words[0].start()]}{number}{text[words[0].end() :]}"


def number_pattern(*numbers: str) -> re.Pattern[str]:
    """Match these digits with any separators, but not in another number or in a placeholder such as %1$s or {1}."""
    spellings = "|".join(r"[.,\s]?".join(digits) for digits in numbers)
    return re.compile(rf"(?<![\d%{{#</])(?<!\d[.,])(?:{spellings})(?![.,]?\d)")
