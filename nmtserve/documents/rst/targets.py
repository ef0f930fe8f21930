"""Keeps references arriving when the words that name their targets, a section's title or a link, are translated.

A section that is referred to gets a label. In Sphinx a label holds for the whole project, where many pages have a
section called "Options". So its name is made particular to the page, unless a reference cannot be given another.
"""

import re
import unicodedata
import zlib
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from nmtserve.documents.inbound import Inbound
from nmtserve.documents.inline import Piece
from nmtserve.documents.rst.inline import ANONYMOUS, InlineText, Markup, normalize_name
from nmtserve.documents.rst.lines import newline_of
from nmtserve.documents.rst.passages import RstPassage
from nmtserve.documents.rst.writing import RstLinks

# .. _name: or .. _`a: name`: or :name: name or _`name`
EXPLICIT_TARGET = re.compile(r"\.\. +_`?([^\n]{1,200}?)`?:(?=\s|$)|:name: +([^\r\n]+)|(?<!\w)_`([^`]+)`")
REFERENCE = re.compile(r"`([^`]+)`_(?!\w)|(?<![\w.-])([\w.-]+)_(?!\w)")  # `a name`_ or name_
SUBSTITUTED_REFERENCE = re.compile(r"\|([^|\n]+)\|_(?!\w)")  # |name|_
# __ https://a.example
ANONYMOUS_TARGET = re.compile(r"(?<![^\r\n])[ \t]*(?P<marker>__|\.\. +__:)\s+(?P<address>\S+)")
FRAGMENT = re.compile(r"(?:<|: +)#([\w-]+)")  # `text <#the-title>`_
AROUND_CONTENT = re.compile(r"^(?::[\w:.+-]+:)?[`|_]+|[`|]+$")  # of inline markup
NOT_IN_ANCHOR = re.compile(r"^[^a-z]+|[^a-z0-9]+")


class PageEdit(NamedTuple):
    """A change to the page that is made before it is translated."""

    start: int
    end: int
    text: str


class Targets:
    """What becomes of a page's references, and the `edits` that give them targets to arrive at."""

    def __init__(self, page: str, passages: Sequence[RstPassage], inbound: Inbound) -> None:
        self.edits: list[PageEdit] = []
        self._page = page
        self._newline = newline_of(page)
        self._titles = [(passage, name_of(passage.texts[0])) for passage in passages if passage.is_title]
        self._page_name = self._titles[0][1] if self._titles else ""
        self._fixed_names = set(fixed_names(page, passages))
        self._explicit_names = names_in(EXPLICIT_TARGET, page)
        self._labels = {name: label_for(name, scope="") for name in inbound.sections_used}
        self._addresses: dict[str, str] = {}

        markups = [markup for passage in passages for markup in passage.markups]
        self._add_link_addresses(markups)
        self._label_sections({markup.refers_to for markup in markups}, inbound)
        self._follow_aliases()
        self._anonymous_addresses = self._name_anonymous_targets(passages)

    def links_in(self, index: int) -> RstLinks:
        """Return the links for the passage with that index."""
        addresses = ChainMap(self._anonymous_addresses.get(index, {}), self._addresses)
        return RstLinks(addresses, self._fixed_names, self._labels)

    def edited_page(self) -> str:
        parts = []
        position = 0
        for start, end, text in sorted(self.edits):
            parts += [self._page[position:start], text]
            position = end
        parts.append(self._page[position:])
        return "".join(parts)

    def _add_link_addresses(self, markups: list[Markup]) -> None:
        """A link such as `words <address>`_ is a target too, until its words are translated."""
        for markup in markups:
            if markup.defines and markup.defines not in self._explicit_names:
                self._explicit_names.add(markup.defines)
                self._addresses[markup.defines] = markup.address

    def _label_sections(self, used_names: set[str], inbound: Inbound) -> None:
        fragments = {*FRAGMENT.findall(self._page), *inbound.fragments} - set(map(anchor_of, self._explicit_names))
        sphinx_names = defaultdict(list)
        for sphinx_name, name in inbound.sections_held:
            sphinx_names[name].append(sphinx_name)

        for title, name in self._titles:
            is_target = name not in self._explicit_names
            self._explicit_names.add(name)  # of two sections with one name, the first counts
            if is_target and name in self._fixed_names:
                self._add_label(title, name)
            elif is_target and (name in used_names or anchor_of(name) in fragments):
                label = label_for(name, scope=self._page_name)
                self._add_label(title, label)
                self._addresses[name] = f"{label}_"
            for sphinx_name in sphinx_names.pop(name, ()):
                self._add_label(title, label_for(sphinx_name, scope=""))

    def _add_label(self, title: RstPassage, name: str) -> None:
        quoted_name = f"`{name}`" if ":" in name else name
        text = f".. _{quoted_name}:{2 * self._newline}{' ' * title.indent}"
        self.edits.append(PageEdit(title.start, title.start, text))

    def _follow_aliases(self) -> None:
        """A link may be another name for one that has been replaced: `the top <Title_>`_"""
        for name, address in self._addresses.items():
            if address.endswith("_"):
                self._addresses[name] = self._addresses.get(normalize_name(address.removesuffix("_")), address)

    def _name_anonymous_targets(self, passages: Sequence[RstPassage]) -> dict[int, dict[str, str]]:
        """Anonymous links take their targets in order, which a translation may change. Name those of such passages."""
        names_by_passage = [
            [markup.refers_to for markup in passage.markups if markup.refers_to.startswith(ANONYMOUS)]
            for passage in passages
        ]
        all_targets = list(ANONYMOUS_TARGET.finditer(self._page))
        if len(all_targets) != sum(map(len, names_by_passage)):  # some are in code, or are an image's
            return {}

        remaining = iter(all_targets)
        addresses: dict[int, dict[str, str]] = defaultdict(dict)
        for index, names in enumerate(names_by_passage):
            targets = list(islice(remaining, len(names)))
            if len(names) < 2 or len(set(names)) < len(names):
                continue
            for name, target in zip(names, targets, strict=True):
                label = label_for(name, scope=f"{self._page_name} {target['address']}")
                self.edits.append(PageEdit(*target.span("marker"), f".. _{label}:"))
                addresses[index][name] = f"{label}_"
        return addresses


def label_for(name: str, scope: str) -> str:
    """Return a label such as 20481934-the-title. Docutils drops the digits from its id, so the old anchor stays."""
    number = zlib.crc32(f"{scope} {name}".encode())
    return f"{number}-{anchor_of(name) or 'section'}"


def fixed_names(page: str, passages: Sequence[RstPassage]) -> Iterator[str]:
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
