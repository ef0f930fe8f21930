"""What both wire formats do with a document: submit it, find it again, and wait for it."""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from sanic import Request

from nmtserve.contract.errors import InvalidInput, NotFound
from nmtserve.contract.languages import AUTO, standard_tag
from nmtserve.documents.formats import format_of, output_name, unsupported
from nmtserve_frontend.access import store_owner
from nmtserve_frontend.api.stored import glossaries_by_id
from nmtserve_frontend.api.upload import Received
from nmtserve_frontend.api.wire import database, service
from nmtserve_frontend.core.glossaries import dictionaries_for
from nmtserve_frontend.jobs.translation import check_pair
from nmtserve_frontend.store import jobs
from nmtserve_frontend.store.jobs import DocumentJob, Upload

SHORTEST_PAUSE, LONGEST_PAUSE = 0.01, 0.5


class JobKey(NamedTuple):
    id: str
    key: str

    def handle(self, holder: str) -> str:
        """The store has only this, which also says who may use the ticket."""
        return hashlib.sha256(f"{holder} {self.key.upper()}".encode(errors="replace")).hexdigest()


async def submit(
    request: Request, file: Received, source: str, target: str, glossary_ids: Sequence[str], holder: str
) -> JobKey:
    if not format_of(file.name):
        raise InvalidInput(f"Invalid file extension. {unsupported(file.name)}")
    source, target = AUTO if source.lower() == AUTO else standard_tag(source), standard_tag(target)
    check_pair(service(request).router(), source, target)
    if glossary_ids and source == AUTO:
        raise InvalidInput("A glossary needs the source language to be named.")
    dictionaries = dictionaries_for(await glossaries_by_id(request, glossary_ids), source, target)
    name = output_name(PurePath(file.name)).name
    ticket = JobKey(secrets.token_hex(16).upper(), secrets.token_hex(32).upper())
    upload = Upload(ticket.id, await store_owner(request), ticket.handle(holder), name, source, target)
    await database(request).write(
        jobs.add, upload, [*file.parts], dictionaries, request.app.ctx.options.store.most_bytes
    )
    request.app.ctx.runner.wake()
    return ticket


async def find_job(request: Request, ticket: JobKey, holder: str) -> DocumentJob:
    if not (ticket.id.isascii() and ticket.id.isalnum()):
        raise NotFound(jobs.NO_SUCH_JOB)
    return await database(request).read(jobs.find, ticket.id.upper(), ticket.handle(holder))


async def wait_for_job(
    request: Request, ticket: JobKey, holder: str, is_enough: Callable[[DocumentJob], bool]
) -> DocumentJob:
    """Until it has ended, at most. Any frontend may be working on it."""
    began = time.monotonic()
    while (job := await find_job(request, ticket, holder)).state == "waiting" and not is_enough(job):
        await asyncio.sleep(min(SHORTEST_PAUSE + (time.monotonic() - began) / 20, LONGEST_PAUSE))
    return job
