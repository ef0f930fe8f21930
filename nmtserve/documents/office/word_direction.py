"""Turns a translated part of Word to the direction of its language. Word then mirrors alignments and indents itself."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import regex

from nmtserve.contract.languages import is_right_to_left
from nmtserve.documents.office.drawing import is_tracked_deletion
from nmtserve.documents.office.runs import text_element
from nmtserve.documents.office.word_flags import add_twins, replace, run_properties, set_flag, set_paragraph_flag
from nmtserve.documents.office.word_styles import Styles, find, flag
from nmtserve.documents.office.word_verbatim import Verbatim
from nmtserve.documents.part import Element, Part

RIGHT_TO_LEFT = r"\p{Bidi_Class=R}\p{Bidi_Class=AL}"
RIGHT_TO_LEFT_LETTERS = regex.compile(f"[{RIGHT_TO_LEFT}]+")
LEFT_TO_RIGHT_LETTERS = regex.compile(r"\p{Bidi_Class=L}+")
# From one such letter to the last before the direction changes, with a number or a bracket that belongs to it:
# "Windows 10" or "Acme (UK)".
LEFT_TO_RIGHT_STRETCH = regex.compile(
    rf"\p{{Bidi_Class=L}}(?:[^{RIGHT_TO_LEFT}]*\p{{Bidi_Class=L}})?(?:[ .-]?[0-9]+)*(?P<bracket>\))?"
)
TAG = regex.compile(r"<[^<>]*>|&\w+;")  # of a segment: <g id="0"> or &amp;


class Direction:
    """Turns the parts of one file."""

    def __init__(self, styles: Styles, verbatim: Verbatim) -> None:
        self._styles = styles
        self._verbatim = verbatim
        self._right_to_left_letters = 0
        self._left_to_right_letters = 0

    def count_letters(self, segment_texts: Iterable[str]) -> None:
        """Learn the direction of the source."""
        text = TAG.sub("", " ".join(set(segment_texts)))
        if not text.isascii():
            self._right_to_left_letters = sum(len(word[0]) for word in RIGHT_TO_LEFT_LETTERS.finditer(text))
        if self._right_to_left_letters:
            self._left_to_right_letters = sum(len(word[0]) for word in LEFT_TO_RIGHT_LETTERS.finditer(text))

    def turn(self, data: bytes, language: str) -> bytes:
        """Return a translated part in the language's direction."""
        is_rtl = is_right_to_left(language)
        if not is_rtl and not self._right_to_left_letters:
            return data
        was_rtl = self._right_to_left_letters > self._left_to_right_letters

        part = Part("The translation", data)
        if part.root.name == "w:styles":
            return add_twins(part) if is_rtl else data
        for element in part.root.walk(skips=is_history):
            if element.name == "w:p":
                self._turn_paragraph(part, element, is_rtl)
            elif element.name in ("w:tblPr", "w:sectPr") and is_rtl != was_rtl:  # the order of their columns
                set_flag(part, element, is_rtl)
        return part.merge({}, language)

    def _turn_paragraph(self, part: Part, paragraph: Element, is_rtl: bool) -> None:
        around = self._verbatim.signs_of(paragraph)
        runs = list(runs_in(paragraph))
        texts = ["".join(child.text for child in run.children if child.name == "w:t") for run in runs]
        are_kept = [bool(self._verbatim.reasons_to_keep(find(run, "w:rPr"), around)) for run in runs]
        prose = "".join(text for text, is_kept in zip(texts, are_kept, strict=True) if not is_kept)
        is_code = not prose.strip() and any(text.strip() for text in texts)
        if is_code or around[0].get("code style"):
            return

        # All of a piece of code reads from left to right, up to its last bracket.
        text = "".join(as_one_word(text) if is_kept else text for text, is_kept in zip(texts, are_kept, strict=True))
        directions = directions_of(text, is_rtl)
        stays_rtl = RIGHT_TO_LEFT_LETTERS.search(text) and not LEFT_TO_RIGHT_LETTERS.search(text)  # a quotation, say
        if not is_rtl and stays_rtl:
            return
        set_paragraph_flag(part, paragraph, is_rtl, inherited=self._styles.inherits_bidi(paragraph))
        for run in runs:
            turn_run(part, run, directions)


def is_history(element: Element) -> bool:
    return is_tracked_deletion(element) or element.name.endswith("PrChange")


def runs_in(parent: Element) -> Iterator[Element]:
    """Yield a paragraph's runs, without those of its text boxes."""
    for child in parent.children:
        if child.name == "w:r":
            yield child
        elif not is_history(child):
            yield from runs_in(child)


def as_one_word(text: str) -> str:
    return text if RIGHT_TO_LEFT_LETTERS.search(text) else regex.sub(r"\S", "x", text)


def directions_of(text: str, is_rtl: bool) -> Iterator[bool]:
    """Return for each character of a paragraph whether it belongs in a right-to-left run."""
    directions = [True] * len(text)
    if not is_rtl:  # only what lies between two such letters
        rtl_words = [word.span() for word in RIGHT_TO_LEFT_LETTERS.finditer(text)] or [(0, 0)]
        directions = [rtl_words[0][0] <= index < rtl_words[-1][1] for index in range(len(text))]
    for stretch in LEFT_TO_RIGHT_STRETCH.finditer(text):
        start, end = stretch.span()
        if stretch["bracket"] and stretch[0].count("(") < stretch[0].count(")"):
            end -= 1
        directions[start:end] = [False] * (end - start)
    return iter(directions)


def turn_run(part: Part, run: Element, directions: Iterator[bool]) -> None:
    """Mark a run's direction, and cut it where that changes. This takes the directions of its characters."""
    prefix = part.prefix(run)
    properties = find(run, "w:rPr")
    was_rtl = bool(flag(find(properties, "w:rtl")))
    start_tag = part.data[run.start : run.content_start]
    end_tag = part.data[run.content_end : run.end]

    current = None
    for element in (child for child in run.children if child.name == "w:t"):
        stretches = groupby(element.text, key=lambda _: next(directions))
        texts = [(is_rtl, "".join(characters)) for is_rtl, characters in stretches]
        chunks = []
        for is_rtl, text in texts:
            if current is None and is_rtl != was_rtl:
                start, end = (properties.start, properties.end) if properties else (run.start, run.content_start)
                replace(part, start, end, (b"" if properties else start_tag) + run_properties(part, run, is_rtl))
            elif current is not None and is_rtl != current:
                chunks += [end_tag, start_tag, run_properties(part, run, is_rtl)]
            chunks.append(text_element(text, prefix))
            current = is_rtl
        if len(chunks) > 1:
            replace(part, element.start, element.end, b"".join(chunks))
