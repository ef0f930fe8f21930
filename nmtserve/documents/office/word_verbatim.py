"""Text that stays as it is in a Word file: code, and what its author has marked as not to be proofed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Literal

import regex

from nmtserve.documents.document import has_letters
from nmtserve.documents.inline import Code
from nmtserve.documents.office.runs import Item, RunGroup, Style, StyledText, commonest_style
from nmtserve.documents.office.word_styles import Styles, find, flag, value
from nmtserve.documents.part import Element

Sign = Literal["code style", "monospaced", "unproofed"]
Signs = dict[Sign, bool]  # what one level of formatting says; it leaves the others to the level below

NO_LANGUAGE = "zxx"  # how LibreOffice marks text as not to be proofed
# A sign says nothing where most of a file has it: its author types in Courier, or has turned the checker off.
PERVASIVE_SHARE = 0.8
FEWEST_PERVASIVE_CHARACTERS: dict[Sign, int] = {"monospaced": 1, "unproofed": 300}

# These are matched against a style's name in lower case, with its words apart.
NAME_WORD = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{Lo}+")  # HTML and Code in HTMLCode2
CODE_STYLE = regex.compile(  # Source Code, HTML Preformatted, Verbatim Char
    r"\b(?:(?:source|inline|quell)?code(?:block)?|verbatim|preformatted|source text|teletype|monospaced?|macro"
    r"|(?:program|code) ?listing|html (?:keyboard|sample|typewriter|variable)|quelltext|código)\b|代码"
)
NOT_OF_CODE = regex.compile(r"\b(?:caption|heading|title|label|postal|zip|of)\b")  # Code Caption, Code of Conduct
# Word itself marks these as not to be proofed, or sets them in a typewriter's font: TOC 1, Plain Text.
LIST_STYLE = regex.compile(r"toc|index|table of (?:figures|authorities)")
PROSE_STYLE = regex.compile(r"normal|body text|plain text|heading|(?:sub)?title|caption|header|footer|hyperlink")
MONOSPACED_FONT = regex.compile(  # Courier New, DejaVu Sans Mono, Fira Code
    r"(?i)\b(?:mono|code|courier|consolas|menlo|monaco|inconsolata|lucida console|lucida sans typewriter)\b"
)
# Two letters of one word, in a script that has spaces and no particles: "av" where "ha" meets "ve".
WITHIN_WORD = regex.compile(r"(?V1)[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]{2}")


class Verbatim:
    """Tells which runs of one file stay."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._signs_of_style = cache(self._read_style)
        self._ignored: set[Sign] = set()
        self._characters = 0
        self._characters_by_sign: Counter[Sign] = Counter()

    def ignore_pervasive_signs(self) -> bool:
        """Stop heeding the signs that most of the text so far has had, and return whether there are any."""
        for sign, fewest in FEWEST_PERVASIVE_CHARACTERS.items():
            if self._characters_by_sign[sign] >= max(fewest, PERVASIVE_SHARE * self._characters):
                self._ignored.add(sign)
        return bool(self._ignored)

    def signs_of(self, paragraph: Element) -> tuple[Signs, Signs]:
        """Return what a paragraph gives its runs: the signs that they may override, and those that they may not."""
        style_id = self._styles.id_of(paragraph)
        inherited, is_list = self._signs_of_style(style_id)
        links = (child for child in paragraph.children if child.name == "w:hyperlink")
        is_entry = is_list or any(link.attributes.get("anchor", "").startswith("_Toc") for link in links)
        return inherited, {"unproofed": False} if is_entry else {}

    def reasons_to_keep(self, properties: Element | None, around: tuple[Signs, Signs]) -> set[Sign]:
        """Return the signs of a run with those properties, given what `signs_of` says of its paragraph."""
        inherited, fixed = around
        of_style, _ = self._signs_of_style(value(find(properties, "w:rStyle")))
        signs = inherited | of_style | signs_in(properties) | fixed
        return {sign for sign, is_present in signs.items() if is_present} - self._ignored

    def protect(self, items: Sequence[Item], around: tuple[Signs, Signs]) -> list[Item]:
        """Return the items with each stretch of text that stays as one code."""
        reasons = [self._count(item, around) for item in items]
        if not any(reasons) and not any(isinstance(item, RunGroup) for item in items):
            return list(items)

        prose_style = commonest_style([item for item, signs in zip(items, reasons, strict=True) if not signs])
        protected: list[Item] = []
        for is_kept, group in groupby(range(len(items)), key=lambda index: bool(reasons[index])):
            indexes = list(group)
            start, end = indexes[0], indexes[-1] + 1
            is_only_unproofed = all(reasons[index] == {"unproofed"} for index in indexes)
            if is_kept and not (is_only_unproofed and is_stray(items, start, end)):
                stretch = [item for item in items[start:end] if isinstance(item, StyledText)]
                protected += as_word(stretch, prose_style)
                continue
            for item in items[start:end]:
                if isinstance(item, RunGroup):
                    item = item._replace(items=self.protect(item.items, around))
                protected.append(item)
        return protected

    def _count(self, item: Item, around: tuple[Signs, Signs]) -> set[Sign]:
        """Return the reasons to keep an item, and count its text towards each."""
        if not isinstance(item, StyledText):
            return set()
        reasons = self.reasons_to_keep(item.style.properties, around)
        if "code style" not in reasons:  # which is expected to have the other signs
            self._characters += len(item.text)
            for sign in reasons:
                self._characters_by_sign[sign] += len(item.text)
        return reasons

    def _read_style(self, style_id: str | None) -> tuple[Signs, bool]:
        """Return a style's signs, and whether it is for the entries of a list that Word makes."""
        signs: Signs = {}
        is_list = False
        for style in reversed(self._styles.chain(style_id)):
            name = " ".join(NAME_WORD.findall(style.name)).lower()
            is_list = bool(LIST_STYLE.fullmatch(name))
            if is_list or PROSE_STYLE.fullmatch(name):
                signs = {}
                continue
            signs |= signs_in(find(style.element, "w:rPr"))
            if CODE_STYLE.search(name):
                signs["code style"] = not NOT_OF_CODE.search(name)
        return signs, is_list


