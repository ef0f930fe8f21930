"""Puts texts together from their blocks, as clients get them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from nmtserve.contract import limits
from nmtserve.contract.replies import Hypothesis, Link, SentenceLink, SentenceWarning, WordRange
from nmtserve.text.punctuation import joint
from nmtserve.text.words import Range, WordIndex
from nmtserve.translation.context import ModelContext
from nmtserve.translation.finish.blocks import Finished, Written
from nmtserve.translation.render.nesting import Chosen, outermost
from nmtserve.translation.sentence import best_combinations, mean_score
from nmtserve.translation.split.blocks import Outline
from nmtserve.translation.workers.parcel import Parcel

LINKS_AT_ONCE = 10_000  # as objects, links take ten times the memory of their JSON
encode = msgspec.json.Encoder().encode

Stretch = Written | Range  # the latter is copied from the source


class Reply(NamedTuple):
    text: bytes  # of the best hypothesis, as are the next two
    score: float
    warnings: int
    hypotheses: bytes  # JSON


def render(_: ModelContext, outlines: Parcel[list[Outline]], finished: Sequence[Parcel[list[Finished]]]) -> list[Reply]:
    texts = outlines.open()
    blocks = [
        [Finished(0, *place, [Written(new, 0.0, 0, [], " " * len(new))], is_markup=True) for place, new in each.edits]
        for each in texts
    ]
    for block in (block for parcel in finished for block in parcel.open()):
        blocks[block.number].append(block)
    return [render_text(outline, own) for outline, own in zip(texts, blocks, strict=True)]


def render_text(outline: Outline, blocks: list[Finished]) -> Reply:
    source = None if outline.visible is None else WordIndex(outline.visible)
    blocks.sort(key=attrgetter("start"))
    hypotheses: dict[str, Hypothesis] = {}
    size = 0
    for chosen in best_combinations([block.hypotheses for block in blocks], outline.n_best):
        outer = [*outermost([*zip(blocks, chosen, strict=True)], outline.text)]
        stretches = with_copies(outer, outline.text)
        text = "".join([outline.text[slice(*each)] if isinstance(each, tuple) else each.text for each in stretches])
        if text in hypotheses:
            continue
        warnings = [SentenceWarning(kind, (start, end - 1)) for each in chosen for kind, (start, end) in each.warnings]
        align: Any = None
        if source:
            align = msgspec.Raw(json_array(links(stretches, source), size))
            size += len(align)
        sentences = [*sentence_links(outer, stretches)] if outline.aligns_sentences else None
        hypotheses[text] = Hypothesis(text, round(mean_score(chosen), 5), align, warnings, sentences)
    best = next(iter(hypotheses.values()))
    return Reply(best.text.encode(), best.score, len(best.warnings), encode([*hypotheses.values()]))


def with_copies(chosen: Iterable[Chosen], source: str) -> list[Stretch]:
    stretches: list[Stretch] = []
    position, last = 0, ""
    for block, written in chain(chosen, [(None, None)]):
        start, end = (block.start, block.end) if block else (len(source), len(source))
        gap = source[position:start]
        fitted = joint(source[position - 1], gap, last) if position and (written or gap) else gap
        if len(fitted) > len(gap):
            stretches.append(Written(fitted, 0.0, 0, [], fitted))
        elif fitted:
            stretches.append((start - len(fitted), start))
        if written:
            stretches.append(written)
            position, last = end, written.text[-1:]
    return stretches


def sentence_links(chosen: list[Chosen], stretches: list[Stretch]) -> Iterator[SentenceLink]:
    blocks, position = {id(written): block for block, written in chosen if not block.is_markup}, 0
    for stretch in stretches:
        start = position
        position += stretch[1] - stretch[0] if isinstance(stretch, tuple) else len(stretch.text)
        if block := blocks.get(id(stretch)):
            yield SentenceLink((start, position - 1), (block.start, block.end - 1))


def json_array(items: Iterator[Link], size_so_far: int) -> bytes | bytearray:
    result = bytearray(encode(some := list(islice(items, LINKS_AT_ONCE))))
    while len(some) == LINKS_AT_ONCE and (some := list(islice(items, LINKS_AT_ONCE))):
        result[-1:] = b"," + encode(some)[1:]
        limits.check_reply_bytes(size_so_far + len(result))
    return result


def links(stretches: list[Stretch], source: WordIndex) -> Iterator[Link]:
    target = WordIndex(
        "".join([source.visible[slice(*each)] if isinstance(each, tuple) else each.visible for each in stretches])
    )
    source_starts, source_ends, target_starts, target_ends = source.starts, source.ends, target.starts, target.ends
    sources: list[WordRange] = []
    last = -1
    for word, each in chain(linked_words(stretches, source, target), [(-1, 0)]):
        if word != last and sources:
            if len(sources) > 1:
                sources = sorted({each.id: each for each in sources}.values(), key=attrgetter("id"))
            yield Link([WordRange((target_starts[last], target_ends[last] - 1), last)], sources)
            sources = []
        last = word
        sources.append(WordRange((source_starts[each], source_ends[each] - 1), each))


def linked_words(stretches: list[Stretch], source: WordIndex, target: WordIndex) -> Iterator[tuple[int, int]]:
    """The numbers of a target word and of a source word, in the order of the former."""
    source_starts, source_ends, target_starts, target_ends = source.starts, source.ends, target.starts, target.ends
    visible, word, position = target.visible, 0, 0
    for stretch in stretches:
        if isinstance(stretch, tuple):
            start, end = stretch
            for each in source.under(start, end):
                while target_ends[word] <= position + max(source_starts[each] - start, 0):
                    word += 1
                yield word, each
            position += end - start
            continue
        numbers = iter(stretch.links or ())
        for start, end, source_start, source_end in zip(numbers, numbers, numbers, numbers, strict=True):
            while target_ends[word] <= position + start:
                word += 1
            if target_starts[word] >= position + end:
                continue
            # A full stop would tie the last word of each sentence to the last word of the other.
            is_mark = end - start == 1 and not visible[position + start].isalnum()
            if is_mark and target.has_letters(word):
                continue
            each = bisect_right(source_ends, source_start)
            while source_starts[each] < source_end:
                yield word, each
                each += 1
        position += len(stretch.text)
