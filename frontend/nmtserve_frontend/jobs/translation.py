"""One job, from its stored file to the translated one."""

import asyncio
import itertools
import textwrap
import time
from collections.abc import Sequence
from functools import partial

from nmtserve.contract.errors import InvalidInput, NmtserveError, TooLarge, Unavailable
from nmtserve.contract.languages import AUTO, closest, english_name, unsupported_pair_error
from nmtserve.documents.document import Segment
from nmtserve.documents.job import FIRST_REQUEST_CHARACTERS
from nmtserve_frontend.cluster.connection import ModelDied
from nmtserve_frontend.core.concurrency import gather_or_cancel
from nmtserve_frontend.core.detection import detect_languages
from nmtserve_frontend.core.glossaries import as_terms
from nmtserve_frontend.core.routing import Router
from nmtserve_frontend.core.service import RequestText, Service, TranslationRequest
from nmtserve_frontend.jobs.pace import Pace
from nmtserve_frontend.jobs.parser import FileSummary, OpenFile, Parser
from nmtserve_frontend.store import jobs
from nmtserve_frontend.store.database import Database
from nmtserve_frontend.store.leases import JobOutcome

REQUESTS_AT_ONCE = 2  # so that the engine never waits for the next
TRIAL_ABOVE = 3 * FIRST_REQUEST_CHARACTERS  # a first request that is larger would give its estimate too late
TRIAL_PIECE_CHARACTERS = 2500  # for which the model starts no worker, whose start would be timed too
PATIENCE_SECONDS = 60  # for a model that is away; the job then goes back to the queue
PAUSE_SECONDS = 0.5
MOST_FAULTS = 5  # of one request, which may be what kills the model


def check_pair(router: Router, source: str, target: str) -> None:
    """Refuse a document that could not be translated between these languages."""
    if source == AUTO:
        if not closest(target, router.targets()):
            pairs = ((served, other) for served in router.sources() for other in router.targets(served))
            raise unsupported_pair_error(None, target, pairs)
    elif closest(source, (target,)):
        raise InvalidInput("Source and target language are equal.")
    else:
        router.route(None, source, target)


class JobTranslation:
    def __init__(self, job: jobs.DocumentJob, parser: Parser, service: Service, database: Database) -> None:
        self._job = job
        self._parser = parser
        self._service = service
        self._database = database
        self._source: str | None = job.source
        self._terms = tuple(
            as_terms(revision, job.source, partial(database.read, jobs.part, job.id, "terms", number))
            for number, revision in enumerate(job.revisions.split())
        )
        self.pace = Pace()

    async def run(self) -> JobOutcome:
        language, request_sizes = await self._read_source()
        self._source = language.settled(self._job.target, self._detect)
        self.pace.characters_left = sum(request_sizes)
        if request_sizes and request_sizes[0] > TRIAL_ABOVE:
            await self._try_pace()

        waiting = enumerate(request_sizes)  # shared, so that each request is taken once

        async def take_requests() -> None:
            for number, size in waiting:
                segments = await self._parser.call(OpenFile.request, number)
                answers = await self._translate(segments, size)
                await self._parser.call(OpenFile.accept, number, answers)

        await gather_or_cancel(take_requests() for _ in range(REQUESTS_AT_ONCE))

        warnings = await self._parser.call(OpenFile.merge)
        parts = []
        while part := await self._parser.call(OpenFile.take_part, jobs.PART_BYTES):
            parts.append(part)
        await self._parser.call(OpenFile.clear)
        return JobOutcome(parts, sum(request_sizes), warnings)

    async def _read_source(self) -> FileSummary:
        job = self._job
        for number in itertools.count():
            part = await self._database.read(jobs.part, job.id, "source", number)
            if not part:
                break
            await self._parser.call(OpenFile.add_part, part)
        return await self._parser.call(OpenFile.read, job.name, job.source, job.target)

    async def _try_pace(self) -> None:
        """Time the file's first words, for an early estimate. The model's cache saves most of this work later."""
        words = await self._parser.call(OpenFile.first_words, FIRST_REQUEST_CHARACTERS)
        pieces = textwrap.wrap(words, TRIAL_PIECE_CHARACTERS)
        self.pace.characters_left += sum(map(len, pieces))
        await gather_or_cancel(self._translate([Segment(piece, "text", "")], len(piece)) for piece in pieces)

    def _detect(self, sample: str) -> str:
        """Return the sample's language. Refuse one that no model translates into the target."""
        router = self._service.router()
        language = detect_languages(sample, router.sources())[0].language
        try:
            if not closest(language, (self._job.target,)):
                router.route(None, language, self._job.target)
        except InvalidInput as error:
            raise InvalidInput(f"{error} The document was found to be in {english_name(language)}.") from None
        return language

    async def _translate(self, segments: Sequence[Segment], characters: int) -> list[bytes]:
        """Return the JSON of each segment's hypotheses. Wait out a model that is away, or has died."""
        texts = [
            RequestText(segment.text, {"format": segment.format}, glossaries=lambda *_: self._terms)
            for segment in segments
        ]
        translation_request = TranslationRequest(
            texts, {"source": self._source, "target": self._job.target, "align": False}, self._job.owner
        )
        deadline = None
        faults = 0
        while True:
            try:
                with self.pace.request(characters):
                    return [bytes(result.json) for result in await self._service.translate(translation_request)]
            except (InvalidInput, TooLarge):
                raise
            except NmtserveError as error:
                is_only_away = isinstance(error, Unavailable) and not isinstance(error, ModelDied)
                if not is_only_away:
                    faults += 1
                if faults == MOST_FAULTS:
                    raise NmtserveError(f"The model failed {faults} times on this document. {error}") from None
                deadline = deadline or time.monotonic() + PATIENCE_SECONDS
                if time.monotonic() > deadline:
                    raise Unavailable(str(error)) from None
            await asyncio.sleep(PAUSE_SECONDS * 2**faults)
