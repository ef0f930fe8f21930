"""Several target languages in one run, and {lang} in paths."""

import re
from pathlib import Path

import langcodes

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import standard_tag

LANGUAGE = "{lang}"
ANDROID_FOLDER = re.compile(rf"(?<![^/])values-{re.escape(LANGUAGE)}")  # at the start of a folder's name


def outputs_by_language(origin: Path, output: Path, targets: str) -> dict[str, Path]:
    """Return the path to write for each language in `targets`, which is the value of --to."""
    languages = parse_languages(targets)
    if not languages:
        raise InvalidInput("--to needs a language, such as de.")
    if len(languages) > 1 and LANGUAGE not in str(output):
        raise InvalidInput(f"Several languages need {LANGUAGE} in -o, as in -o 'locales/{LANGUAGE}.json'.")
    if len(languages) > 1 and not (origin.is_dir() or origin.is_file()):
        raise InvalidInput("Several languages need a file or a folder as their source.")
    return {language: for_language(output, language) for language in languages}


def parse_languages(targets: str) -> list[str]:
    """Return the codes between commas as they were typed, and only one spelling of each language."""
    codes = [code.strip() for code in targets.split(",")]
    spellings = {standard_tag(code): code for code in codes if code}
    return list(spellings.values())


def for_language(pattern: Path, language: str) -> Path:
    """Put the language in place of {lang}, as it was typed. Android's folders have a spelling of their own."""
    path = ANDROID_FOLDER.sub(f"values-{android_qualifier(language)}", str(pattern))
    return Path(path.replace(LANGUAGE, language))


def android_qualifier(language: str) -> str:
    """Return Android's spelling of a language: de, pt-rBR, b+zh+Hant or b+es+419."""
    tag = langcodes.get(standard_tag(language))
    has_numeric_region = (tag.territory or "").isdigit()
    if tag.script or has_numeric_region:
        return "b+" + str(tag).replace("-", "+")
    if tag.territory:
        return f"{tag.language}-r{tag.territory}"
    return str(tag.language)
