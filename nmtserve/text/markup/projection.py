"""Puts a passage's tags on the words of its translation."""

from nmtserve.text.markup.cutting import cut_at_tags, halved
from nmtserve.text.markup.layout import Element, Layout
from nmtserve.text.markup.passage import Passage
from nmtserve.text.protect import EMBEDDED
from nmtserve.text.words import Range, Word, copy_words

ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def put_markup_back(passage: Passage, visible: str, words: list[Word]) -> list[Word]:
    """`words` translate passage.text; the result translates passage.source, whose markup `visible` has blanked out."""
    words = words if words and not words[-1].text else [*words, Word("", "")]
    spelled = ESCAPES | passage.entities if passage.escaped else {}
    spelling, special, starts, ends = str.maketrans(spelled), {*spelled, EMBEDDED}, passage.starts, passage.ends
    gaps = {}
    if passage.tags:
        elements, words = elements_of(passage), cut_at_tags(passage, words)
        layout = Layout(passage.text, words, elements)
        if layout.is_short_of_words:
            layout = Layout(passage.text, words := halved(words), elements)
        gaps = layout.gaps(spelling)
    result: list[Word] = []
    for slot, word in enumerate(words):
        gap = gaps[slot] if slot in gaps else word.gap.translate(spelling)
        sources = tuple([(starts[start], ends[end - 1]) for start, end in word.sources])
        if special.isdisjoint(word.text):
            result.append(Word(gap, word.text, sources))
        else:
            result += [Word(gap, ""), *escaped(passage, visible, word, sources, spelling)]
    return result


def escaped(
    passage: Passage, visible: str, word: Word, sources: tuple[Range, ...], spelling: dict[int, str]
) -> list[Word]:
    if EMBEDDED not in word.text:
        # A URL keeps its bare ampersands.
        is_copy = len(sources) == 1 and len(word.text) > 1 and passage.written(*sources[0]) == word.text
        return [Word("", word.text if is_copy and "<" not in word.text else word.text.translate(spelling), sources)]
    # Only a copy of the source can hold an embedded element, so its characters are the source's.
    restored = []
    for place, character in enumerate(word.text, word.sources[0][0]):
        start, end = passage.starts[place], passage.ends[place]
        if character == EMBEDDED:
            restored += copy_words(passage.source, start - passage.start, end - passage.start, visible, passage.start)
        else:
            restored.append(Word("", character.translate(spelling), ((start, end),)))
    return restored


def elements_of(passage: Passage) -> list[Element]:
    """In a piece of a passage, a tag may lack its partner. It then covers no words, and keeps its place."""
    stack = [Element("", "", 0, 0)]
    for tag in passage.tags:
        markup = passage.written(tag.start, tag.end)
        if tag.opens or len(stack) == 1:
            stack[-1].children.append(element := Element(markup, "", tag.position, tag.position))
            stack += [element] * tag.opens
        else:
            element = stack.pop()
            element.closing, element.end = markup, tag.position
    while len(stack) > 1:
        unclosed = stack.pop()
        stack[-1].children += unclosed.children
        unclosed.children = []
    return stack[0].children
