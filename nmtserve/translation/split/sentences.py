"""Makes the sentences that a model translates, each with its share of a client's prefix."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from nmtserve.config.layers import ResolvedConfig
from nmtserve.text.protect import Span, spans_in
from nmtserve.text.segments import short_ranges
from nmtserve.text.words import Range
from nmtserve.translation.prepare.masking import has_prose
from nmtserve.translation.sentence import Plan, Sentence
from nmtserve.translation.source import SentencePair, Source
from nmtserve.translation.split.reading import Reading, read


class SentenceMaker:
    """Serves one text of a request, and must get that text's parts in order."""

    def __init__(self, source: Source, settings: ResolvedConfig, plan: Plan, *, n_best: int, linked: bool) -> None:
        self._source = source
        self._settings = settings
        self._plan = plan
        self._n_best = n_best
        self._linked = linked
        self._alternatives_pending = source.alternatives

    def sentences(self, text: str, kept: Sequence[Span] = ()) -> Iterator[Sentence]:
        """Yield the sentences that have words to translate, or a glossary's term."""
        reading = read(text, self._settings, self._settings.config.source, kept)
        if self._source.has_prefix_words:
            yield from self._sentences_with_prefix(text, reading)
        for segment_start, segment_end in reading.segments:
            for start, end in short_ranges(reading.text, reading.spans, segment_start, segment_end):
                spans = spans_in(reading.spans, start, end) if reading.spans else []
                if has_prose(reading.text[start:end], spans) or any(span.term for span in spans):
                    yield self._sentence(text, reading, start, end, spans)

    def ranges(self, text: str) -> Iterator[Range]:
        """Yield where the sentences of a text lie, whatever is in them."""
        return read(text, self._settings._replace(glossaries=()), self._settings.config.source).segments

    def _sentences_with_prefix(self, text: str, reading: Reading) -> Iterator[Sentence]:
        """Take the segments that the prefix covers. They include their gaps, as a prefix brings its own."""
        prefix = self._source.prefix
        pairs = self._source.pairs or [SentencePair(1, len(prefix))]
        start = 0
        for previous, pair in pairwise([SentencePair(0, 0), *pairs]):
            segments = list(islice(reading.segments, pair.sentences - previous.sentences))
            if not segments:
                continue
            _, end = segments[-1]
            spans = spans_in(reading.spans, start, end)
            sentence = self._sentence(text, reading, start, end, spans, is_given=pair.prefix_end < len(prefix))
            sentence.prefix = prefix[previous.prefix_end : pair.prefix_end]
            yield sentence
            start = end

    def _sentence(
        self, text: str, reading: Reading, start: int, end: int, spans: list[Span], is_given: bool = False
    ) -> Sentence:
        """Make a sentence. It `is_given` if the prefix has all of its translation."""
        sentence = Sentence(reading.text[start:end], start, spans, self._plan, self._linked, prefix_is_whole=is_given)
        if reading.text is not text:
            sentence.escaped = text[start:end]
        if is_given:
            return sentence
        if self._alternatives_pending:  # they are for the first sentence in which the model has a choice
            self._alternatives_pending = False
            sentence.alternatives = True
        if sentence.alternatives or not self._source.alternatives:
            sentence.n_best = self._n_best
        return sentence
