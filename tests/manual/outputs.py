"""Compares the output that the manual shows with the real one, in all that is the same on every machine."""

import json
import re

# A model's words decide these too, so they are not compared where they stand beside a varying part.
SENTENCE_PUNCTUATION = " .,!"
# The number of these items depends on the model's words.
LISTS_OF_ANY_LENGTH = {"align"}


def output_matches(language, shown, real, varying_parts):
    if language != "json":
        return text_matches(shown, real, varying_parts)
    try:
        real_value = json.loads(real)
    except ValueError:
        return False
    return json_matches(json.loads(shown), real_value, varying_parts)


def text_matches(shown, real, varying_parts):
    shown_lines = shown.splitlines()
    real_lines = real.splitlines()
    if len(shown_lines) != len(real_lines):
        return False
    pairs = zip(shown_lines, real_lines, strict=True)
    return all(line_matches(shown_line, real_line, varying_parts) for shown_line, real_line in pairs)


def line_matches(shown, real, varying_parts):
    """Say whether the real line has what is left of the shown line without its varying parts, in the same order."""
    if not any(part in shown for part in varying_parts):
        return shown == real

    longest_first = sorted(varying_parts, key=len, reverse=True)
    stable_parts = re.split("|".join(map(re.escape, longest_first)), shown)
    pattern = ".*".join(re.escape(part.strip(SENTENCE_PUNCTUATION)) for part in stable_parts)
    trimmed = real.strip(SENTENCE_PUNCTUATION)
    return bool(trimmed and re.fullmatch(pattern, trimmed))


def json_matches(shown, real, varying_parts, key=None):
    """Compare keys, lengths, booleans and strings. Numbers are scores and positions, so any number will do."""
    if is_number(shown):
        return is_number(real)
    if type(shown) is not type(real):
        return False
    if isinstance(shown, str):
        return text_matches(shown, real, varying_parts)
    if isinstance(shown, dict):
        if shown.keys() != real.keys():
            return False
        return all(json_matches(shown[name], real[name], varying_parts, name) for name in shown)
    if isinstance(shown, list):
        if key in LISTS_OF_ANY_LENGTH:
            return keys_of_items(shown) == keys_of_items(real)
        if len(shown) != len(real):
            return False
        pairs = zip(shown, real, strict=True)
        return all(json_matches(shown_item, real_item, varying_parts) for shown_item, real_item in pairs)
    return shown == real


def keys_of_items(items):
    return {key for item in items for key in item}


def is_number(value):
    return type(value) in (int, float)
