"""Reads a long part of Word a slice at a time, as its elements take some forty times the memory of its bytes."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from xml.parsers import expat

from nmtserve.documents.document import Document, Segment, Translations
from nmtserve.documents.part import START_TAG, Part

SLICE_BYTES = 256 * 1024
BLOCKS = frozenset("p tbl tr tc sdt footnote endnote comment".split())  # a cut lies between two, in no paragraph


class Cut(NamedTuple):
    """A place between two slices, with the tags that make each of them well-formed."""

    position: int
    end_tags: bytes = b""
    start_tags: bytes = b""


def sliced_document(
    name: str, data: bytes, fill: Callable[[Part], None], finish: Callable[[bytes, str], bytes]
) -> Document:
    """Return the document of a part. `fill` adds a slice's text, and `finish` revises its output for a language.

    Only the last slice is kept, so the others are parsed again to be merged.
    """
    cuts = [Cut(0), *Cutter(data).cuts(), Cut(len(data))]
    last_index = len(cuts) - 2

    def read_slice(index: int) -> Part:
        start, end = cuts[index], cuts[index + 1]
        part = Part(name, start.start_tags + data[start.position : end.position] + end.end_tags)
        fill(part)
        return part

    segments: list[Segment] = []
    distinct: dict[Segment, Segment] = {}  # so that equal ones share their memory
    for index in range(last_index + 1):
        last_part = read_slice(index)
        segments += [distinct.setdefault(segment, segment) for segment in last_part.segments]

    def merge(translations: Translations, language: str) -> bytes:
        chunks = []
        for index in range(last_index + 1):
            part = last_part if index == last_index else read_slice(index)
            output = finish(part.merge(translations, language), language)
            chunks.append(output.removeprefix(cuts[index].start_tags).removesuffix(cuts[index + 1].end_tags))
        return b"".join(chunks)

    return Document(segments, merge)


class Cutter:
    """Finds where to cut a part, without building its elements. It stops at any fault, which `Part` then reports."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._cuts: list[Cut] = []
        self._earliest = SLICE_BYTES  # position of the next cut
        self._open: list[tuple[str, int]] = []  # each element's name and position
        self._open_paragraphs = 0
        self._follows_block = False
        self._expat = expat.ParserCreate()

    def cuts(self) -> list[Cut]:
        if len(self._data) > SLICE_BYTES:
            self._expat.StartElementHandler = self._start_element
            self._expat.EndElementHandler = self._end_element
            self._expat.EntityDeclHandler = self._stop
            with suppress(expat.ExpatError, ValueError, LookupError):  # the last two are for encodings
                self._expat.Parse(self._data, True)
        return self._cuts

    def _start_element(self, name: str, _attributes: object) -> None:
        local_name = name.rpartition(":")[2]
        position = self._expat.CurrentByteIndex
        is_between_blocks = self._follows_block and local_name in BLOCKS and not self._open_paragraphs
        if is_between_blocks and position >= self._earliest:
            self._cut(position)
        self._open.append((name, position))
        self._open_paragraphs += local_name == "p"
        self._follows_block = False

    def _end_element(self, name: str) -> None:
        local_name = name.rpartition(":")[2]
        self._open.pop()
        self._open_paragraphs -= local_name == "p"
        self._follows_block = local_name in BLOCKS

    def _cut(self, position: int) -> None:
        tags = (START_TAG.match(self._data, start) for _, start in self._open)
        start_tags = b"".join(tag[0] for tag in tags if tag)
        end_tags = "".join(f"</{name}>" for name, _ in reversed(self._open)).encode()
        self._cuts.append(Cut(position, end_tags, start_tags))
        self._earliest = position + max(SLICE_BYTES, len(start_tags))  # or long tags would be read too often

    def _stop(self, *_: object) -> None:
        raise expat.ExpatError
