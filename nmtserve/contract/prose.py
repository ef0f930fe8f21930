"""A text's words, roughly: enough to tell its language and its size."""

import re

SCRIPT_OR_STYLE = r"<(script|style)\b.*?(?:</\1>|\Z)"  # <style>p { margin: 0 }</style>
IN_ANGLE_BRACKETS = r"<[^<>]*>"  # a tag, a comment or a declaration
IN_BRACES = r"\{[^{}]*\}"  # a placeholder, or a rule of CSS
ENTITY = r"&#?\w+;"  # &amp;
URL = r"https?://\S+"  # https://example.com/docs
NOT_PROSE = re.compile(
    "|".join([SCRIPT_OR_STYLE, IN_ANGLE_BRACKETS, IN_BRACES, ENTITY, URL]), re.DOTALL | re.IGNORECASE
)


def prose_of(text: str) -> str:
    """Return the text on one line, without its markup, placeholders and URLs."""
    return " ".join(NOT_PROSE.sub(" ", text).split())


def without_tags(markup: str) -> str:
    return re.sub(IN_ANGLE_BRACKETS, "", markup)
