"""What the XML catalogues share: edits to their elements, and the elements inside a message."""

import re
from collections.abc import Callable, Hashable, Iterator

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import Edit, Piece, space_before, with_neighbours
from nmtserve.documents.part import ATTRIBUTE, Element, Part, quoted
from nmtserve.messages.placeholders import CLOSES, OPENS, PLACEHOLDER, WHOLE, WHOLE_END

FIRST_NUMBER, MOST_CODES = 0x100000, 0xFFFD  # private use, so that a number is neither a letter nor a digit
CODE = re.compile(rf"{WHOLE}(.)([^{WHOLE_END}]*){WHOLE_END}|([{OPENS}{CLOSES}])(.)")
RESERVED = re.compile(f"[{WHOLE}-{CLOSES}]")
NAMESPACE = re.compile(rb"""\s(xmlns:[^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


class Codes:
    """The markup of one entry."""

    def __init__(self) -> None:
        self._ends: list[list[bytes]] = []

    def whole(self, markup: bytes, shown: str = "") -> str:
        """A placeholder that it shows stays in sight, so that it can be numbered."""
        is_placeholder = shown[:1] == "%" and PLACEHOLDER.fullmatch(shown) and shown.encode() in markup
        before, own, after = markup.rpartition(shown.encode()) if is_placeholder else (markup, b"", b"")
        return f"{WHOLE}{self._add(before, after)}{own.decode()}{WHOLE_END}"

    def pair(self, opening: bytes, closing: bytes) -> tuple[str, str]:
        number = self._add(opening, closing)
        return OPENS + number, CLOSES + number

    def written(self, text: str, escape: Callable[[str], bytes], copy: Callable[[bytes], bytes] = bytes) -> bytes:
        parts, position = list[bytes](), 0
        for code in CODE.finditer(text):
            before, after = self._ends[ord(code[1] or code[4]) - FIRST_NUMBER]
            markup = before + code[2].encode() + after if code[1] else before if code[3] == OPENS else after
            parts += escape(text[position : code.start()]), copy(markup)
            position = code.end()
        return b"".join([*parts, escape(text[position:])])

    def _add(self, before: bytes, after: bytes) -> str:
        if len(self._ends) == MOST_CODES:
            raise InvalidInput(f"An entry has more than {MOST_CODES:,} elements.")
        self._ends.append([before, after])
        return chr(FIRST_NUMBER + len(self._ends) - 1)


def checked(text: str) -> str:
    if found := RESERVED.search(text):
        raise InvalidInput(f"It has the noncharacter U+{ord(found[0]):X}.")
    return text


def child(parent: Element, name: str) -> Element | None:
    return next((element for element in parent.children if element.name == name), None)


def removal(part: Part, element: Element) -> Edit:
    """Return the edit that takes the element out, with the space before it."""
    return Edit(element.start - len(space_before(part.data, element.start)), element.end, [])


def content_of(part: Part, element: Element) -> str:
    """Return what is between its tags, however that is wrapped and indented."""
    return re.sub(r"\s*\n\s*", " ", part.data[element.content_start : element.content_end].decode().strip(" \t\r\n"))


def tags_of(part: Part, element: Element) -> tuple[bytes, bytes]:
    """With an end tag, even if it has none."""
    opening = part.data[element.start : element.content_start]
    return re.sub(rb"\s*/>\Z", b">", opening), b"</" + part.prefix(element) + element.name.encode() + b">"


def with_attribute(tag: bytes, name: str, value: str) -> bytes:
    for found in ATTRIBUTE.finditer(tag):
        if found[1] == name.encode():
            return tag[: found.start(2)] + quoted(value) + tag[found.end(2) :]
    end = len(tag.removesuffix(b">").removesuffix(b"/").rstrip())
    return tag[:end] + f" {name}=".encode() + quoted(value) + tag[end:]


def keyed(parent: Element, key_of: Callable[[Element], Hashable]) -> dict[Hashable, Element]:
    """Its children that have a key. One that comes again is counted."""
    result: dict[Hashable, Element] = {}
    seen: dict[Hashable, int] = {}
    for child in parent.children:
        if (key := key_of(child)) is not None:
            seen[key] = seen.get(key, 0) + 1
            result[key, seen[key]] = child
    return result


def insertions(
    old: Part,
    parent: Element,
    present: dict[Hashable, Element],
    missing: dict[Hashable, list[Piece] | None],
    gap: bytes,
) -> Iterator[Edit]:
    """`missing` has all of the source's keys in order, with None for those that are not to be added."""
    first, last = next(iter(present.values()), None), list[Piece]()
    for key, before in with_neighbours(missing, present):
        if (pieces := missing[key]) is None:
            continue
        if before:
            yield Edit(before.end, before.end, [space_before(old.data, before.start), *pieces])
        elif first:
            yield Edit(first.start, first.start, [*pieces, space_before(old.data, first.start)])
        else:
            last += gap, *pieces
    if last and parent.end == parent.content_start:
        yield Edit(
            parent.end - 2, parent.end, [b">", *last, space_before(old.data, parent.start), tags_of(old, parent)[1]]
        )
    elif last:
        end = len(old.data[: parent.content_end].rstrip())
        yield Edit(end, end, last)


def namespaces_for(source: Part, old: Part) -> Edit:
    """Those that an entry of the source may need."""
    declared = NAMESPACE.findall(old.data, old.root.start, old.root.content_start)
    needed = NAMESPACE.finditer(source.data, source.root.start, source.root.content_start)
    place = old.root.start + 1 + len(old.prefix(old.root)) + len(old.root.name)
    return Edit(place, place, [found[0] for found in needed if found[1] not in declared])
