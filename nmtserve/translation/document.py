"""A client's text: taken apart into sentences, and put together from their translations."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from nmtserve.config.layers import Resolved
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.replies import Hypothesis
from nmtserve.engine.codec import Codec, Frame
from nmtserve.text.glossary import find_terms
from nmtserve.text.markup.page import Page
from nmtserve.text.markup.passage import Passage
from nmtserve.text.markup.projection import put_markup_back
from nmtserve.text.protect import Span, hidden_spans, merge_spans, unreadable_spans
from nmtserve.text.segments import find_segments, halve, shield
from nmtserve.text.words import copy_words
from nmtserve.translation.masking import marker_lookalikes
from nmtserve.translation.rendering import render
from nmtserve.translation.sentence import Sentence, Translation, best_chains

DEFAULT_ALTERNATIVES = 5
LONGEST_SEGMENT = 2000  # characters; longer ones are cut before they are tokenized, which keeps time linear

Part = Sentence | Translation  # the latter is text that is copied


class Source(NamedTuple):
    text: str
    settings: Resolved
    frame: Frame
    prefix: str = ""
    alternatives: bool = False


class Document:
    def __init__(self, source: Source, codec: Codec, *, align: bool) -> None:
        self._source = source
        self._codec = codec
        self._config = config = source.settings.config
        self._align = align and config.align
        self._n_best = config.n_best or (DEFAULT_ALTERNATIVES if source.alternatives else 1)
        self._page = None
        if config.format == "text":
            self._parts = [self._take_apart(source.text, linked=self._align)]
        elif source.prefix:
            raise InvalidInput('`target_prefix` needs `format: "text"`.')
        else:
            self._page = Page(source.text, xml=config.format == "xml", ignore_tags=config.ignore_tags)
            self._parts = [self._take_apart(passage.text, linked=True) for passage in self._page.passages]
        self.sentences = [part for parts in self._parts for part in parts if isinstance(part, Sentence)]
        if source.alternatives and self.sentences:
            # They branch at the first word that the model is free to choose.
            branching = next(sentence for sentence in self.sentences if not sentence.prefix_is_whole)
            branching.alternatives, branching.n_best = True, self._n_best

    @property
    def reply_size(self) -> int:
        """About how many characters of text its hypotheses will have."""
        terms = sum(len(span.term or "") for sentence in self.sentences for span in sentence.spans)
        return (len(self._source.text) + terms) * self._n_best

    def assemble(self, translated: Iterator[list[Translation]]) -> list[Hypothesis]:
        """Takes the hypotheses of each of its sentences from `translated`."""
        passages = [
            best_chains([next(translated) if isinstance(part, Sentence) else [part] for part in parts], self._n_best)
            for parts in self._parts
        ]
        if self._page is None:
            return render(passages[0], self._source.text if self._align else None)
        page, position = self._page, 0
        parts: list[list[Translation]] = []
        for passage, hypotheses in zip(page.passages, passages, strict=True):
            if any(hypothesis.tokens for hypothesis in hypotheses) or self._source.settings.glossaries:
                parts.append([Translation(copy_words(page.source, position, passage.start, page.visible))])
                parts.append([in_page(hypothesis, page, passage) for hypothesis in hypotheses])
                position = passage.end
        parts.append([Translation(copy_words(page.source, position, len(page.source), page.visible))])
        return render(best_chains(parts, self._n_best), page.visible if self._align else None)

    def _take_apart(self, text: str, linked: bool) -> list[Part]:
        config = self._config
        lines = config.format != "html" if config.split_lines is None else config.split_lines
        hidden = merge_spans(len(text), hidden_spans(text), marker_lookalikes(text, config.marker))
        terms = find_terms(text, self._source.settings.glossaries, hidden, lines=lines)
        spans = merge_spans(len(text), terms, hidden) if terms else hidden
        segments = list(
            find_segments(shield(text, spans), config.source, sentences=config.split_sentences, lines=lines)
        )
        prefixes = self._share_prefix(len(segments))

        parts: list[Part] = []
        position = 0
        for index, (start, end) in enumerate(segments):
            if index < len(prefixes):
                start = position  # the prefix brings its own whitespace and bullets
            elif position < start:
                parts.append(Translation(copy_words(text, position, start)))
            own = spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
            sentence = Sentence(
                text[start:end],
                start,
                [Span(span.start - start, min(span.end, end) - start, span.term) for span in own],
                config,
                self._source.frame,
                linked,
                1 if self._source.alternatives else self._n_best,
            )
            if index < len(prefixes):
                parts.append(with_prefix(self._protect(sentence), prefixes[index], index < len(prefixes) - 1))
            else:
                parts += self._in_short_pieces(sentence)
            position = end
        if position < len(text):
            parts.append(Translation(copy_words(text, position, len(text))))
        return parts

    def _in_short_pieces(self, sentence: Sentence) -> list[Part]:
        if len(sentence.text) <= LONGEST_SEGMENT or not (halves := halve(sentence.text, sentence.spans)):
            return [self._protect(sentence)]
        first, second = (self._in_short_pieces(sentence.piece(*half)) for half in halves)
        return [*first, Translation(copy_words(sentence.text, halves[0][1], halves[1][0])), *second]

    def _protect(self, sentence: Sentence) -> Sentence:
        if unreadable := list(unreadable_spans(sentence.text, self._codec.can_read)):
            sentence.spans = merge_spans(len(sentence.text), sentence.spans, unreadable)
        sentence.spans = join_neighbours(sentence.text, sentence.spans)
        return sentence

    def _share_prefix(self, sentences: int) -> list[str]:
        """The prefix's sentences go with the source's, in order; the last takes any that are left over."""
        prefix, config = self._source.prefix, self._config
        if not prefix.strip() or not sentences:
            return []
        ends = [end for _, end in find_segments(prefix, config.target, sentences=config.split_sentences)]
        cuts = [0, *ends[:-1][: sentences - 1], len(prefix)]
        return [prefix[start:end] for start, end in pairwise(cuts)]


def join_neighbours(text: str, spans: list[Span]) -> list[Span]:
    """One marker for spans that touch or have only a space between them: fewer markers are copied more surely."""
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and last.term is None and span.term is None and text[last.end : span.start] in ("", " "):
            joined[-1] = Span(last.start, span.end)
        else:
            joined.append(span)
    return joined


def with_prefix(sentence: Sentence, prefix: str, whole: bool) -> Sentence:
    """The spans that the prefix holds already are owed no more."""
    owed, unclaimed = [], prefix
    for span in [] if whole else sentence.spans:
        wanted = span.term or sentence.text[span.start : span.end]
        if wanted in unclaimed:
            unclaimed = unclaimed.replace(wanted, "\0", 1)
        else:
            owed.append(span)
    return replace(sentence, spans=owed, prefix=prefix, prefix_is_whole=whole, n_best=1 if whole else sentence.n_best)


def in_page(translation: Translation, page: Page, passage: Passage) -> Translation:
    return translation._replace(
        words=put_markup_back(page, passage, translation.words),
        warnings=tuple((fault, passage.place(*where)) for fault, where in translation.warnings),
    )
