"""Refusals to add to an existing output, which is then left as it is."""

from collections.abc import Callable

import langcodes

from nmtserve.contract.errors import InvalidInput


def read_output[T](read: Callable[[bytes], T], existing: bytes) -> T:
    """Read an existing output. An error says that the output is at fault, and not the source."""
    try:
        return read(existing)
    except InvalidInput as error:
        raise InvalidInput(f"The output cannot be read, and is left as it is. {error}") from None


def other_language(language: str, target: str) -> InvalidInput:
    return InvalidInput(f"Its translations are in {language}, not {target}. --overwrite replaces them.")


def is_same_language(locale: str, tag: str) -> bool:
    """Compare the language of a locale as files write it, such as sr@latin or de_DE.UTF-8, with that of a tag."""
    locale = locale.partition("@")[0].partition(".")[0]
    return langcodes.tag_is_valid(locale) and langcodes.get(locale).language == langcodes.get(tag).language
