"""One string of a catalogue, on its way through the server."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nmtserve.contract.replies import Fault, Hypothesis
from nmtserve.documents.inline import NOT_IN_XML, Code, Inline, Piece, flattened, with_ranges
from nmtserve.messages.branches import QUOTES_SYNTAX, Branch, branches_of
from nmtserve.messages.icu import HEAD
from nmtserve.messages.phrase import Count, read_phrase
from nmtserve.messages.placeholders import (
    CLOSES,
    OPENS,
    PLACEHOLDER,
    UNNUMBERED,
    WHOLE,
    numbered,
    replaced,
    unnumbered_in,
)

Results = Mapping[str, Hypothesis]  # by a segment's text

# A code inside one of these would keep the server from knowing it.
ADDRESS = rf"\b[a-z]{{2,15}}://[^\s<>\"'(){WHOLE}-{CLOSES}\u2e80-\uffef]*(?<![.,;:!?])"
COLOUR = r"\x1b\[[0-9;]{0,40}[A-Za-z]"
CODE = re.compile(
    rf"(?P<whole>{ADDRESS}|{COLOUR}|{PLACEHOLDER.pattern}|{NOT_IN_XML.pattern})|{OPENS}(?P<opens>.)|{CLOSES}(?P<closes>.)"
    r"|<(?P<slash>/?)(?P<tag>\w[\w:.-]{0,60})(?:\s[^<>]{0,500})?(?<!/)>|\r"
)
PAIRED = re.compile(r"</(\w[\w:.-]*)>")
SINGLE_BRACE = re.compile(r"(?<!\{)\{\w+[,}]")


class Syntax(NamedTuple):
    is_printf: bool = False  # so that % must be doubled
    may_number: bool = False  # %1$s
    is_icu: bool = False  # also where it has no choices


class CatalogueMessage:
    def __init__(self, source: str, syntax: Syntax, counts: Sequence[Count]) -> None:
        self.source = self.text = source
        self.warnings: list[Fault] = []
        self._syntax, self._counts = syntax, counts
        self._parts: list[str | tuple[Branch | None, SimpleMessage]] = [source]

    def prepare(self, languages: tuple[str, str], marker: str | None) -> Iterator[str]:
        """Its segments."""
        if not HEAD.search(self.source):
            self._parts = [(None, SimpleMessage(self.source, self._counts, marker, self._syntax, languages[1]))]
        elif (parts := branches_of(self.source, languages)) is None:
            self.warnings.append("untranslated")
        else:
            self._parts = [
                part
                if isinstance(part, str)
                else (part, SimpleMessage(part.text, part.counts, marker, self._syntax, languages[1]))
                for part in parts
            ]
        wordings = (part[1] for part in self._parts if not isinstance(part, str))
        return (view.xml for wording in wordings for view in wording.views if view.has_words)

    def finish(self, results: Results) -> None:
        texts = []
        for part in self._parts:
            if isinstance(part, str):
                texts.append(part)
                continue
            branch, wording = part
            text, warnings = wording.translated(results)
            self.warnings += warnings
            if not branch and self._syntax.is_icu and SINGLE_BRACE.search(text) and text != self.source:
                text = re.sub(f"{QUOTES_SYNTAX.pattern}(?=.)", "’", text)
            texts.append(branch.written(text) if branch else text)
        self.text = "".join(texts)


class SimpleMessage:
    """A message without choices."""

    def __init__(self, text: str, counts: Sequence[Count], marker: str | None, syntax: Syntax, language: str) -> None:
        self._source, self._syntax = text, syntax
        self._unnumbered = self._shown = own = unnumbered_in(text)
        if syntax.may_number and len(own) > 1 and all("%" in each and "*" not in each for each in own):
            renamed = [*zip(PLACEHOLDER.findall(text), PLACEHOLDER.findall(text := numbered(text)), strict=True)]
            self._shown = [new for old, new in renamed if old != new]
            counts = [Count(dict(renamed)[count.placeholder], count.samples) for count in counts]
        self._phrase = read_phrase(text, counts, marker, language)
        self.views = [Inline(pieces_of(view)) for view in self._phrase.views]

    def translated(self, results: Results) -> tuple[str, list[Fault]]:
        texts, warnings = [], []
        for view in self.views:
            result = results[view.xml] if view.has_words else Hypothesis(view.xml, 0.0)
            texts.append("".join(map(self._written, flattened(view.decode(result.text)))))
            warnings.append([warning.kind for warning in result.warnings])
        best, text = self._phrase.written(texts, [*map(len, warnings)])
        if texts[best] == self._phrase.views[best]:
            return self._source, warnings[best]
        if len(self._shown) < 2:
            return text, warnings[best]
        shown = UNNUMBERED if self._shown is self._unnumbered else re.compile("|".join(map(re.escape, self._shown)))
        is_in_order = [each for each in PLACEHOLDER.findall(text) if shown.fullmatch(each)] == self._shown
        if not is_in_order and shown is not UNNUMBERED:
            return text, warnings[best]
        originals = iter(self._unnumbered)
        text = replaced(text, shown, lambda own: next(originals, own))
        return text, warnings[best] if is_in_order else [*warnings[best], "altered"]

    def _written(self, piece: Piece) -> str:
        if isinstance(piece, Code):
            return str(piece.opening)
        is_added = self._syntax.is_printf and "%" not in PLACEHOLDER.sub("", self._source)
        return piece.replace("%", "%%") if is_added else piece


def pieces_of(text: str) -> list[Piece]:
    """Each code's `opening` is its own text. Placeholders are told apart by their place, if they are spelt alike."""
    pieces: list[Piece] = []
    position, paired = 0, set(PAIRED.findall(text))
    for found in CODE.finditer(text):
        pieces += [text[position : found.start()]] if found.start() > position else []
        position = found.end()
        if found["whole"] or (found["tag"] and found["tag"] not in paired):
            pieces.append(Code("x", found[0]))
        elif found["closes"] or found["slash"]:
            pieces.append(Code("mark", found[0], ends=found["closes"] or found["tag"]))
        else:
            pieces.append(Code("mark", found[0], starts=found["opens"] or found["tag"]))
    return with_ranges([*pieces, text[position:]])
