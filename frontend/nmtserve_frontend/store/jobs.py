"""A document from its upload to its download. Files are kept in parts, so that none is moved in one piece."""

import time
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select

from nmtserve.contract import limits
from nmtserve.contract.errors import NotFound, TooMany
from nmtserve_frontend.store.glossaries import Dictionary, read_terms
from nmtserve_frontend.store.quota import check_quota
from nmtserve_frontend.store.tables import JOBS, PARTS

PART_BYTES = 1 << 20
WAITING_SECONDS = 7 * 24 * 3600  # for a model that can translate it
NO_SUCH_JOB = "There is no such document. It is deleted once it has been downloaded, or has expired."

PartKind = Literal["source", "terms", "result"]


class Upload(NamedTuple):
    """The columns of a new job that come from its request."""

    id: str
    owner: str
    handle: str
    name: str
    source: str
    target: str
    characters: int | None = None


class DocumentJob(NamedTuple):
    """A row of `tables.JOBS`, which explains the fields."""

    id: str
    owner: str
    name: str
    source: str
    target: str
    revisions: str
    size: int
    state: Literal["waiting", "done", "failed"]
    expires: float
    available: float
    attempts: int
    runner: str | None
    due: float | None
    characters: int | None
    warnings: int | None
    error: str | None

    @property
    def age(self) -> float:
        """The seconds since the upload. It holds only while the job waits, as finishing changes `expires`."""
        return time.time() - self.expires + WAITING_SECONDS

    @property
    def is_in_work(self) -> bool:
        """Whether a frontend holds its lease."""
        return self.runner is not None and self.available > time.time()


SELECT_JOBS = select(*JOBS.c[DocumentJob._fields])


def add(
    connection: Connection, upload: Upload, file: Sequence[bytes], dictionaries: Sequence[Dictionary], quota_bytes: int
) -> None:
    """Store a job with its file and a copy of its terms, as the glossary may be deleted before its turn."""
    count_waiting = select(func.count()).where(JOBS.c.owner == upload.owner, JOBS.c.state == "waiting")
    if connection.execute(count_waiting).scalar_one() >= limits.WAITING_JOBS:
        raise TooMany(f"The limit of {limits.WAITING_JOBS:,} waiting documents is reached. Try again later.")

    terms = [read_terms(connection, dictionary) for dictionary in dictionaries]
    size = sum(map(len, file)) + sum(map(len, terms))
    check_quota(connection, upload.owner, quota_bytes, added_bytes=size)

    now = time.time()
    row = {
        **upload._asdict(),
        "revisions": " ".join(dictionary.revision for dictionary in dictionaries),
        "size": size,
        "state": "waiting",
        "expires": now + WAITING_SECONDS,
        "available": now,
        "attempts": 0,
    }
    connection.execute(JOBS.insert(), row)
    add_parts(connection, upload.id, "source", file)
    add_parts(connection, upload.id, "terms", terms)


def find(connection: Connection, job_id: str, handle: str) -> DocumentJob:
    """Return a job, or raise `NotFound` if it has expired or the handle is wrong."""
    query = SELECT_JOBS.where(JOBS.c.id == job_id, JOBS.c.handle == handle, JOBS.c.expires > time.time())
    if row := connection.execute(query).first():
        return DocumentJob._make(row)
    raise NotFound(NO_SUCH_JOB)


def part(connection: Connection, job_id: str, kind: PartKind, number: int) -> bytes:
    """Return one part of a job, or no bytes if the number is past the last."""
    query = select(PARTS.c.data).where(PARTS.c.job == job_id, PARTS.c.kind == kind, PARTS.c.number == number)
    return connection.scalar(query) or b""


def add_parts(connection: Connection, job_id: str, kind: PartKind, parts: Iterable[bytes]) -> None:
    for number, data in enumerate(parts):
        connection.execute(PARTS.insert(), {"job": job_id, "kind": kind, "number": number, "data": data})


def delete(connection: Connection, job_id: str) -> None:
    connection.execute(JOBS.delete().where(JOBS.c.id == job_id))


def delete_expired(connection: Connection) -> None:
    connection.execute(JOBS.delete().where(JOBS.c.expires < time.time()))
