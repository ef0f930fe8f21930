"""A message's syntax is parsed in a string, so its codes are spelt as characters that no text has."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.inline import Code, Piece, plain_text
from nmtserve.messages.placeholders import ELEMENT, ELEMENT_END, ELEMENT_START

MARK = "\ufdd2"  # comes before the number of a code that is no word
FIRST_NUMBER, MOST_CODES = 0x100000, 0xFFFD  # private use, so that a number is neither a letter nor a digit
STAND_IN = re.compile(rf"{ELEMENT}|{MARK}.")
RESERVED = re.compile(f"[{ELEMENT_START}{ELEMENT_END}{MARK}]")


class StandIns:
    """The codes of one message, by their number."""

    def __init__(self) -> None:
        self._pieces: list[Piece] = []

    def spell(self, pieces: Sequence[Piece]) -> str:
        """Return the pieces as one string. A code's child, a placeholder, stays in sight so that it can be numbered."""
        spelt = []
        for piece in pieces:
            if isinstance(piece, str):
                spelt.append(RESERVED.sub(lambda found: ELEMENT_START + self._add(found[0]) + ELEMENT_END, piece))
            elif piece.kind == "mark":
                spelt.append(MARK + self._add(piece))
            else:
                spelt.append(ELEMENT_START + self._add(piece) + plain_text(piece.children) + ELEMENT_END)
        return "".join(spelt)

    def read(self, text: str) -> list[Piece]:
        """Undo `spell`."""
        pieces: list[Piece] = []
        position = 0
        for stand_in in STAND_IN.finditer(text):
            pieces += [text[position : stand_in.start()], self.piece_for(stand_in[0])]
            position = stand_in.end()
        pieces.append(text[position:])
        return pieces

    def piece_for(self, stand_in: str) -> Piece:
        piece = self._pieces[ord(stand_in[1]) - FIRST_NUMBER]
        if isinstance(piece, Code) and piece.children:
            return replace(piece, children=[stand_in[2:-1]])  # its placeholder may have been numbered
        return piece

    def _add(self, piece: Piece) -> str:
        if len(self._pieces) == MOST_CODES:
            raise InvalidInput(f"An entry has more than {MOST_CODES:,} elements.")
        self._pieces.append(piece)
        return chr(FIRST_NUMBER + len(self._pieces) - 1)


def spelt(pieces: Sequence[Piece]) -> str:
    """Return a string in which to look for placeholders, or by which to compare two messages."""
    return StandIns().spell(pieces)
