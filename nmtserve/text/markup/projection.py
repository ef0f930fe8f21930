"""Puts a passage's tags on the words of its translation, and escapes those words."""

from nmtserve.text.markup.cutting import cut_at_tags, cut_in_halves
from nmtserve.text.markup.drop_caps import with_drop_cap
from nmtserve.text.markup.elements import InlineElement, elements_of
from nmtserve.text.markup.layout import Layout
from nmtserve.text.markup.markdown_safety import has_same_syntax, turn_emphasis_into_html, with_backslashes
from nmtserve.text.markup.passage import SOFT_BREAK, Passage
from nmtserve.text.markup.values import MARKDOWN_SPECIALS
from nmtserve.text.verbatim import EMBEDDED
from nmtserve.text.words import Range, Word, copy_words, join

MARKUP_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
MARKDOWN_ESCAPES = {character: f"\\{character}" for character in MARKDOWN_SPECIALS}


def put_markup_back(passage: Passage, visible: str, words: list[Word]) -> list[Word]:
    """Turn words that translate `passage.text` into words that translate `passage.source`.

    `visible` is that source with its markup blanked out. The result's sources are ranges of the page.
    """
    words = with_drop_cap(passage, words)
    if not words or words[-1].text:
        words = [*words, Word("", "")]  # its gap takes the tags after the last word
    elements = elements_of(passage)

    if passage.syntax == "markdown":
        return project_markdown(passage, visible, words, elements)
    escapes = MARKUP_ESCAPES | passage.entities if passage.syntax == "markup" else {}
    return project(passage, visible, words, elements, escapes)


def project_markdown(passage: Passage, visible: str, words: list[Word], elements: list[InlineElement]) -> list[Word]:
    """Write Markdown with as few escapes as the source had, or with all of them if that would change its syntax."""
    # A character that was harmless in the source usually still is.
    escapes = {character: escape for character, escape in MARKDOWN_ESCAPES.items() if character not in passage.text}
    result = with_backslashes(project(passage, visible, words, elements, escapes | passage.entities))
    if has_same_syntax(join(result), passage.source):
        return result

    turn_emphasis_into_html(elements)
    escapes = MARKDOWN_ESCAPES | passage.entities | {SOFT_BREAK: " "}
    return with_backslashes(project(passage, visible, words, elements, escapes))


def project(
    passage: Passage, visible: str, words: list[Word], elements: list[InlineElement], escapes: dict[str, str]
) -> list[Word]:
    """Return the words with the elements' tags in their gaps, and their characters escaped."""
    escape_table = str.maketrans(escapes)
    gaps_with_tags = {}
    if elements:
        words, layout = lay_out(passage, words, elements)
        gaps_with_tags = layout.gaps(escape_table)

    special_characters = {*escapes, EMBEDDED}
    starts, ends = passage.starts, passage.ends
    result: list[Word] = []
    for index, word in enumerate(words):
        gap = gaps_with_tags[index] if index in gaps_with_tags else word.gap.translate(escape_table)
        sources = tuple([(starts[start], ends[end - 1]) for start, end in word.sources])
        if special_characters.isdisjoint(word.text):
            result.append(Word(gap, word.text, sources))
            continue

        result.append(Word(gap, ""))
        if EMBEDDED in word.text:
            result += restore_embedded(passage, visible, word, escape_table)
        elif is_safe_copy(passage, word.text, sources):
            result.append(Word("", word.text, sources))
        else:
            result.append(Word("", word.text.translate(escape_table), sources))
    return result


def lay_out(passage: Passage, words: list[Word], elements: list[InlineElement]) -> tuple[list[Word], Layout]:
    """Return the words, cut as finely as the elements need, and the layout over them."""
    words = cut_at_tags(passage, words)
    layout = Layout(passage.text, words, elements)
    if layout.is_short_of_words:
        words = cut_in_halves(words)
        layout = Layout(passage.text, words, elements, is_last_try=True)
    return words, layout


def is_safe_copy(passage: Passage, text: str, page_ranges: tuple[Range, ...]) -> bool:
    """Return whether the page has this very word unescaped, as it may have a URL with bare ampersands."""
    return len(page_ranges) == 1 and len(text) > 1 and "<" not in text and passage.written(*page_ranges[0]) == text


def restore_embedded(passage: Passage, visible: str, word: Word, escape_table: dict[int, str]) -> list[Word]:
    """Return a word's characters as words of their own, with each embedded element as the page has it."""
    # Only a copy of the source can hold an embedded element, so its characters are the source's.
    source_start, _ = word.sources[0]
    shift = passage.start
    restored = []
    for position, character in enumerate(word.text, source_start):
        start = passage.starts[position]
        end = passage.ends[position]
        if character == EMBEDDED:
            restored += copy_words(passage.source, start - shift, end - shift, visible, shift)
        else:
            restored.append(Word("", character.translate(escape_table), ((start, end),)))
    return restored
