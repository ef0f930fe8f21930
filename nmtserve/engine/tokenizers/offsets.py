"""Offsets for tokenizers that keep none."""

import regex

SLACK = 4  # characters that a tokenizer may have dropped before a piece
SPACES = regex.compile(r"[\s\p{Cc}]*")


def locate(surfaces: list[str], text: str) -> list[tuple[int, int]]:
    """Where each piece is in the text. One that the tokenizer rewrote gets what lies between its neighbours."""
    offsets: list[tuple[int, int]] = []
    rewritten: list[str] = []
    cursor = 0

    def place_rewritten(end: int) -> None:
        start = end - len(text[cursor:end].lstrip())
        end, position = start + len(text[start:end].rstrip()), start
        for surface in rewritten:
            offsets.append((start, end) if surface else (position, position))
            position = offsets[-1][1]
        rewritten.clear()

    missed = 0
    for surface in surfaces:
        start = match.end() if (match := SPACES.match(text, cursor)) else cursor
        found = text.find(surface, start, start + missed + SLACK + len(surface)) if surface else -1
        if found < 0:
            rewritten.append(surface)
            missed += len(surface) + 1
        else:
            place_rewritten(found)
            cursor, missed = found + len(surface), 0
            offsets.append((found, cursor))
    place_rewritten(len(text))
    return offsets
