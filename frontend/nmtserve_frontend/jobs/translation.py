"""One job, from its stored file to the translated one."""

import asyncio
import itertools
import textwrap
import time
from collections.abc import Sequence
from functools import partial

from nmtserve.contract.errors import InvalidInput, NmtserveError, TooLarge, Unavailable
from nmtserve.contract.languages import AUTO, closest, english_name, no_such_pair
from nmtserve.contract.settings import Format
from nmtserve.documents.work import FIRST_REQUEST_CHARACTERS
from nmtserve_frontend.cluster.connection import ModelDied
from nmtserve_frontend.core.concurrency import together
from nmtserve_frontend.core.detection import languages_of
from nmtserve_frontend.core.glossaries import as_terms
from nmtserve_frontend.core.routing import Router
from nmtserve_frontend.core.service import Order, OrderedText, Service
from nmtserve_frontend.jobs.pace import Pace
from nmtserve_frontend.jobs.parser import FileSummary, OpenFile, Parser
from nmtserve_frontend.store import jobs
from nmtserve_frontend.store.database import Database
from nmtserve_frontend.store.leases import JobOutcome

REQUESTS_AT_ONCE = 2  # so that the engine never waits for the next
TRIAL_CHARACTERS = 2500  # for which the model starts no worker; that would be timed too
PATIENCE_SECONDS = 60  # for a model that is away; the job then goes back to the queue
PAUSE_SECONDS = 0.5
MOST_FAULTS = 5  # of one request, which may be what kills the model


def check_pair(router: Router, source: str, target: str) -> None:
    if source == AUTO:
        if not closest(target, router.targets()):
            raise no_such_pair(
                None, target, ((own, other) for own in router.sources() for other in router.targets(own))
            )
    elif closest(source, (target,)):
        raise InvalidInput("Source and target language are equal.")
    else:
        router.route(None, source, target)


class JobTranslation:
    def __init__(self, job: jobs.DocumentJob, parser: Parser, service: Service, database: Database) -> None:
        self._job, self._parser, self._service, self._database = job, parser, service, database
        self._source = job.source
        self._terms = tuple(
            as_terms(revision, job.source, partial(database.read, jobs.part, job.id, "terms", number))
            for number, revision in enumerate(job.revisions.split())
        )
        self.pace = Pace()

    async def run(self) -> JobOutcome:
        outline = await self._read()
        self._source = outline.source or self._detect(outline.sample)
        self.pace.left = sum(outline.sizes)
        if sum(outline.sizes[:1]) > 3 * FIRST_REQUEST_CHARACTERS:
            await self._try_pace(outline.sample)
        waiting = enumerate(outline.sizes)

        async def take_requests() -> None:
            for number, size in waiting:
                answers = await self._translate(await self._parser.call(OpenFile.request, number), size)
                await self._parser.call(OpenFile.accept, number, answers)

        await together(take_requests() for _ in range(REQUESTS_AT_ONCE))
        warnings, parts = await self._parser.call(OpenFile.merge), []
        while part := await self._parser.call(OpenFile.take, jobs.PART_BYTES):
            parts.append(part)
        await self._parser.call(OpenFile.clear)
        return JobOutcome(parts, sum(outline.sizes), warnings)

    async def _read(self) -> FileSummary:
        job = self._job
        for number in itertools.count():
            if not (part := await self._database.read(jobs.part, job.id, "source", number)):
                break
            await self._parser.call(OpenFile.add, part)
        return await self._parser.call(OpenFile.read, job.name, None if job.source == AUTO else job.source, job.target)

    async def _try_pace(self, sample: str) -> None:
        """A file that is one request would have no estimate. The model's cache saves most of this work later."""
        pieces = textwrap.wrap(sample, TRIAL_CHARACTERS)
        self.pace.left += sum(map(len, pieces))
        await together(self._translate([(piece, "text")], len(piece)) for piece in pieces)

    def _detect(self, sample: str) -> str:
        router, target = self._service.router(), self._job.target
        if not any(map(str.isalpha, sample)):
            return AUTO
        source = languages_of(sample, router.sources())[0].language
        try:
            check_pair(router, source, target)
        except InvalidInput as error:
            raise InvalidInput(f"{error} The document was found to be in {english_name(source)}.") from None
        return source

    async def _translate(self, segments: Sequence[tuple[str, Format]], characters: int) -> list[bytes]:
        texts = [OrderedText(text, {"format": kind}, glossaries=lambda *_: self._terms) for text, kind in segments]
        config = {"source": self._source, "target": self._job.target, "align": False}
        order = Order(texts, config, self._job.owner)
        away_since, faults = 0.0, 0
        while True:
            try:
                with self.pace.request(characters):
                    return [bytes(result.json) for result in await self._service.translate(order)]
            except (InvalidInput, TooLarge):
                raise
            except NmtserveError as error:
                away_since = away_since or time.monotonic()
                faults += isinstance(error, ModelDied) or not isinstance(error, Unavailable)
                if faults == MOST_FAULTS:
                    raise NmtserveError(f"The model failed {faults} times on this document. {error}") from None
                if time.monotonic() > away_since + PATIENCE_SECONDS:
                    raise Unavailable(str(error)) from None
            await asyncio.sleep(PAUSE_SECONDS * 2**faults)
