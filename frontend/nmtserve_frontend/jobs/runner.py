"""Takes jobs from the store, holds their leases, and stores what becomes of them."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from nmtserve.contract.errors import NmtserveError, Unavailable, describe_crash
from nmtserve_frontend.core.service import Service
from nmtserve_frontend.jobs.parser import Parser, ParserCrashed, ParserDied
from nmtserve_frontend.jobs.sizes import is_small
from nmtserve_frontend.jobs.translation import JobTranslation
from nmtserve_frontend.store import jobs, leases
from nmtserve_frontend.store.database import Database
from nmtserve_frontend.store.jobs import DocumentJob
from nmtserve_frontend.store.leases import JobOutcome

logger = logging.getLogger("nmtserve")

LANES = True, True, False  # whether each takes large jobs: small ones never wait for large ones
TICK_SECONDS = 1
RENEWAL_SECONDS = 0.5  # which also publishes the estimate
SWEEP_SECONDS = 60
IDLE_SECONDS = 60  # after which a parser ends
MOST_ATTEMPTS = 8  # a file that exhausts the memory would otherwise end one process after another


class Runner:
    """Runs a job in each of its lanes, and deletes those that have expired."""

    def __init__(self, service: Service, database: Database, document_seconds: float) -> None:
        """A finished job is kept for `document_seconds`."""
        self._service = service
        self._database = database
        self._document_seconds = document_seconds
        self._wakeups = [asyncio.Event() for _ in LANES]

    def loops(self) -> list[Coroutine[Any, Any, None]]:
        """Return its coroutines, which run until they are cancelled."""
        return [self._sweep(), *map(self._lane, LANES, self._wakeups)]

    def wake(self) -> None:
        """Have the idle lanes look for a job now."""
        for wakeup in self._wakeups:
            wakeup.set()

    async def _sweep(self) -> None:
        while True:
            with suppress(Unavailable):
                await self._database.write(jobs.delete_expired)
            await asyncio.sleep(min(SWEEP_SECONDS, max(self._document_seconds, TICK_SECONDS)))

    async def _lane(self, takes_large: bool, wakeup: asyncio.Event) -> None:
        parser = Parser()
        last_used = 0.0
        while True:
            wakeup.clear()
            with suppress(Unavailable):
                if job := await self._take(takes_large):
                    await self._run_job(job, parser)
                    last_used = time.monotonic()
                    continue
            if time.monotonic() > last_used + IDLE_SECONDS:
                parser.stop()
            with suppress(TimeoutError):
                await asyncio.wait_for(wakeup.wait(), TICK_SECONDS)

    async def _take(self, takes_large: bool) -> DocumentJob | None:
        """Lease a job whose languages this frontend serves. Others that share the store may serve other ones."""
        available = await self._database.read(leases.available)
        router = self._service.router()
        fitting = [job for job in available if takes_large or is_small(job)]
        wanted = [job for job in fitting if router.can_translate(job.source, job.target)]
        return await self._database.write(leases.take, wanted) if wanted else None

    async def _run_job(self, job: DocumentJob, parser: Parser) -> None:
        """Store the job's outcome, or else give the job back for another attempt."""
        translation = JobTranslation(job, parser, self._service, self._database)
        work = asyncio.create_task(self._outcome(job, translation))
        keeps_parser = False
        try:
            if not await self._hold_lease(job, translation, work):
                return
            outcome = work.result()
            await self._finish(job, outcome)
            keeps_parser = is_small(job) and not outcome.error  # else its memory is given back
        except (Unavailable, ParserDied, asyncio.CancelledError) as error:
            with suppress(Unavailable):
                await self._database.write(leases.release, job, counts=isinstance(error, ParserDied))
            if not isinstance(error, ParserDied):
                raise
        finally:
            work.cancel()
            if not keeps_parser:
                parser.stop()

    async def _hold_lease(self, job: DocumentJob, translation: JobTranslation, work: asyncio.Task[JobOutcome]) -> bool:
        """Renew the lease until the work is done. Return False if it is lost first."""
        while True:
            await asyncio.wait([work], timeout=RENEWAL_SECONDS)
            if work.done():
                return True
            with suppress(Unavailable):
                if not await self._database.write(leases.renew, job, translation.pace.due):
                    return False

    async def _finish(self, job: DocumentJob, outcome: JobOutcome) -> None:
        """Store the outcome, however long the store is away."""
        while True:
            with suppress(Unavailable):
                return await self._database.write(leases.finish, job, outcome, self._document_seconds)
            await asyncio.sleep(TICK_SECONDS)

    @staticmethod
    async def _outcome(job: DocumentJob, translation: JobTranslation) -> JobOutcome:
        if job.attempts > MOST_ATTEMPTS:
            return JobOutcome(error=f"Its process ended {MOST_ATTEMPTS} times. The server may lack the memory for it.")
        try:
            return await translation.run()
        except (Unavailable, ParserDied):
            raise
        except NmtserveError as error:
            storable = str(error).replace("\0", "").encode(errors="replace").decode()  # it may quote the file
            return JobOutcome(error=storable)
        except Exception as error:
            logger.error("%s", error if isinstance(error, ParserCrashed) else describe_crash(error))
            return JobOutcome(error="Internal server error.")
