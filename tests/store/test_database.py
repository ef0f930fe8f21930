"""The store's functions and formats, without a server."""

import asyncio
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooMany, Unavailable
from nmtserve_frontend.store import glossaries, jobs, leases
from nmtserve_frontend.store.database import Database
from nmtserve_frontend.store.dialects import normal_url
from nmtserve_frontend.store.migrations import OPTIONS
from nmtserve_frontend.store.tables import METADATA

QUOTA_BYTES = 1 << 20
WRITER = """
import asyncio, sys
from nmtserve_frontend.store import database, glossaries
store = database.Database(sys.argv[1])
print(flush=True)
input()
asyncio.run(store.write(glossaries.create, "", glossaries.GlossaryChange("name"), 1))
"""


class Transactions:
    """Calls the store's functions, each as one transaction."""

    def __init__(self, url):
        self.database = Database(normal_url(url))

    def __call__(self, work, *arguments):
        return asyncio.run(self.database.write(work, *arguments))

    def add_job(self, name, owner=""):
        upload = jobs.Upload(id=name, owner=owner, handle="handle", name="a.txt", source="en", target="de")
        self(jobs.add, upload, [b"text"], [], QUOTA_BYTES)


def test_frontends_that_start_at_once_migrate_once(store):
    command = [sys.executable, "-c", WRITER, normal_url(store.url)]
    writers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(5)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0] * 5
    counts = [store.query(f"SELECT count(*) FROM nmtserve_{table}") for table in ("salt", "glossaries")]
    assert counts == [[(1,)], [(5,)]]


def test_the_migrations_give_the_tables_that_the_code_expects(store):
    def differences(connection):
        return compare_metadata(MigrationContext.configure(connection, opts=OPTIONS), METADATA)

    assert not Transactions(store.url)(differences)


def test_a_later_format_is_left_alone(store, caplog):
    Transactions(store.url).add_job("a")
    store.query("UPDATE nmtserve_format SET version_num = '999'")
    with pytest.raises(Unavailable):
        Transactions(store.url)(jobs.delete, "a")
    assert "later release" in caplog.text and store.query("SELECT id FROM nmtserve_jobs") == [("a",)]


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_format_1_opens_whole(store):
    store.file.parent.mkdir()
    with closing(sqlite3.connect(store.file)) as connection:
        connection.executescript(Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8"))
    run = Transactions(store.url)
    owner = asyncio.run(run.database.owner("first-key"))
    [glossary] = run(glossaries.list_owned, owner)
    [job] = run(leases.available)
    terms = run(glossaries.read_terms, glossary.dictionaries[0])
    assert terms == run(jobs.part, job.id, "terms", 0) == b'{"door":"Pforte"}'
    assert (job.owner, run(jobs.part, job.id, "source", 0)) == (owner, b"The door")
    assert store.file.stat().st_mode & 0o777 == 0o600


def test_a_runner_that_lost_its_lease_writes_nothing(store):
    run = Transactions(store.url)
    run.add_job("a")
    wanted = run(leases.available)
    first = run(leases.take, wanted)
    assert run(leases.take, wanted) is None and run(leases.renew, first, None)
    store.query("UPDATE nmtserve_jobs SET available = 0")
    second = run(leases.take, wanted)
    assert not run(leases.renew, first, None)
    for job, result in ((second, b"second"), (first, b"first")):
        run(leases.finish, job, leases.JobOutcome([result]), 60)
    assert [run(jobs.part, "a", kind, 0) for kind in ("result", "source")] == [b"second", b""]


def test_owners_take_turns_and_may_queue_only_so_much(store, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_JOBS", 2)
    run = Transactions(store.url)
    for name in ("a1", "a2", "b1"):
        run.add_job(name, name[0])
    with pytest.raises(TooMany):
        run.add_job("a3", "a")
    assert [run(leases.take, run(leases.available)).id for _ in range(3)] == ["a1", "b1", "a2"]


@pytest.mark.parametrize(
    "url", ["store.db", "mysql://a:secret@b/c", "sqlite://", "sqlite:///:memory:", "postgres://a:secret@b:x/c"]
)
def test_a_url_of_another_kind_is_refused_without_being_quoted(url):
    with pytest.raises(
        InvalidInput, match=r"^--database-url must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE\.$"
    ):
        normal_url(url)
