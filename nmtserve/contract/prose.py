"""A text's words, roughly: enough to tell its language and its size."""

import re

SCRIPT_OR_STYLE = r"<(script|style)\b.*?(?:</\1>|\Z)"  # <style>p { margin: 0 }</style>
TAG = r"<[^<>]*>"  # <a href="/">
PLACEHOLDER = r"\{[^{}]*\}"  # {name}
ENTITY = r"&#?\w+;"  # &amp;
URL = r"https?://\S+"  # https://example.com/docs
NOT_PROSE = re.compile("|".join([SCRIPT_OR_STYLE, TAG, PLACEHOLDER, ENTITY, URL]), re.DOTALL | re.IGNORECASE)


def prose_of(text: str) -> str:
    """Return the text on one line, without its markup, placeholders and URLs."""
    return " ".join(NOT_PROSE.sub(" ", text).split())
