"""A document from its upload to its download. Files are kept in parts, so that none is moved in one piece."""

import time
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select

from nmtserve.contract import limits
from nmtserve.contract.errors import NotFound, TooMany
from nmtserve_frontend.store.glossaries import Dictionary, terms_of
from nmtserve_frontend.store.room import check_room
from nmtserve_frontend.store.tables import JOBS, PARTS

PART_BYTES = 1 << 20
WAITING_SECONDS = 7 * 24 * 3600  # for a model that can translate it
NO_SUCH_JOB = "There is no such document. It is deleted once it has been downloaded, or has expired."

Kind = Literal["source", "terms", "result"]


class Upload(NamedTuple):
    id: str
    owner: str
    handle: str
    name: str
    source: str
    target: str


class DocumentJob(NamedTuple):
    """See the table."""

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
        """Of one that waits."""
        return time.time() - self.expires + WAITING_SECONDS

    @property
    def is_in_work(self) -> bool:
        return self.runner is not None and self.available > time.time()


ALL = select(*JOBS.c[DocumentJob._fields])


def add(
    connection: Connection, upload: Upload, file: Sequence[bytes], dictionaries: Sequence[Dictionary], most_bytes: int
) -> None:
    """The job has its own copy of the terms, as the glossary may be deleted before its turn."""
    waiting = select(func.count()).where(JOBS.c.owner == upload.owner, JOBS.c.state == "waiting")
    if connection.execute(waiting).scalar_one() >= limits.WAITING_JOBS:
        raise TooMany(f"The limit of {limits.WAITING_JOBS:,} waiting documents is reached. Try again later.")
    terms, now = [terms_of(connection, each) for each in dictionaries], time.time()
    check_room(connection, upload.owner, most_bytes, size := sum(map(len, (*file, *terms))))
    values = {"revisions": " ".join(each.revision for each in dictionaries), "size": size, "state": "waiting"}
    times = {"expires": now + WAITING_SECONDS, "available": now, "attempts": 0}
    connection.execute(JOBS.insert(), upload._asdict() | values | times)
    add_parts(connection, upload.id, "source", file)
    add_parts(connection, upload.id, "terms", terms)


def find(connection: Connection, job: str, handle: str) -> DocumentJob:
    query = ALL.where(JOBS.c.id == job, JOBS.c.handle == handle, JOBS.c.expires > time.time())
    if row := connection.execute(query).first():
        return DocumentJob._make(row)
    raise NotFound(NO_SUCH_JOB)


def part(connection: Connection, job: str, kind: Kind, number: int) -> bytes:
    """Empty past the last one."""
    query = select(PARTS.c.data).where(PARTS.c.job == job, PARTS.c.kind == kind, PARTS.c.number == number)
    return connection.scalar(query) or b""


def add_parts(connection: Connection, job: str, kind: Kind, parts: Iterable[bytes]) -> None:
    for number, data in enumerate(parts):
        connection.execute(PARTS.insert(), {"job": job, "kind": kind, "number": number, "data": data})


def delete(connection: Connection, job: str) -> None:
    connection.execute(JOBS.delete().where(JOBS.c.id == job))


def delete_expired(connection: Connection) -> None:
    connection.execute(JOBS.delete().where(JOBS.c.expires < time.time()))
