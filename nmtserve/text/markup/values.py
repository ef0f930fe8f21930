"""Text that stands inside markup, such as an attribute. It has no markup of its own, and no alignment."""

import html
import json
from typing import Literal

import regex
from msgspec import Struct

from nmtserve.text.words import Range

MARKDOWN_SPECIALS = "\\`*_[]<>&|~$"
MARKDOWN_SPECIAL = regex.compile(f"[{regex.escape(MARKDOWN_SPECIALS)}]")
# What needs no quotes: it starts with a letter, has no ": ", " #" or control character, and ends in no colon or space.
PLAIN_YAML = regex.compile(r"\p{L}(?!.*(?:: | #))[^\p{Cc}]*[^\s:]")
OTHER_QUOTES = {'"': "'", "'": "’", "`": "'"}
YAML_FLOW_SYNTAX = ",[]{}"  # which end a value in {title: May}
YAML_KEYWORDS = frozenset("true false null yes no on off".split())


class MarkupValue(Struct):
    """The text of an attribute, a template's argument, an image's description, or a field of front matter."""

    start: int  # in the page, with any quotes
    end: int
    text: str
    syntax: Literal["attribute", "hugo", "liquid", "markdown", "yaml", "toml"]
    source: str  # as it is written
    context: Range | None = None  # the tag around it, which may move with a sentence's words

    def written(self, text: str) -> str:
        """Return a translation, quoted and escaped so that it can replace `source` in the page."""
        if text == self.text:
            return self.source
        if self.syntax == "attribute":
            return quote_attribute(text, quote="'" if self.source[0] == "'" else '"')
        if self.syntax in ("hugo", "liquid"):
            return quote_argument(text, quote=self.source[0], has_escapes=self.syntax == "hugo")
        if self.syntax == "markdown":
            return MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)
        if self.syntax == "yaml" and self.source[0] not in "\"'" and is_plain_yaml(text, self.source):
            return text
        return json.dumps(text, ensure_ascii=False)  # which both YAML and TOML read


def quote_attribute(text: str, quote: str) -> str:
    escaped = html.escape(text, quote=False).replace(quote, html.escape(quote))
    return quote + escaped + quote


def quote_argument(text: str, quote: str, has_escapes: bool) -> str:
    """Quote a template's argument. Where nothing escapes a quotation mark, another one takes its place."""
    inner_quote = '\\"' if has_escapes and quote == '"' else OTHER_QUOTES[quote]
    return quote + text.replace(quote, inner_quote) + quote


def is_plain_yaml(text: str, source: str) -> bool:
    """Return whether YAML reads the text as that same string without quotes, where it read the source so."""
    if any(character in text and character not in source for character in YAML_FLOW_SYNTAX):
        return False
    return bool(PLAIN_YAML.fullmatch(text)) and text.lower() not in YAML_KEYWORDS
