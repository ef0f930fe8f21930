"""Keeps references arriving when the words that name their targets, a section's title or a link, are translated.

A section that is referred to gets a label. In Sphinx a label holds for the whole project, where many pages have a
section called "Options". So its name is made particular to the page, unless a reference cannot be given another.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nmtserve.documents.inline import Piece
from nmtserve.documents.rst.inline import InlineText, normalize_name
from nmtserve.documents.rst.passages import Passage
from nmtserve.documents.rst.writing import Links

# .. _name: or .. _`a: name`: or :name: name or _`name`
EXPLICIT_TARGET = re.compile(r"\.\. +_`?([^\n]{1,200}?)`?:(?=\s|$)|:name: +([^\r\n]+)|(?<!\w)_`([^`]+)`")
REFERENCE = re.compile(r"`([^`]+)`_(?!\w)|(?<![\w.-])([\w.-]+)_(?!\w)")  # `a name`_ or name_
SUBSTITUTED_REFERENCE = re.compile(r"\|([^|\n]+)\|_(?!\w)")  # |name|_
FRAGMENT = re.compile(r"(?:<|: +)#([\w-]+)")  # `text <#the-title>`_
AROUND_CONTENT = re.compile(r"^(?::[\w:.+-]+:)?[`|_]+|[`|]+$")  # of inline markup
NOT_IN_ANCHOR = re.compile(r"^[^a-z]+|[^a-z0-9]+")


class Label(NamedTuple):
    title: Passage
    name: str


def plan_links(page: str, passages: Sequence[Passage]) -> tuple[Links, list[Label]]:
    """Return what becomes of the page's references, and the labels that its sections need."""
    markups = [markup for passage in passages for text in passage.texts for markup in text.markups]
    used_names = {markup.refers_to for markup in markups if markup.refers_to}
    links = Links(addresses={}, fixed_names=set(fixed_names(page, passages)))
    explicit_names = names_in(EXPLICIT_TARGET, page)
    for markup in markups:
        if markup.defines and markup.defines not in explicit_names:
            explicit_names.add(markup.defines)
            links.addresses[markup.defines] = markup.address

    labels = []
    fragments = set(FRAGMENT.findall(page)) - set(map(anchor_of, explicit_names))
    titles = [(passage, name_of(passage.texts[0])) for passage in passages if passage.is_title]
    for title, name in titles:
        if name in explicit_names:
            continue
        explicit_names.add(name)
        if name in links.fixed_names or anchor_of(name) in fragments:
            labels.append(Label(title, name))
        elif name in used_names:
            _, page_name = titles[0]
            label = f"{anchor_of(name) or 'section'}-{zlib.crc32(f'{page_name} {name}'.encode()):08x}"
            labels.append(Label(title, label))
            links.addresses[name] = f"{label}_"

    # A link may be another name for one that has just been replaced: `the top <Title_>`_
    for name, address in links.addresses.items():
        if address.endswith("_"):
            links.addresses[name] = links.addresses.get(normalize_name(address.removesuffix("_")), address)
    return links, labels


def fixed_names(page: str, passages: Sequence[Passage]) -> Iterator[str]:
    """Yield the names in the references that are not written anew, such as the one in: .. _alias: name_"""
    yield from names_in(SUBSTITUTED_REFERENCE, page)
    position = 0
    for passage in passages:
        yield from names_in(REFERENCE, page[position : passage.start])
        position = passage.end
    yield from names_in(REFERENCE, page[position:])


def names_in(pattern: re.Pattern[str], text: str) -> set[str]:
    return {normalize_name(found[found.lastindex or 0]) for found in pattern.finditer(text)} - {""}


def name_of(title: InlineText) -> str:
    return normalize_name(shown_text(title.pieces))


def shown_text(pieces: Sequence[Piece]) -> str:
    parts = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece)
        else:
            parts.append(shown_text(piece.children) or AROUND_CONTENT.sub("", piece.opening.written))
    return "".join(parts)


def anchor_of(name: str) -> str:
    """Return the id that Docutils gives to a target of that name."""
    in_ascii = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return NOT_IN_ANCHOR.sub("-", in_ascii).strip("-")


def with_labels(page: str, labels: Sequence[Label], newline: str) -> str:
    parts = []
    position = 0
    for title, name in labels:
        quoted_name = f"`{name}`" if ":" in name else name
        margin = " " * title.indent
        parts += [page[position : title.start], f".. _{quoted_name}:{newline}{newline}{margin}"]
        position = title.start
    parts.append(page[position:])
    return "".join(parts)
