"""Finds in running text what is protected, the glossary's terms, and the sentences."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nmtserve.config.layers import Resolved
from nmtserve.text.glossary import find_terms
from nmtserve.text.markup.passage import SOFT_BREAK
from nmtserve.text.protect import Span, blank_out, hidden_spans, merge_spans
from nmtserve.text.segments import find_segments, shield
from nmtserve.text.words import Range
from nmtserve.text.wrapping import is_escaped_break, unescape, wrapping_breaks
from nmtserve.translation.prepare.masking import marker_lookalikes


class Reading(NamedTuple):
    text: str  # with real line breaks for escaped ones
    spans: list[Span]
    segments: Iterator[Range]


def read(text: str, settings: Resolved, language: str, kept: Sequence[Span] = ()) -> Reading:
    """`kept` is protected too."""
    config, glossaries = settings
    spans = hidden_spans(text)
    if spans and (breaks := [span for span in spans if is_escaped_break(text, span)]):
        text = unescape(text, breaks)
        spans = hidden_spans(text)
    if (lookalikes := marker_lookalikes(text, config.marker)) or kept:
        spans = merge_spans(len(text), spans, kept, lookalikes)
    lines, unwrapped = (
        config.split_lines is not False and (config.split_lines or config.format != "html"),
        text,
    )
    if lines and config.split_lines is None and ("\n" in text or "\r" in text):
        unwrapped = blank_out(text, [Span(*place) for place in wrapping_breaks(shield(text, spans))])
    if config.split_lines and config.format == "markdown":
        unwrapped = text.replace(SOFT_BREAK, "\n")
    if glossaries and (terms := find_terms(unwrapped, glossaries, spans, language, lines=lines)):
        spans = merge_spans(len(text), terms, spans)
    segments = find_segments(shield(unwrapped, spans), language, sentences=config.split_sentences, lines=lines)
    return Reading(text, spans, segments)
