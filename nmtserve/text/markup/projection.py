"""Puts a passage's tags on the words of its translation."""

from nmtserve.text.markup.cutting import cut_at_tags, halved
from nmtserve.text.markup.layout import InlineElement, Layout
from nmtserve.text.markup.markdown_safety import AS_HTML, has_same_syntax, with_backslashes
from nmtserve.text.markup.passage import SOFT_BREAK, Passage
from nmtserve.text.markup.values import MARKDOWN_SPECIALS
from nmtserve.text.protect import EMBEDDED
from nmtserve.text.words import Range, Word, copy_words, join

ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def put_markup_back(passage: Passage, visible: str, words: list[Word]) -> list[Word]:
    """`words` translate passage.text; the result translates passage.source, whose markup `visible` has blanked out."""
    words, elements = words if words and not words[-1].text else [*words, Word("", "")], elements_of(passage)
    if passage.syntax != "markdown":
        return spelled_out(
            passage, visible, words, elements, ESCAPES | passage.entities if passage.syntax == "markup" else {}
        )

    # A character that was harmless in the source usually still is. If not, all get their backslash.
    escapes = {character: f"\\{character}" for character in MARKDOWN_SPECIALS}
    new = {character: escapes[character] for character in escapes if character not in passage.text}
    result = with_backslashes(spelled_out(passage, visible, words, elements, new | passage.entities))
    if not has_same_syntax(join(result), passage.source):
        safe = escapes | passage.entities | {SOFT_BREAK: " "}
        result = with_backslashes(spelled_out(passage, visible, words, as_html(elements), safe))
    return result


def as_html(elements: list[InlineElement]) -> list[InlineElement]:
    """Asterisks and underscores work only beside certain characters, and tags anywhere."""
    for element in elements:
        if element.closing and (name := AS_HTML.get(element.opening)):
            element.opening, element.closing = f"<{name}>", f"</{name}>"
        as_html(element.children)
    return elements


def spelled_out(
    passage: Passage, visible: str, words: list[Word], elements: list[InlineElement], spelled: dict[str, str]
) -> list[Word]:
    spelling, special, starts, ends = str.maketrans(spelled), {*spelled, EMBEDDED}, passage.starts, passage.ends
    gaps = {}
    if elements:
        layout = Layout(passage.text, words := cut_at_tags(passage, words), elements)
        if layout.is_short_of_words:
            layout = Layout(passage.text, words := halved(words), elements, is_last_try=True)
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


def elements_of(passage: Passage) -> list[InlineElement]:
    """In a piece of a passage, a tag may lack its partner. It then covers no words, and keeps its place."""
    stack = [InlineElement("", "", 0, 0)]
    for tag in passage.tags:
        markup = tag.markup or passage.written(tag.start, tag.end)
        if tag.opens or len(stack) == 1:
            stack[-1].children.append(element := InlineElement(markup, "", tag.position, tag.position))
            stack += [element] * tag.opens
        else:
            element = stack.pop()
            element.closing, element.end = markup, tag.position
    while len(stack) > 1:
        unclosed = stack.pop()
        stack[-1].children += unclosed.children
        unclosed.children = []
    return stack[0].children
