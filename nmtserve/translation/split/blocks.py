"""Takes texts apart into blocks of a few sentences. What lies between the blocks is copied."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise, tee

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.config.layers import Resolved
from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.text.markup.html_and_xml import HtmlOrXml
from nmtserve.text.markup.markdown import Markdown
from nmtserve.text.markup.passage import Passage
from nmtserve.text.markup.values import Value
from nmtserve.text.protect import Span, spans_in
from nmtserve.text.segments import short_ranges
from nmtserve.text.words import Range, count_words
from nmtserve.translation.context import ModelContext
from nmtserve.translation.prepare.masking import has_prose
from nmtserve.translation.sentence import Plan, Sentence
from nmtserve.translation.source import SentencePair, Source
from nmtserve.translation.split.message import SentenceMessage, message_ranges, read_message
from nmtserve.translation.split.reading import read
from nmtserve.translation.workers.parcel import Parcel

DEFAULT_ALTERNATIVES = 5
# Weight stands for the work that something makes. A character weighs 1, for each hypothesis.
SENTENCE_WEIGHT = 40
BLOCK_WEIGHT = 1000
BATCH_WEIGHT = 8000


class Block(Struct):
    """Neighbouring sentences of one text, and what lies between them."""

    number: int  # of its text
    start: int  # in that
    text: str  # without markup
    sentences: list[Sentence]
    n_best: int
    aligned: bool
    weight: int
    passage: Passage | None = None  # its markup
    visible: str = ""  # the passage's source with that markup blanked out
    value: Value | None = None  # where its text stands inside markup
    message: SentenceMessage | None = None  # then its text is that one's views


class Outline(Struct):
    """What it takes to put a text together again."""

    text: str
    visible: str | None  # the text with its markup blanked out; None where no alignment is wanted
    n_best: int
    aligns_sentences: bool  # then each block is one, unless markup ties it to the next
    edits: list[tuple[Range, str]] = []  # of the markup, or of the whitespace that a prefix replaces


class Split(Struct):
    outlines: Parcel[list[Outline]]
    batches: list[Parcel[list[Block]]]
    sentences: int
    reply_characters: int  # about
    aligned_words: int

    @property
    def weight(self) -> int:
        return sum([batch.weight for batch in self.batches])


def split(context: ModelContext, sources: Sequence[Source], align: bool) -> Split:
    outlines: list[Outline] = []
    result = Split(Parcel(outlines, 0), [], 0, 0, 0)

    def blocks() -> Iterator[Block]:
        for number, source in enumerate(sources):
            text = TextSplitter(number, source, *context.settings(source.asked), align)
            outlines.append(outline := text.outline)
            result.reply_characters += (len(source.text) + len(source.prefix)) * outline.n_best
            result.aligned_words += count_words(outline.visible or "") * outline.n_best
            limits.check_reply_size(result.reply_characters, result.aligned_words)
            for block in text.blocks():
                result.sentences += len(block.sentences)
                result.reply_characters += sum(map(term_characters, block.sentences)) * outline.n_best
                result.reply_characters += len(block.text) * outline.n_best if block.message else 0
                result.aligned_words += limits.WORDS_PER_ALIGNED_SENTENCE * outline.aligns_sentences * outline.n_best
                yield block

    for batch in in_groups(blocks(), lambda block: block.weight, BATCH_WEIGHT):
        limits.check_reply_size(result.reply_characters, result.aligned_words)
        result.batches.append(Parcel(batch, sum(block.weight for block in batch)).sealed_in_worker())
    limits.check_reply_size(result.reply_characters, result.aligned_words)
    result.outlines.weight = result.reply_characters + SENTENCE_WEIGHT * len(sources)
    return result


class TextSplitter:
    def __init__(self, number: int, source: Source, settings: Resolved, plan: Plan, align: bool) -> None:
        self._number, self._source, self._plan = number, source, plan
        self._settings, config = settings, settings.config
        self._branches = source.alternatives  # at the first word that the model is free to choose
        self._page: HtmlOrXml | Markdown | None = None
        if config.format != "text":
            if source.prefix:
                raise InvalidInput('`target_prefix` needs `format: "text"`.')
            if config.format == "markdown":
                self._page = Markdown(source.text)
            else:
                self._page = HtmlOrXml(source.text, config)
        visible = (self._page.visible if self._page else source.text) if align and config.align else None
        n_best = config.n_best or (DEFAULT_ALTERNATIVES if source.alternatives else 1)
        self.outline = Outline(source.text, visible, n_best, align and config.align_sentences)
        self.outline.edits = self._page.edits(config.target) if self._page else []
        if source.prefix and not source.has_given_words:
            indentation = len(source.text) - len(source.text.lstrip())
            self.outline.edits = [((0, indentation), source.prefix)]

    def blocks(self) -> Iterator[Block]:
        if self._page is None:
            yield from self._plain_blocks()
            return
        for passage in self._page.passages():
            yield from (self._with_markup(self._page, *piece) for piece in self._pieces(passage))
        for value in self._page.values():
            if sentences := list(self._sentences(value.text)):
                block = self._block(value.start, value.text, sentences)
                block.value = value
                yield block

    def _pieces(self, passage: Passage) -> Iterable[tuple[Block, Passage]]:
        """Tags can follow their words only within a block, so an element is cut only in a very long passage."""
        if len(passage.text) > BATCH_WEIGHT // 2:
            blocks = self._blocks_of(passage.text, passage.kept)
        elif self.outline.aligns_sentences:
            blocks = self._smallest_blocks(passage)
        else:
            sentences = list(self._sentences(passage.text, passage.kept))
            return [(self._block(0, passage.text, sentences), passage)] if sentences else []
        blocks, copies = tee(blocks)
        return zip(blocks, passage.pieces((each.start, each.start + len(each.text)) for each in copies), strict=True)

    def _smallest_blocks(self, passage: Passage) -> Iterator[Block]:
        sentences = list(self._sentences(passage.text, passage.kept))
        ranges = passage.with_whole_elements((each.start, each.start + len(each.text)) for each in sentences)
        for (start, end), own in groupby(sentences, lambda each: ranges[bisect_left(ranges, (each.start + 1,)) - 1]):
            yield self._block(start, passage.text[start:end], [replace(each, start=each.start - start) for each in own])

    def _plain_blocks(self) -> Iterator[Block]:
        text, position = self._source.text, 0
        for start, end in () if self._source.has_given_words else message_ranges(text, self._settings):
            yield from self._blocks_of(text[position:start], shift=position)
            message, views, sentences = read_message(text[start:end], self._settings.config), "", list[Sentence]()
            for view in message.views():
                own = [replace(each, start=each.start + len(views)) for each in self._sentences(view)]
                message.sentence_counts.append(len(own))
                views, sentences = views + view, sentences + own
            yield replace(self._block(start, views, sentences), message=message)
            position = end
        yield from self._blocks_of(text[position:], shift=position)

    def _blocks_of(self, text: str, kept: Sequence[Span] = (), shift: int = 0) -> Iterator[Block]:
        end = 0

        def weigh(sentence: Sentence) -> int:
            nonlocal end
            start, end = end, sentence.start + len(sentence.text)
            return (end - start + SENTENCE_WEIGHT) * self.outline.n_best

        for sentences in in_groups(
            self._sentences(text, kept), weigh, 0 if self.outline.aligns_sentences else BLOCK_WEIGHT
        ):
            start, last = sentences[0].start, sentences[-1]
            covered = text[start : last.start + len(last.text)]
            for sentence in sentences:
                sentence.start -= start
            yield self._block(shift + start, covered, sentences)

    def _block(self, start: int, text: str, sentences: list[Sentence]) -> Block:
        n_best, aligned = self.outline.n_best, self.outline.visible is not None
        more = sum([SENTENCE_WEIGHT + len(sentence.prefix) + term_characters(sentence) for sentence in sentences])
        return Block(self._number, start, text, sentences, n_best, aligned, (len(text) + more) * n_best)

    @staticmethod
    def _with_markup(page: HtmlOrXml | Markdown, block: Block, passage: Passage) -> Block:
        block.start, block.passage = passage.start, passage
        block.visible = page.visible[passage.start : passage.start + len(passage.source)]
        block.weight += (len(passage.source) - len(passage.text)) * block.n_best
        return block

    def _sentences(self, sent: str, kept: Sequence[Span] = ()) -> Iterator[Sentence]:
        """Those with something to translate."""
        text, spans, segments = read(sent, self._settings, self._settings.config.source, kept)

        def sentence(start: int, end: int, own: list[Span], prefix: str = "", whole: bool = False) -> Sentence:
            branches = self._branches and not whole
            self._branches &= not branches
            n_best = self.outline.n_best if branches or not (whole or self._source.alternatives) else 1
            linked = self._page is not None or self.outline.visible is not None
            escaped = "" if sent is text else sent[start:end]
            return Sentence(text[start:end], start, own, self._plan, linked, n_best, branches, prefix, whole, escaped)

        if self._source.has_given_words:
            # A prefix brings its own whitespace and bullets.
            prefix, start = self._source.prefix, 0
            for before, pair in pairwise([SentencePair(0, 0), *(self._source.pairs or [SentencePair(1, len(prefix))])]):
                for _, end in list(islice(segments, pair.sentences - before.sentences))[-1:]:
                    own = prefix[before.prefix_end : pair.prefix_end]
                    yield sentence(start, end, spans_in(spans, start, end), own, pair.prefix_end < len(prefix))
                    start = end
        for segment in segments:
            for start, end in short_ranges(text, spans, *segment):
                inside = spans_in(spans, start, end) if spans else []
                if has_prose(text[start:end], inside) or any(span.term for span in inside):
                    yield sentence(start, end, inside)


def term_characters(sentence: Sentence) -> int:
    return sum([len(span.term.text) for span in sentence.spans if span.term]) if sentence.spans else 0


def in_groups[T](items: Iterable[T], weigh: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """Runs of items up to that weight. A heavier item is a group of its own."""
    group: list[T] = []
    total = 0
    for item in items:
        total += (weight := weigh(item))
        if group and total > most:
            yield group
            group, total = [], weight
        group.append(item)
    if group:
        yield group
