"""Works out which words and sentences of a whole translation belong to which of its source."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter, itemgetter

from nmtserve.contract.replies import Link, SentenceLink, WordRange
from nmtserve.text.words import Range, WordIndex
from nmtserve.translation.finish.finished import BlockHypothesis
from nmtserve.translation.render.nesting import Choice

Stretch = BlockHypothesis | Range  # a part of a translation; a range is copied from the source


def sentence_links(choices: list[Choice], stretches: list[Stretch]) -> Iterator[SentenceLink]:
    """Yield a link for each translated block. A reply's ranges include their end."""
    blocks = {id(hypothesis): block for block, hypothesis in choices if not block.is_markup}
    position = 0
    for stretch in stretches:
        if isinstance(stretch, tuple):
            start, end = stretch
            position += end - start
            continue
        if block := blocks.get(id(stretch)):
            yield SentenceLink((position, position + len(stretch.text) - 1), (block.start, block.end - 1))
        position += len(stretch.text)


def word_links(stretches: list[Stretch], source: WordIndex) -> Iterator[Link]:
    """Yield a link for each word of the translation that has sources. A reply's ranges include their end."""
    visible_parts = [
        source.visible[slice(*stretch)] if isinstance(stretch, tuple) else stretch.visible for stretch in stretches
    ]
    target = WordIndex("".join(visible_parts))

    for target_word, pairs in groupby(word_pairs(stretches, source, target), itemgetter(0)):
        sources = [WordRange((source.starts[word], source.ends[word] - 1), word) for _, word in pairs]
        if len(sources) > 1:
            by_number = {word.id: word for word in sources}
            sources = sorted(by_number.values(), key=attrgetter("id"))
        target_range = target.starts[target_word], target.ends[target_word] - 1
        yield Link([WordRange(target_range, target_word)], sources)


def word_pairs(stretches: list[Stretch], source: WordIndex, target: WordIndex) -> Iterator[tuple[int, int]]:
    """Yield the numbers of each target word and source word that are linked, in the order of the target words."""
    # This runs for every word of every aligned reply, so it is one loop over local names.
    source_starts = source.starts
    source_ends = source.ends
    target_starts = target.starts
    target_ends = target.ends

    target_word = 0
    position = 0  # where the stretch starts in the translation
    for stretch in stretches:
        if isinstance(stretch, tuple):  # each copied word is linked to itself
            start, end = stretch
            for source_word in source.overlapping(start, end):
                word_start = position + max(source_starts[source_word] - start, 0)
                while target_ends[target_word] <= word_start:
                    target_word += 1
                yield target_word, source_word
            position += end - start
            continue

        numbers = iter(stretch.links or ())
        for start, end, source_start, source_end in zip(numbers, numbers, numbers, numbers, strict=True):
            while target_ends[target_word] <= position + start:
                target_word += 1
            if target_starts[target_word] >= position + end:
                continue
            # A full stop would tie the last word of each sentence to the last word of the other.
            is_mark = end - start == 1 and not target.visible[position + start].isalnum()
            if is_mark and target.has_letters(target_word):
                continue
            source_word = bisect_right(source_ends, source_start)
            while source_starts[source_word] < source_end:
                yield target_word, source_word
                source_word += 1
        position += len(stretch.text)
