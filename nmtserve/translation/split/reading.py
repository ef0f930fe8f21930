"""Finds in running text what is protected, the glossary's terms, and where its sentences end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nmtserve.config.layers import ResolvedConfig
from nmtserve.config.model import ModelConfig
from nmtserve.text.glossary import find_terms
from nmtserve.text.markup.passage import SOFT_BREAK
from nmtserve.text.protect import Span, hidden_spans, merge_spans
from nmtserve.text.segments import find_segments, shield
from nmtserve.text.words import Range
from nmtserve.text.wrapping import is_escaped_break, unescape, without_wrapping
from nmtserve.translation.prepare.masking import marker_lookalikes


class Reading(NamedTuple):
    text: str  # with real line breaks for escaped ones
    spans: list[Span]
    segments: Iterator[Range]


def read(text: str, settings: ResolvedConfig, language: str, kept: Sequence[Span] = ()) -> Reading:
    """Read a text in that language. The `kept` spans are protected too."""
    config, glossaries = settings
    spans = hidden_spans(text)
    escaped_breaks = [span for span in spans if is_escaped_break(text, span)]
    if escaped_breaks:
        text = unescape(text, escaped_breaks)
        spans = hidden_spans(text)
    lookalikes = marker_lookalikes(text, config.marker)
    if lookalikes or kept:
        spans = merge_spans(len(text), spans, kept, lookalikes)

    lines = splits_lines(config)
    unwrapped = with_sentence_breaks_only(text, spans, config) if lines else text
    if glossaries and (terms := find_terms(unwrapped, glossaries, spans, language, lines=lines)):
        spans = merge_spans(len(text), terms, spans)
    segments = find_segments(shield(unwrapped, spans), language, sentences=config.split_sentences, lines=lines)
    return Reading(text, spans, segments)


def splits_lines(config: ModelConfig) -> bool:
    """Return whether a line break may end a sentence. By default it may, except in HTML."""
    return config.format != "html" if config.split_lines is None else config.split_lines


def with_sentence_breaks_only(text: str, spans: Sequence[Span], config: ModelConfig) -> str:
    """Return a text of the same length whose line breaks are those that end a sentence."""
    if config.split_lines:
        return text.replace(SOFT_BREAK, "\n") if config.format == "markdown" else text
    if "\n" not in text and "\r" not in text:
        return text
    return without_wrapping(text, spans)
