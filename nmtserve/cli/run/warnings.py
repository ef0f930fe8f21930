"""Says where in a document the server's warnings belong."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence

from nmtserve.contract.replies import Hypothesis, SentenceWarning
from nmtserve.documents.document import Segment, warnings_of

QUOTED_CHARACTERS = 50


def document_warnings(segments: Sequence[Segment], results: Mapping[str, Hypothesis]) -> Iterator[str]:
    for segment in segments:
        for warning in results[segment.text].warnings:
            yield placed(place_of(segment, warning), warning)


def placed(place: str, warning: SentenceWarning) -> str:
    [kind] = warnings_of([warning.kind])
    return f"{place}: {kind}"


def place_of(segment: Segment, warning: SentenceWarning) -> str:
    first, last = warning.range
    if segment.is_whole_file:
        return ", ".join(filter(None, (segment.place, f"line {segment.text.count(chr(10), 0, first) + 1}")))
    # An office document has no lines, so its own words are the way to find the place.
    return f"{segment.place}, at {text_of(segment.text[first : last + 1])[:QUOTED_CHARACTERS]!r}"


def text_of(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", "", markup)).split())
