"""An empty store of each kind, which can be taken away for a while."""

import itertools
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from benchmarks.ports import free_ports

USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL does not run as root


class PostgresServer:
    """A PostgreSQL server in a temporary folder."""

    def __init__(self, initdb):
        self._programs = Path(initdb).resolve().parent
        self._folder = tempfile.mkdtemp(prefix="nmtserve-test-")
        self._numbers = itertools.count()
        [self.port] = free_ports(1)
        if USER:
            shutil.chown(self._folder, USER)
        self._run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -F"
        self._run("pg_ctl", "start", f"--options={options}", f"--log={self._folder}/log")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_url(self):
        """Create an empty database, and return its URL."""
        name = f"store{next(self._numbers)}"
        with psycopg.connect(f"postgresql://test@127.0.0.1:{self.port}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def _run(self, name, *arguments):
        command = [self._programs / name, *arguments, f"--pgdata={self._folder}"]
        subprocess.run(command, user=USER, cwd="/", check=True, stdout=subprocess.DEVNULL)


class PostgresStore:
    def __init__(self, server):
        self._server = server
        self.url = server.new_url()

    def query(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def away(self):
        self._server.stop()
        try:
            yield
        finally:
            self._server.start()


class SqliteStore:
    def __init__(self, folder):
        self.file = folder / "störe 100%" / "store.db"
        self.url = f"sqlite:///{str(self.file).replace('%', '%25')}"

    def query(self, statement):
        with closing(sqlite3.connect(self.file, isolation_level=None, timeout=30)) as connection:
            return connection.execute(statement).fetchall()

    @contextmanager
    def away(self):
        """Rename the tables for a while, as a file cannot be taken from a process that has it open."""
        tables = "nmtserve_glossaries", "nmtserve_jobs"
        for table in tables:
            self.query(f"ALTER TABLE {table} RENAME TO away_{table}")
        try:
            yield
        finally:
            for table in tables:
                self.query(f"ALTER TABLE away_{table} RENAME TO {table}")

    def contents(self):
        """Return the bytes of the database and its logs."""
        # In another process: closing the file in this one would drop its locks.
        return subprocess.check_output(["cat", *self.file.parent.iterdir()])
