"""Says where in a document the server's warnings belong."""

import html
from collections.abc import Iterator, Sequence

from nmtserve.contract.prose import without_tags
from nmtserve.contract.replies import SentenceWarning
from nmtserve.documents.document import Results, Segment, warnings_of

QUOTED_CHARACTERS = 50


def document_warnings(segments: Sequence[Segment], results: Results) -> Iterator[str]:
    """Yield a line for each warning. A segment that comes again in the same place is named once."""
    for segment in dict.fromkeys(segments):
        for warning in results[segment.text].warnings:
            [kind] = warnings_of([warning.kind])
            yield f"{place_of(segment, warning)}: {kind}"


def place_of(segment: Segment, warning: SentenceWarning) -> str:
    first, last = warning.range
    if segment.first_line is not None:
        number = segment.first_line + segment.text.count("\n", 0, first)
        return f"{segment.place}, line {number}" if segment.place else f"line {number}"
    # An office document has no lines, so its own words are the way to find the place.
    words = html.unescape(without_tags(segment.text[first : last + 1])).split()
    return f"{segment.place}, at {' '.join(words)[:QUOTED_CHARACTERS]!r}"
