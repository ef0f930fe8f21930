"""Offsets for tokenizers that keep none."""

import regex

SLACK = 4  # characters that a tokenizer may have dropped before a piece
SPACES = regex.compile(r"[\s\p{Cc}]*")


def locate(surfaces: list[str], text: str) -> list[tuple[int, int]]:
    """Return where each piece is in the text, given how each is spelled without joiners.

    A piece that the tokenizer rewrote, and so cannot be found, gets what lies between its neighbours.
    """
    offsets: list[tuple[int, int]] = []
    cursor = 0  # the end of the last piece that was found
    rewritten: list[str] = []  # the pieces since then
    rewritten_length = 0  # how much of the text they may stand for, with a space after each

    for surface in surfaces:
        spaces = SPACES.match(text, cursor)
        search_start = spaces.end() if spaces else cursor
        search_end = search_start + rewritten_length + SLACK + len(surface)
        start = text.find(surface, search_start, search_end) if surface else -1
        if start < 0:
            rewritten.append(surface)
            rewritten_length += len(surface) + 1
            continue
        if rewritten:
            offsets += place_in_gap(rewritten, text, cursor, start)
            rewritten.clear()
            rewritten_length = 0
        cursor = start + len(surface)
        offsets.append((start, cursor))

    if rewritten:
        offsets += place_in_gap(rewritten, text, cursor, len(text))
    return offsets


def place_in_gap(surfaces: list[str], text: str, gap_start: int, gap_end: int) -> list[tuple[int, int]]:
    """Give each piece the whole gap, less the spaces around it. A piece without text gets an empty range."""
    gap = text[gap_start:gap_end].lstrip()
    start = gap_end - len(gap)
    end = start + len(gap.rstrip())

    offsets = []
    position = start
    for surface in surfaces:
        if surface:
            offsets.append((start, end))
            position = end
        else:
            offsets.append((position, position))
    return offsets