def signs_in(properties: Element | None) -> Signs:
    """Return the signs that a <w:rPr> sets or clears."""
    signs: Signs = {}
    for child in properties.children if properties else ():
        if child.name == "w:noProof":
            signs["unproofed"] = bool(flag(child))
        elif child.name == "w:lang" and value(child) == NO_LANGUAGE:
            signs["unproofed"] = True
        elif child.name == "w:rFonts" and child.attributes.keys() & {"ascii", "asciiTheme"}:
            signs["monospaced"] = bool(MONOSPACED_FONT.search(child.attributes.get("ascii", "")))
    return signs


def is_stray(items: Sequence[Item], start: int, end: int) -> bool:
    """Whether unproofed items have no letters or are a part of one word, as editing leaves them."""
    text = joined_text(items[start:end])
    before = joined_text(items[max(0, start - 1) : start])
    after = joined_text(items[end : end + 1])
    is_joined = WITHIN_WORD.match(before[-1:] + text[:1]) or WITHIN_WORD.match(text[-1:] + after[:1])
    return not has_letters(text) or (bool(is_joined) and len(text.split()) == 1)


def joined_text(items: Sequence[Item]) -> str:
    return "".join([item.text for item in items if isinstance(item, StyledText)])


def as_word(stretch: list[StyledText], prose_style: Style | None) -> Iterator[Item]:
    """Yield a code for the texts. The spaces at their ends join the prose, to keep it apart from its neighbours."""
    space_style = prose_style or stretch[0].style
    text = joined_text(stretch)
    with_words = [index for index, item in enumerate(stretch) if item.text.strip()]
    if not with_words:
        yield StyledText(text, space_style)
        return

    kept = stretch[with_words[0] : with_words[-1] + 1]
    kept[0] = kept[0]._replace(text=kept[0].text.lstrip())
    kept[-1] = kept[-1]._replace(text=kept[-1].text.rstrip())
    if space_before := text.removesuffix(text.lstrip()):
        yield StyledText(space_before, space_style)
    yield Code("x", kept)
    if space_after := text.removeprefix(text.rstrip()):
        yield StyledText(space_after, space_style)
