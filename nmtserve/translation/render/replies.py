"""Puts texts together from their blocks, as clients get them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from nmtserve.contract import limits
from nmtserve.contract.replies import Hypothesis, Link, SentenceWarning
from nmtserve.text.punctuation import fit_gap
from nmtserve.text.words import WordIndex
from nmtserve.translation.context import ModelContext
from nmtserve.translation.finish.finished import BlockHypothesis, FinishedBlock
from nmtserve.translation.render.links import Stretch, sentence_links, word_links
from nmtserve.translation.render.nesting import Choice, outermost
from nmtserve.translation.sentence import best_combinations, mean_score
from nmtserve.translation.split.blocks import Outline
from nmtserve.translation.workers.payload import Payload

LINKS_AT_ONCE = 10_000  # as objects, links take ten times the memory of their JSON
SCORE_DIGITS = 5
encode = msgspec.json.Encoder().encode


class Reply(NamedTuple):
    """What a client gets for one text."""

    text: bytes  # of the best hypothesis, as are the next two
    score: float
    warnings: int
    hypotheses: bytes  # JSON


def render(
    _: ModelContext, outlines: Payload[list[Outline]], batches: Sequence[Payload[list[FinishedBlock]]]
) -> list[Reply]:
    """Return a reply for each text. Their blocks may come in any order."""
    texts = outlines.open()
    blocks_by_text = [markup_edits(outline) for outline in texts]
    for batch in batches:
        for block in batch.open():
            blocks_by_text[block.text_number].append(block)
    return [render_text(outline, blocks) for outline, blocks in zip(texts, blocks_by_text, strict=True)]


def markup_edits(outline: Outline) -> list[FinishedBlock]:
    """Return a text's edits as blocks with one hypothesis each."""
    return [
        FinishedBlock(0, start, end, [BlockHypothesis(text, visible=" " * len(text))], is_markup=True)
        for (start, end), text in outline.edits
    ]


def render_text(outline: Outline, blocks: list[FinishedBlock]) -> Reply:
    source = outline.text
    source_words = None if outline.visible is None else WordIndex(outline.visible)
    blocks.sort(key=attrgetter("start"))

    hypotheses: dict[str, Hypothesis] = {}  # by their text
    align_bytes = 0
    for parts in best_combinations([block.hypotheses for block in blocks], outline.n_best):
        choices = list(outermost(list(zip(blocks, parts, strict=True)), source))
        stretches = with_gaps(choices, source)
        texts = [source[slice(*stretch)] if isinstance(stretch, tuple) else stretch.text for stretch in stretches]
        text = "".join(texts)
        if text in hypotheses:
            continue

        align: Any = None
        if source_words:
            align = msgspec.Raw(encode_links(word_links(stretches, source_words), align_bytes))
            align_bytes += len(align)
        hypotheses[text] = Hypothesis(
            text=text,
            score=round(mean_score(parts), SCORE_DIGITS),
            align=align,
            warnings=[
                SentenceWarning(kind, (start, end - 1)) for part in parts for kind, (start, end) in part.warnings
            ],
            sentences=list(sentence_links(choices, stretches)) if outline.aligns_sentences else None,
        )

    ranked = list(hypotheses.values())
    best = ranked[0]
    return Reply(best.text.encode(), best.score, len(best.warnings), encode(ranked))


def with_gaps(choices: Iterable[Choice], source: str) -> list[Stretch]:
    """Return the chosen hypotheses, and between them what is copied from the source."""
    stretches: list[Stretch] = []
    position = 0
    last_character = ""  # of the translation so far
    for block, hypothesis in choices:
        if gap := gap_stretch(source, position, block.start, last_character):
            stretches.append(gap)
        stretches.append(hypothesis)
        position = block.end
        last_character = hypothesis.text[-1:]

    if position < len(source) and (gap := gap_stretch(source, position, len(source), last_character)):
        stretches.append(gap)
    return stretches


def gap_stretch(source: str, start: int, end: int, last_character: str) -> Stretch | None:
    """Return what stands for source[start:end], with a space more or less if the block before it calls for that."""
    gap = source[start:end]
    fitted = fit_gap(source[start - 1], gap, last_character) if start else gap
    if not fitted:
        return None
    if not gap:
        return BlockHypothesis(fitted, visible=fitted)
    return end - len(fitted), end


def encode_links(links: Iterator[Link], bytes_so_far: int) -> bytearray:
    """Return the links as a JSON array, built a chunk at a time. Stop as soon as the reply is past its limit."""
    chunk = list(islice(links, LINKS_AT_ONCE))
    encoded = bytearray(encode(chunk))
    while len(chunk) == LINKS_AT_ONCE:
        chunk = list(islice(links, LINKS_AT_ONCE))
        if chunk:
            encoded[-1:] = b"," + encode(chunk)[1:]  # a comma for the two arrays' "]" and "["
            limits.check_reply_bytes(bytes_so_far + len(encoded))
    return encoded
