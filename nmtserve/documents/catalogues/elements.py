"""What the XML catalogues share: edits to their elements, and the codes for the elements inside a message."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import groupby

from nmtserve.documents.catalogues.edits import Chunk, Edit, insertion, space_before, with_predecessors
from nmtserve.documents.inline import Code, Piece, plain_text
from nmtserve.documents.part import ATTRIBUTE, Element, Part, quote_attribute
from nmtserve.messages.placeholders import PLACEHOLDER

NAMESPACE_DECLARATION = re.compile(rb"""\s(xmlns:[^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


def word_code(part: Part, element: Element, shown: str) -> Code:
    """Return the code for an element that stands for a word. If what it shows is printf's, that is the code's child."""
    markup = bytes_of(part, element)
    if shown.startswith("%") and PLACEHOLDER.fullmatch(shown) and shown.encode() in markup:
        before, _, after = markup.rpartition(shown.encode())
        return Code("x", before, after, children=[shown])
    return Code("x", markup)


def tag_codes(part: Part, element: Element) -> tuple[Code, Code]:
    """Return the codes for the tags of an element that lies around words."""
    opening, closing = tags_of(part, element)
    return Code("mark", opening, starts=element.start), Code("mark", closing, ends=element.start)


def with_texts_joined(pieces: Iterable[Piece]) -> list[Piece]:
    """Join neighbouring texts, so that there is a code between any two."""
    joined: list[Piece] = []
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, str)):
        run = list(group)
        joined += [plain_text(run)] if is_text else run
    return joined


def markup_of(pieces: Iterable[Piece], escape: Callable[[str], bytes], copy: Callable[[bytes], bytes] = bytes) -> bytes:
    """Write a message's content. Its text goes through `escape`, and the markup of its codes through `copy`."""
    written = []
    for piece in pieces:
        if isinstance(piece, str):
            written.append(escape(piece))
        else:
            written.append(copy(piece.opening + plain_text(piece.children).encode() + (piece.closing or b"")))
    return b"".join(written)


def child_named(parent: Element, name: str) -> Element | None:
    return next((element for element in parent.children if element.name == name), None)


def bytes_of(part: Part, element: Element) -> bytes:
    return part.data[element.start : element.end]


def content_of(part: Part, element: Element) -> str:
    """Return what is between an element's tags, however that is wrapped and indented."""
    content = part.data[element.content_start : element.content_end].decode()
    return re.sub(r"\s*\n\s*", " ", content.strip(" \t\r\n"))


def tags_of(part: Part, element: Element) -> tuple[bytes, bytes]:
    """Return an element's start and end tags, even if the file has it as one empty tag."""
    opening = re.sub(rb"\s*/>\Z", b">", part.data[element.start : element.content_start])
    closing = b"</" + part.prefix(element) + element.name.encode() + b">"
    return opening, closing


def is_empty_tag(element: Element) -> bool:
    return element.end == element.content_start


def attributes_start(part: Part, element: Element) -> int:
    """Return the position after the name in an element's start tag."""
    return element.start + len(b"<") + len(part.prefix(element)) + len(element.name)


def with_attribute(tag: bytes, name: str, value: str) -> bytes:
    """Return a start tag with an attribute changed or added."""
    for attribute in ATTRIBUTE.finditer(tag):
        if attribute[1] == name.encode():
            return tag[: attribute.start(2)] + quote_attribute(value) + tag[attribute.end(2) :]
    end = len(tag.removesuffix(b">").removesuffix(b"/").rstrip())
    return tag[:end] + f" {name}=".encode() + quote_attribute(value) + tag[end:]


def children_by_key(parent: Element, key_of: Callable[[Element], Hashable]) -> dict[Hashable, Element]:
    """Return the children that have a key. As a key may come again, each is paired with its count so far."""
    children: dict[Hashable, Element] = {}
    counts: Counter[Hashable] = Counter()
    for child in parent.children:
        key = key_of(child)
        if key is not None:
            counts[key] += 1
            children[key, counts[key]] = child
    return children


def removal(part: Part, element: Element) -> Edit:
    """Return the edit that takes an element out, with the space before it."""
    return Edit(element.start - len(space_before(part.data, element.start)), element.end, [])


def insertions(
    output: Part,
    parent: Element,
    present: Mapping[Hashable, Element],
    missing: Mapping[Hashable, list[Chunk] | None],
    gap: bytes,
) -> Iterator[Edit]:
    """Yield the edits that add children to an element of the output, each where the source has it.

    `missing` has all of the source's keys in order, with None for those that are not to be added. `gap` goes before
    each new child if none is present to show the output's own.
    """
    first = next(iter(present.values()), None)
    only_children: list[Chunk] = []
    for key, predecessor in with_predecessors(missing, present):
        chunks = missing[key]
        if chunks is None:
            continue
        if predecessor:
            yield insertion(predecessor.end, space_before(output.data, predecessor.start), *chunks)
        elif first:
            yield insertion(first.start, *chunks, space_before(output.data, first.start))
        else:
            only_children += [gap, *chunks]

    if only_children and is_empty_tag(parent):
        _, closing = tags_of(output, parent)
        chunks = [b">", *only_children, space_before(output.data, parent.start), closing]
        yield Edit(parent.end - len(b"/>"), parent.end, chunks)
    elif only_children:
        content_end = len(output.data[: parent.content_end].rstrip())
        yield insertion(content_end, *only_children)


def namespace_additions(source: Part, output: Part) -> Edit:
    """Return the edit that declares in the output the namespaces that an entry of the source may need."""
    declared = NAMESPACE_DECLARATION.findall(output.data, output.root.start, output.root.content_start)
    needed = NAMESPACE_DECLARATION.finditer(source.data, source.root.start, source.root.content_start)
    lacking = [declaration[0] for declaration in needed if declaration[1] not in declared]
    return insertion(attributes_start(output, output.root), *lacking)
