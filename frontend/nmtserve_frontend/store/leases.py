"""Which frontend has a job. One that stops renewing its lease loses the job, and can write nothing more to it."""

import secrets
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from nmtserve_frontend.store.jobs import SELECT_JOBS, DocumentJob, add_parts
from nmtserve_frontend.store.tables import JOBS, PARTS

LEASE_SECONDS = 8


class JobOutcome(NamedTuple):
    """The translated file, or the reason why there is none."""

    parts: Sequence[bytes] = ()
    characters: int = 0
    warnings: int = 0
    error: str | None = None


def available(connection: Connection) -> list[DocumentJob]:
    """Return the waiting jobs that nobody holds: first of the owners with the fewest in work, and then the oldest."""
    rows = connection.execute(SELECT_JOBS.where(JOBS.c.state == "waiting"))
    waiting = [DocumentJob._make(row) for row in rows]
    now = time.time()
    leased_by_owner = Counter(job.owner for job in waiting if job.available > now)
    free = [job for job in waiting if job.available <= now]
    return sorted(free, key=lambda job: (leased_by_owner[job.owner], job.available))


def take(connection: Connection, wanted: list[DocumentJob]) -> DocumentJob | None:
    """Lease the first of the wanted jobs that is still free, and return it."""
    now = time.time()
    for job in wanted:
        lease_if_free = (
            JOBS.update()
            .where(JOBS.c.id == job.id, JOBS.c.state == "waiting", JOBS.c.available <= now)
            .values(runner=secrets.token_hex(8), available=now + LEASE_SECONDS, due=None, attempts=JOBS.c.attempts + 1)
        )
        if connection.execute(lease_if_free).rowcount:
            row = connection.execute(SELECT_JOBS.where(JOBS.c.id == job.id)).one()
            return DocumentJob._make(row)
    return None


def renew(connection: Connection, job: DocumentJob, due: float | None) -> bool:
    """Extend a lease and publish when the job should be done. Return False if the lease is lost."""
    return update_if_held(connection, job, available=time.time() + LEASE_SECONDS, due=due)


def release(connection: Connection, job: DocumentJob, counts: bool) -> None:
    """Give up a lease. The attempt `counts` if the job itself may be to blame."""
    attempts = job.attempts if counts else job.attempts - 1
    update_if_held(connection, job, available=time.time(), runner=None, due=None, attempts=attempts)


def finish(connection: Connection, job: DocumentJob, outcome: JobOutcome, kept_seconds: float) -> None:
    """Store a job's outcome in place of its source and terms, unless the lease is lost."""
    is_held = update_if_held(
        connection,
        job,
        state="failed" if outcome.error else "done",
        error=outcome.error,
        expires=time.time() + kept_seconds,
        size=sum(map(len, outcome.parts)),
        characters=outcome.characters,
        warnings=outcome.warnings,
        runner=None,
        due=None,
    )
    if is_held:
        connection.execute(PARTS.delete().where(PARTS.c.job == job.id))
        add_parts(connection, job.id, "result", outcome.parts)


def update_if_held(connection: Connection, job: DocumentJob, **values: Any) -> bool:
    """Update a job's row if its runner is still the one that took it, and return whether that is so."""
    statement = JOBS.update().where(JOBS.c.id == job.id, JOBS.c.runner == job.runner)
    return bool(connection.execute(statement, values).rowcount)
