"""The arguments of a component, a shortcode or an attribute list, of which people read some."""

import html
from collections.abc import Iterable, Iterator
from typing import Literal

import regex

from nmtserve.text.markup.values import MarkupValue
from nmtserve.text.words import Range

READABLE_NAMES = frozenset(
    """
    alt alt-text aria-label caption data-toc-label description footer header heading label placeholder subtitle summary
    text title tooltip
    """.split()
)
# name="A dog", name='A dog' or name=`A dog`. A string without a name matches too, so that it is passed over.
STRING = r""""(?:[^"\\]|\\.)*+"|'[^']*+'|`[^`]*+`"""
ARGUMENT = regex.compile(rf"(?:(?<![\w-])(?P<name>[\w-]++)\s*+=\s*+)?(?P<written>{STRING})", regex.S)
TEMPLATE_CODE = regex.compile(r"""\{[{%][^{}]*?["'<>]""")  # with a character that needs escaping: {{ "dog" | t }}

Syntax = Literal["attribute", "hugo", "liquid"]


def argument_values(source: str, tag: Range, syntax: Syntax) -> list[MarkupValue]:
    """Return the readable values among all the named strings in a tag."""
    return list(readable_arguments(ARGUMENT.finditer(source, *tag), tag, syntax))


def readable_arguments(arguments: Iterable[regex.Match[str]], tag: Range, syntax: Syntax) -> Iterator[MarkupValue]:
    """Yield a value for each argument that people read. The matches have the groups `name` and `written`."""
    for argument in arguments:
        name = argument["name"] or ""
        written = argument["written"]
        if name.lower() not in READABLE_NAMES or not written or not can_be_escaped(written):
            continue
        text = written[1:-1]
        if syntax == "attribute":
            text = html.unescape(text)
        elif syntax == "hugo" and written[0] == '"':
            text = text.replace('\\"', '"')
        start, end = argument.span("written")
        yield MarkupValue(start, end, text, syntax=syntax, source=written, context=tag)


def can_be_escaped(written: str) -> bool:
    """Return whether a translation of a value can be escaped without breaking a template's code in it."""
    return not TEMPLATE_CODE.search(written)
