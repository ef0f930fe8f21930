"""MinHash sketches: a few bytes by which a text is recognised after an edit, though the record does not hold it."""

import base64
import zlib
from collections.abc import Sequence
from functools import cache
from heapq import nsmallest

from nmtserve.record.facts import Mark
from nmtserve.record.pairing import Similarity

SKETCH_BYTES = 6
SHINGLE_CHARACTERS = 4
SKETCHED_CHARACTERS = 1000
BYTES_SHARED_BY_CHANCE = 1


def sketch(text: str) -> str:
    """Return a sample of the text's runs of characters. Similar texts share much of their sample."""
    normalized = " ".join(text[:SKETCHED_CHARACTERS].split())
    last_start = max(len(normalized) - SHINGLE_CHARACTERS, 0)
    shingles = {normalized[start : start + SHINGLE_CHARACTERS] for start in range(last_start + 1)}
    hashes = (zlib.crc32(shingle.encode(errors="replace")) for shingle in shingles)
    low_bytes = bytes(value & 0xFF for value in nsmallest(SKETCH_BYTES, hashes))
    return base64.urlsafe_b64encode(low_bytes).decode()


def sketch_bytes(text_sketch: str) -> frozenset[int]:
    return frozenset(base64.urlsafe_b64decode(text_sketch))


def similarity_between(marks: Sequence[Mark], texts: Sequence[str]) -> Similarity:
    """Return a function that compares a mark with a text, by their indexes. Texts are sketched only on demand."""

    @cache
    def bytes_of_mark(mark_index: int) -> frozenset[int]:
        return sketch_bytes(marks[mark_index].sketch)

    @cache
    def bytes_of_text(position: int) -> frozenset[int]:
        return sketch_bytes(sketch(texts[position]))

    def similarity(mark_index: int, position: int) -> float:
        shared = bytes_of_mark(mark_index) & bytes_of_text(position)
        return max(len(shared) - BYTES_SHARED_BY_CHANCE, 0)

    return similarity
