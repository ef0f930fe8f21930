"""Translations as clients get them."""

from collections.abc import Sequence

from nmtserve.contract.replies import Hypothesis, Link, SentenceWarning, WordRange
from nmtserve.text.words import Word, WordIndex, join
from nmtserve.translation.sentence import Translation


def render(translations: Sequence[Translation], visible_source: str | None) -> list[Hypothesis]:
    """`visible_source` is the client's text with its markup blanked out, or None for no alignment."""
    source = None if visible_source is None else WordIndex(visible_source)
    hypotheses: dict[str, Hypothesis] = {}
    for translation in translations:
        if (text := join(translation.words)) not in hypotheses:
            hypotheses[text] = Hypothesis(
                text,
                round(translation.score, 5),
                links(translation.words, source) if source else None,
                [SentenceWarning(fault, (start, end - 1)) for fault, (start, end) in translation.warnings],
            )
    return list(hypotheses.values())


def links(words: Sequence[Word], source: WordIndex) -> list[Link]:
    target = WordIndex("".join([" " * len(word.gap) + word.text for word in words]))
    of_words: dict[int, set[int]] = {}
    of_marks: dict[int, set[int]] = {}
    position = 0
    for gap, text, sources, _ in words:
        position += len(gap) + len(text)
        if sources and text:
            found = of_words if len(text) > 1 or text.isalnum() else of_marks
            for index in target.under(position - len(text), position):
                found.setdefault(index, set()).update([n for start, end in sources for n in source.under(start, end)])
    # A full stop would tie the last word of each sentence to the last word of the other.
    linked = {index: ids for index, ids in of_marks.items() if not has_letters(target, index)} | of_words
    return [
        Link([word_range(target, index)], [word_range(source, n) for n in sorted(ids)])
        for index, ids in sorted(linked.items())
        if ids
    ]


def has_letters(words: WordIndex, index: int) -> bool:
    return any(map(str.isalnum, words.visible[slice(*words.ranges[index])]))


def word_range(words: WordIndex, index: int) -> WordRange:
    start, end = words.ranges[index]
    return WordRange((start, end - 1), index)
