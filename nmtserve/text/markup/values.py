"""Text that stands inside markup, such as an attribute. It has no markup of its own, and no alignment."""

import html
import json
from typing import Literal

import regex
from msgspec import Struct

from nmtserve.text.words import Range

MARKDOWN_SPECIALS = "\\`*_[]<>&|~$"
MARKDOWN_SPECIAL = regex.compile(f"[{regex.escape(MARKDOWN_SPECIALS)}]")
PLAIN_YAML = regex.compile(r"\p{L}(?!.*(?:: | #))[^\p{Cc}]*[^\s:]")
YAML_WORDS = frozenset("true false null yes no on off".split())


class Value(Struct):
    start: int  # in the page, with any quotes
    end: int
    text: str
    syntax: Literal["attribute", "markdown", "yaml", "toml"]
    source: str  # as it is written
    context: Range | None = None  # the tag around it, which may move with a sentence's words

    def written(self, text: str) -> str:
        if text == self.text:
            return self.source
        if self.syntax == "attribute":
            quote = "'" if self.source[0] == "'" else '"'
            return quote + html.escape(text, quote=False).replace(quote, html.escape(quote)) + quote
        if self.syntax == "markdown":
            return MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)
        is_plain = self.syntax == "yaml" and self.source[0] not in "\"'" and PLAIN_YAML.fullmatch(text)
        return text if is_plain and text.lower() not in YAML_WORDS else json.dumps(text, ensure_ascii=False)
