"""One file's translation, as the command line and the server both do it: requests go out, and a file comes back."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest

from nmtserve.contract.languages import AUTO, standard_tag
from nmtserve.contract.prose import prose_of
from nmtserve.contract.replies import Hypothesis
from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.formats import CATALOGUE_READERS, read_catalogue
from nmtserve.documents.document import Segment
from nmtserve.documents.formats import read_document

REQUEST_CHARACTERS = 120_000  # smaller ones leave the engine idle more often
REQUEST_TEXTS = 2000
FIRST_REQUEST_CHARACTERS = 10_000  # they double from there, so that progress shows early
SAMPLE_SEGMENTS = 20


class Work:
    def __init__(
        self,
        data: bytes,
        file_format: str,
        source: str | None,
        target: str,
        existing: bytes | None = None,
        renews: bool = False,
    ) -> None:
        """`existing` and `renews` are for catalogues."""
        self._target = standard_tag(target)
        self.catalogue: Catalogue | None = None
        if file_format in CATALOGUE_READERS:
            named = None if (source or AUTO).lower() == AUTO else source
            self.catalogue = read_catalogue(Catalogue(self._target, named, renews), file_format, data, existing)
            segments, source = self.catalogue.segments(), source or self.catalogue.source
        else:
            self._document = read_document(data, file_format)
            segments = self._document.segments
        self.source = source
        self.segments = list({segment.text: segment for segment in reversed(segments)}.values())[::-1]  # distinct
        self.requests = list(in_requests(self.segments))

    def sample(self, size: int) -> str:
        """A document has one language, which its short segments would not show."""
        longest = nlargest(SAMPLE_SEGMENTS, (segment.text for segment in self.segments), key=len)
        return "\n".join(prose_of(text)[:size] for text in longest)[:size]

    def merge(self, results: Mapping[str, Hypothesis]) -> bytes:
        """The results go by their segment's text."""
        if self.catalogue:
            return self.catalogue.merge(results)
        return self._document.merge({text: result.text for text, result in results.items()}, self._target)


def in_requests(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    some, size, most = list[Segment](), 0, FIRST_REQUEST_CHARACTERS
    for segment in segments:
        if some and (size + len(segment.text) > most or len(some) == REQUEST_TEXTS):
            yield some
            some, size, most = [], 0, min(2 * most, REQUEST_CHARACTERS)
        some.append(segment)
        size += len(segment.text)
    yield from [some] if some else ()
