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


class FileTranslation:
    def __init__(
        self,
        data: bytes,
        file_format: str,
        source: str | None,
        target: str,
    ) -> None:
        self._target = standard_tag(target)
        self.catalogue: Catalogue | None = None
        if file_format in CATALOGUE_READERS:
            self.catalogue = read_catalogue(Catalogue(self._target, named_language(source)), file_format, data, None)
            segments, source = self.catalogue.segments(), source or self.catalogue.source
        else:
            self._document = read_document(data, file_format)
            segments = self._document.segments
        self.source = source
        self.segments = distinct(segments)
        self.requests = list(in_requests(self.segments))

    def merge(self, results: Mapping[str, Hypothesis]) -> bytes:
        """The results go by their segment's text."""
        if self.catalogue:
            return self.catalogue.merge(results)
        return self._document.merge({text: result.text for text, result in results.items()}, self._target)


def named_language(source: str | None) -> str | None:
    return None if (source or AUTO).lower() == AUTO else source


def distinct(segments: Sequence[Segment]) -> list[Segment]:
    """Return the first of each text."""
    firsts: dict[str, Segment] = {}
    for segment in segments:
        firsts.setdefault(segment.text, segment)
    return [*firsts.values()]


def sample_of(segments: Sequence[Segment], size: int) -> str:
    """A document has one language, which its short segments would not show."""
    longest = nlargest(SAMPLE_SEGMENTS, (segment.text for segment in segments), key=len)
    return "\n".join(prose_of(text)[:size] for text in longest)[:size]


def in_requests(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    some, size, most = list[Segment](), 0, FIRST_REQUEST_CHARACTERS
    for segment in segments:
        if some and (size + len(segment.text) > most or len(some) == REQUEST_TEXTS):
            yield some
            some, size, most = [], 0, min(2 * most, REQUEST_CHARACTERS)
        some.append(segment)
        size += len(segment.text)
    yield from [some] if some else ()
