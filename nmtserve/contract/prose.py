"""A text's words, roughly: enough to tell its language and its size."""

import re

NOT_PROSE = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>|\{[^{}]*\}|&#?\w+;|https?://\S+", re.S | re.I)


def prose_of(text: str) -> str:
    return " ".join(NOT_PROSE.sub(" ", text).split())
