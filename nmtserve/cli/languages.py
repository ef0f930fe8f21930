"""Several target languages in one run, and {lang} in paths."""

import re
from pathlib import Path

import langcodes

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import standard_tag

LANGUAGE = "{lang}"


def outputs_by_language(origin: Path, output: Path, targets: str) -> dict[str, Path]:
    languages = {standard_tag(code): code for code in map(str.strip, targets.split(",")) if code}.values()
    if not languages:
        raise InvalidInput("--to needs a language, such as de.")
    if len(languages) > 1 and LANGUAGE not in str(output):
        raise InvalidInput(f"Several languages need {LANGUAGE} in -o, as in -o 'locales/{LANGUAGE}.json'.")
    if len(languages) > 1 and not (origin.is_dir() or origin.is_file()):
        raise InvalidInput("Several languages need a file or a folder as their source.")
    return {language: for_language(output, language) for language in languages}


def for_language(pattern: Path, language: str) -> Path:
    """Put the language in place of {lang}, as it was typed. Android's folders have a spelling of their own."""
    parts = langcodes.get(standard_tag(language))
    android = f"{parts.language}-r{parts.territory}" if parts.territory else str(parts.language)
    if parts.script or (parts.territory or "").isdigit():
        android = "b+" + str(parts).replace("-", "+")
    path = re.sub(rf"(?<![^/])values-{re.escape(LANGUAGE)}", f"values-{android}", str(pattern))
    return Path(path.replace(LANGUAGE, language))
