"""Which frontend has a job. One that stops renewing its lease loses the job, and can write nothing more to it."""

import secrets
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from nmtserve_frontend.store.jobs import ALL, DocumentJob, add_parts
from nmtserve_frontend.store.tables import JOBS, PARTS

LEASE_SECONDS = 8


class JobOutcome(NamedTuple):
    parts: Sequence[bytes] = ()
    characters: int = 0
    warnings: int = 0
    error: str | None = None


def available(connection: Connection) -> list[DocumentJob]:
    """Those of owners with the fewest jobs in work come first, and then the oldest."""
    jobs, now = list(map(DocumentJob._make, connection.execute(ALL.where(JOBS.c.state == "waiting")))), time.time()
    in_work = Counter(job.owner for job in jobs if job.available > now)
    return sorted((job for job in jobs if job.available <= now), key=lambda job: (in_work[job.owner], job.available))


def take(connection: Connection, wanted: list[DocumentJob]) -> DocumentJob | None:
    """The first that is still to be had."""
    now = time.time()
    for job in wanted:
        taken = {"runner": secrets.token_hex(8), "available": now + LEASE_SECONDS, "due": None}
        is_free = JOBS.c.id == job.id, JOBS.c.state == "waiting", JOBS.c.available <= now
        if connection.execute(JOBS.update().where(*is_free).values(**taken, attempts=JOBS.c.attempts + 1)).rowcount:
            return DocumentJob._make(connection.execute(ALL.where(JOBS.c.id == job.id)).one())
    return None


def renew(connection: Connection, job: DocumentJob, due: float | None) -> bool:
    return update(connection, job, available=time.time() + LEASE_SECONDS, due=due)


def put_back(connection: Connection, job: DocumentJob, counts: bool) -> None:
    """`counts` says whether the job itself may be to blame."""
    update(connection, job, available=time.time(), runner=None, due=None, attempts=job.attempts - (not counts))


def finish(connection: Connection, job: DocumentJob, outcome: JobOutcome, kept_seconds: float) -> None:
    parts, characters, warnings, error = outcome
    figures = {"size": sum(map(len, parts)), "characters": characters, "warnings": warnings}
    ending = {"state": "failed" if error else "done", "error": error, "expires": time.time() + kept_seconds}
    if update(connection, job, runner=None, due=None, **figures, **ending):
        connection.execute(PARTS.delete().where(PARTS.c.job == job.id))
        add_parts(connection, job.id, "result", parts)


def update(connection: Connection, job: DocumentJob, **values: Any) -> bool:
    return bool(
        connection.execute(JOBS.update().where(JOBS.c.id == job.id, JOBS.c.runner == job.runner), values).rowcount
    )
