"""Takes one text apart into blocks."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, tee

from nmtserve.config.layers import ResolvedConfig
from nmtserve.config.model import ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.messages.icu import has_choices
from nmtserve.messages.message import ParsedMessage, message_sentences, read_message
from nmtserve.text.markup.drop_caps import find_drop_cap
from nmtserve.text.markup.html_and_xml import HtmlOrXml
from nmtserve.text.markup.markdown import Markdown
from nmtserve.text.markup.passage import Passage
from nmtserve.text.markup.values import MarkupValue
from nmtserve.text.protect import Span
from nmtserve.text.words import Range
from nmtserve.translation.sentence import Plan, Sentence, phrases_in
from nmtserve.translation.source import Source
from nmtserve.translation.split.blocks import (
    BATCH_WEIGHT,
    BLOCK_WEIGHT,
    SENTENCE_WEIGHT,
    Block,
    BlockMessage,
    Outline,
    in_groups,
    term_characters,
)
from nmtserve.translation.split.page_messages import PageMessage, with_messages_apart
from nmtserve.translation.split.sentences import SentenceMaker

DEFAULT_ALTERNATIVES = 5
LONGEST_WHOLE_PASSAGE = BATCH_WEIGHT // 2  # characters

Page = HtmlOrXml | Markdown


def parse_page(source: Source, config: ModelConfig) -> Page | None:
    if config.format == "text":
        return None
    if source.prefix:
        raise InvalidInput('`target_prefix` needs `format: "text"`.')
    return Markdown(source.text) if config.format == "markdown" else HtmlOrXml(source.text, config)


class TextSplitter:
    def __init__(self, number: int, source: Source, settings: ResolvedConfig, plan: Plan, align: bool) -> None:
        """`number` is the text's in its request. `align` says whether the client can take an alignment at all."""
        config = settings.config
        self._number = number
        self._source = source
        self._config = config
        self._page = parse_page(source, config)

        visible = None
        if align and config.align:
            visible = self._page.visible if self._page else source.text
        n_best = config.n_best or (DEFAULT_ALTERNATIVES if source.alternatives else 1)
        self.outline = Outline(source.text, visible, n_best, aligns_sentences=align and config.align_sentences)
        if self._page:
            self.outline.edits = self._page.edits(config.target)
        elif source.prefix and not source.has_prefix_words:
            indentation = len(source.text) - len(source.text.lstrip())
            self.outline.edits = [((0, indentation), source.prefix)]

        linked = self._page is not None or visible is not None
        self._maker = SentenceMaker(source, settings, plan, n_best=n_best, linked=linked)

    def blocks(self) -> Iterator[Block]:
        return self._page_blocks(self._page) if self._page else self._plain_blocks()

    def _plain_blocks(self) -> Iterator[Block]:
        text = self._source.text
        marker = self._config.accelerator
        position = 0
        if not self._source.has_prefix_words:
            for start, end in message_sentences(text, marker, self._maker.ranges):
                yield from self._running_blocks(text[position:start], shift=position)
                yield self._message_block(start, text[start:end], marker=marker)
                position = end
        yield from self._running_blocks(text[position:], shift=position)

    def _page_blocks(self, page: Page) -> Iterator[Block]:
        for part in with_messages_apart(page.source, page.passages(), self._maker.ranges):
            if isinstance(part, PageMessage):
                written = page.source[part.start : part.end]
                yield self._message_block(part.start, written, page=page if part.has_markup else None)
            else:
                yield from self._passage_blocks(page, part)
        for value in page.values():
            yield from self._value_blocks(value)

    def _value_blocks(self, value: MarkupValue) -> Iterator[Block]:
        if has_choices(value.text):
            blocks = [self._message_block(value.start, value.text)]
        else:
            blocks = self._one_block(value.text, start=value.start)
        for block in blocks:
            block.value = value
            yield block

    def _passage_blocks(self, page: Page, passage: Passage) -> Iterator[Block]:
        for block, piece in self._with_pieces(passage):
            block.start = piece.start
            block.passage = piece
            if piece.tags:
                note_markup(block.sentences, piece)
            block.visible = page.visible[piece.start : piece.start + len(piece.source)]
            block.weight += (len(piece.source) - len(piece.text)) * block.n_best
            yield block

    def _with_pieces(self, passage: Passage) -> Iterable[tuple[Block, Passage]]:
        """Pair a passage's blocks with its pieces. Tags follow their words only within a block, so it is seldom cut."""
        if len(passage.text) > LONGEST_WHOLE_PASSAGE:
            blocks = self._running_blocks(passage.text, passage.kept)
        elif self.outline.aligns_sentences:
            blocks = self._smallest_blocks(passage)
        else:
            return [(block, passage) for block in self._one_block(passage.text, passage.kept)]
        blocks, copies = tee(blocks)
        ranges = ((block.start, block.start + len(block.text)) for block in copies)
        return zip(blocks, passage.pieces(ranges), strict=True)

    def _smallest_blocks(self, passage: Passage) -> Iterator[Block]:
        """Yield a block for each sentence, or for several if an element lies over them."""
        sentences = list(self._maker.sentences(passage.text, passage.kept))
        ranges = passage.with_whole_elements(sentence.place for sentence in sentences)

        def range_around(sentence: Sentence) -> Range:
            return ranges[bisect_left(ranges, (sentence.start + 1,)) - 1]

        for (start, end), group in groupby(sentences, range_around):
            yield self._block(start, passage.text[start:end], counted_from(start, list(group)))

    def _running_blocks(self, text: str, kept: Sequence[Span] = (), shift: int = 0) -> Iterator[Block]:
        """Yield blocks of about equal weight, for a text that starts at `shift`."""
        previous_end = 0

        def weigh_with_gap(sentence: Sentence) -> int:
            nonlocal previous_end
            _, end = sentence.place
            characters = end - previous_end
            previous_end = end
            return (characters + SENTENCE_WEIGHT) * self.outline.n_best

        most_weight = 0 if self.outline.aligns_sentences else BLOCK_WEIGHT
        for sentences in in_groups(self._maker.sentences(text, kept), weigh_with_gap, most_weight):
            start = sentences[0].start
            _, end = sentences[-1].place
            yield self._block(shift + start, text[start:end], counted_from(start, sentences))

    def _one_block(self, text: str, kept: Sequence[Span] = (), start: int = 0) -> list[Block]:
        """Return all of a text as one block, or as none if it has nothing to translate."""
        sentences = list(self._maker.sentences(text, kept))
        return [self._block(start, text, sentences)] if sentences else []

    def _message_block(self, start: int, text: str, *, marker: str | None = None, page: Page | None = None) -> Block:
        """Make the block of a message. If it is from a page, its variants are markup of that page's kind."""
        message = read_message(text, (self._config.source, self._config.target), marker)
        try:
            variant_blocks = [self._variant_blocks(variant, page) for variant in message.variants]
        except InvalidInput:  # an element of XML starts in one branch and ends in another
            message = ParsedMessage([text], is_malformed=True)
            variant_blocks = []

        inner_blocks = [block for blocks in variant_blocks for block in blocks]
        block = self._block(start, text, sentences=[])
        for inner in inner_blocks:
            inner.aligned = False
            block.sentences += inner.sentences
            block.weight += inner.weight
        block.message = BlockMessage(message, variant_blocks)
        return block

    def _variant_blocks(self, variant: str, page: Page | None) -> list[Block]:
        if page is None:
            return self._one_block(variant)
        fragment = page.fragment(variant)
        return [block for passage in fragment.passages() for block in self._passage_blocks(fragment, passage)]

    def _block(self, start: int, text: str, sentences: list[Sentence]) -> Block:
        n_best = self.outline.n_best
        extra = sum([SENTENCE_WEIGHT + len(sentence.prefix) + term_characters(sentence) for sentence in sentences])
        aligned = self.outline.visible is not None
        return Block(self._number, start, text, sentences, n_best, aligned, weight=(len(text) + extra) * n_best)


def note_markup(sentences: Sequence[Sentence], passage: Passage) -> None:
    """Tell each sentence of a passage about the elements that start in it, and about a drop cap's capitals."""
    elements = passage.element_ranges()
    drop_cap = find_drop_cap(passage)
    first = 0
    for sentence in sentences:
        start, end = sentence.place
        stop = bisect_left(elements, (end,))
        sentence.phrases = phrases_in(elements[first:stop], start, end)
        first = stop
        if drop_cap:
            sentence.capitals_end = max(drop_cap.capitals_end - start, 0)


def counted_from(start: int, sentences: list[Sentence]) -> list[Sentence]:
    """Make the sentences' starts count from that of their block."""
    for sentence in sentences:
        sentence.start -= start
    return sentences
