"""What DeepL's and LibreTranslate's routes both do with a document: submit it, find it again, and wait for it."""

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
from nmtserve_frontend.api.context import database, service
from nmtserve_frontend.api.glossaries import glossaries_by_id
from nmtserve_frontend.api.upload import UploadedFile
from nmtserve_frontend.core.glossaries import dictionaries_for
from nmtserve_frontend.jobs.sizes import measure_unpacked
from nmtserve_frontend.jobs.translation import check_pair
from nmtserve_frontend.store import jobs
from nmtserve_frontend.store.jobs import DocumentJob, Upload

SHORTEST_PAUSE = 0.01
LONGEST_PAUSE = 0.5
PAUSE_SHARE = 1 / 20  # of the time waited so far


class JobKey(NamedTuple):
    """What a client needs to ask for a job: its id, and a secret."""

    id: str
    key: str

    def handle(self, holder: str) -> str:
        """Return the digest that the store has in place of the key. It also ties the key to who may use it."""
        return hashlib.sha256(f"{holder} {self.key.upper()}".encode(errors="replace")).hexdigest()


async def submit(
    request: Request, file: UploadedFile, *, source: str, target: str, glossary_ids: Sequence[str], holder: str
) -> JobKey:
    """Check a document's format, languages and glossaries, and store it as a job that only `holder` may ask for."""
    if not format_of(file.name):
        raise InvalidInput(f"Invalid file extension. {unsupported(file.name)}")
    source = AUTO if source.lower() == AUTO else standard_tag(source)
    target = standard_tag(target)
    check_pair(service(request).router(), source, target)
    if glossary_ids and source == AUTO:
        raise InvalidInput("A glossary needs the source language to be named.")
    glossaries = await glossaries_by_id(request, glossary_ids)
    dictionaries = dictionaries_for(glossaries, source, target)

    parts = list(file.parts)  # the upload's own list is emptied if the client leaves during the write
    job_key = JobKey(id=secrets.token_hex(16).upper(), key=secrets.token_hex(32).upper())
    upload = Upload(
        id=job_key.id,
        name=output_name(PurePath(file.name)).name,
        owner=await store_owner(request),
        handle=job_key.handle(holder),
        source=source,
        target=target,
        characters=await measure_unpacked(parts),
    )
    quota_bytes = request.app.ctx.options.store.most_bytes
    await database(request).write(jobs.add, upload, parts, dictionaries, quota_bytes)
    request.app.ctx.runner.wake()
    return job_key


async def find_job(request: Request, job_key: JobKey, holder: str) -> DocumentJob:
    if not (job_key.id.isascii() and job_key.id.isalnum()):
        raise NotFound(jobs.NO_SUCH_JOB)
    return await database(request).read(jobs.find, job_key.id.upper(), job_key.handle(holder))


async def wait_for_job(
    request: Request, job_key: JobKey, holder: str, until: Callable[[DocumentJob], bool]
) -> DocumentJob:
    """Return a job once it has ended or `until` holds. This polls the store, as any frontend may be working on it."""
    began = time.monotonic()
    while True:
        job = await find_job(request, job_key, holder)
        if job.state != "waiting" or until(job):
            return job
        waited = time.monotonic() - began
        await asyncio.sleep(min(SHORTEST_PAUSE + PAUSE_SHARE * waited, LONGEST_PAUSE))
