"""One text of a message, as the server gets it."""

import re
from collections.abc import Iterator

from nmtserve.contract.replies import Hypothesis
from nmtserve.documents.catalogues.stand_ins import STAND_IN, StandIns
from nmtserve.documents.document import Segment, has_letters
from nmtserve.documents.inline import NOT_IN_XML, Code, InlineXml, Piece, flattened, with_ranges
from nmtserve.messages.phrase import TranslatedText
from nmtserve.messages.placeholders import DOLLAR_DIGIT, PLACEHOLDER
from nmtserve.messages.tags import TAG
from nmtserve.text.protect import cover, hidden_spans
from nmtserve.text.verbatim import TERMINAL_COLOUR

MAY_BE_CODE = re.compile(
    rf"(?P<stand_in>{STAND_IN.pattern})|{TAG}|(?P<dollar>{DOLLAR_DIGIT})|{TERMINAL_COLOUR}|{NOT_IN_XML.pattern}"
)


class MessageVariant:
    """Most are sent as plain text, since the server knows placeholders. One that has codes is sent as XML."""

    def __init__(self, text: str, stand_ins: StandIns, label: str) -> None:
        self._text = text
        self._inline: InlineXml | None = None
        self.segment: Segment | None = None  # if it has words

        pieces = list(pieces_of(text, stand_ins))
        if any(isinstance(piece, Code) for piece in pieces):
            self._inline = InlineXml(with_ranges(list(with_carriage_returns_kept(pieces))))
        prose = PLACEHOLDER.sub("", "".join([piece for piece in pieces if isinstance(piece, str)]))
        if has_letters(prose):
            self.segment = Segment(self._inline.xml, "xml", label) if self._inline else Segment(text, "text", label)

    def translation(self, result: Hypothesis | None) -> TranslatedText:
        """Return the server's result for the segment, spelt as the message is."""
        if result is None:
            return TranslatedText(self._text)
        text = result.text
        if self._inline:
            pieces = flattened(self._inline.decode(text))
            text = "".join([piece.opening if isinstance(piece, Code) else piece for piece in pieces])
        return TranslatedText(text, [warning.kind for warning in result.warnings])


def pieces_of(text: str, stand_ins: StandIns) -> Iterator[Piece]:
    """Cut a text at what cannot travel as plain text. Each code's `opening` is its own spelling."""
    candidates = list(MAY_BE_CODE.finditer(text))
    paired_tags = {found["tag"] for found in candidates if found["slash"]}
    has_dollars = any(found["dollar"] for found in candidates)
    is_hidden = cover(len(text), hidden_spans(text) if has_dollars else [])

    position = 0
    for found in candidates:
        if found["stand_in"]:
            code = code_for(found[0], stand_ins)
        elif found["tag"]:
            if found["tag"] not in paired_tags or found[0].endswith("/>"):
                continue  # the server keeps it as it keeps a placeholder
            code = mark_for(found)
        elif found["dollar"] and is_hidden[found.start()]:
            continue  # a code inside an address would keep the server from knowing it
        else:
            code = Code("x", found[0])
        yield text[position : found.start()]
        yield code
        position = found.end()
    yield text[position:]


def code_for(stand_in: str, stand_ins: StandIns) -> Code:
    piece = stand_ins.piece_for(stand_in)
    if isinstance(piece, Code) and piece.kind == "mark":
        return Code("mark", stand_in, starts=piece.starts, ends=piece.ends)
    return Code("x", stand_in)


def mark_for(tag: re.Match[str]) -> Code:
    if tag["slash"]:
        return Code("mark", tag[0], ends=tag["tag"])
    return Code("mark", tag[0], starts=tag["tag"])


def with_carriage_returns_kept(pieces: list[Piece]) -> Iterator[Piece]:
    """Make a mark of each carriage return, which an XML parser would drop. Leave out empty texts."""
    for piece in pieces:
        if isinstance(piece, Code):
            yield piece
            continue
        for text in filter(None, re.split("(\r)", piece)):
            yield Code("mark", text) if text == "\r" else text
