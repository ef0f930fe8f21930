"""All that differs between SQLite and PostgreSQL."""

import sqlite3
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.locks import locked_folder

LOCK_SECONDS = 10
CHECKPOINT_MILLISECONDS = 200  # how long emptying SQLite's log waits for readers
WRITERS_LOCK = int.from_bytes(b"nmtserve", "big")  # the key of PostgreSQL's advisory lock
# A read is one statement, and needs no transaction. Errors must not quote users' text.
ENGINE_OPTIONS: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True}


def normal_url(given: str) -> str:
    """Check a database URL, and return it with our driver and, for a file, an absolute path."""
    with suppress(ArgumentError, ValueError):
        url = make_url(given.strip())
        backend = url.get_backend_name().lower()
        if backend in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg").render_as_string(hide_password=False)
        names_a_file = url.database not in (None, "", ":memory:") and not url.host
        if backend == "sqlite" and names_a_file:
            return file_url(Path(str(url.database)))
    raise InvalidInput("--database-url must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")


def file_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path.expanduser().absolute())).render_as_string()


class Sqlite:
    """A store in one file, which only its owner may read."""

    def __init__(self, url: URL) -> None:
        self._file = Path(str(url.database))
        self.engine = create_engine(url, connect_args={"timeout": LOCK_SECONDS}, **ENGINE_OPTIONS)
        event.listen(self.engine, "connect", self._configure)

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Prepare the file, and keep other processes from opening it meanwhile.

        Of several processes that switch a new file to its log at once, SQLite would fail all but one.
        """
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with locked_folder(self._file.parent):
            self._make_private_file()
            with self.engine.connect() as connection:
                if not self._file.stat().st_size:
                    connection.exec_driver_sql("PRAGMA auto_vacuum = FULL")
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # a large upload holds up no reader
            yield

    def begin_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def after_writing(self, connection: Connection) -> None:
        """Empty the log, which still has what was deleted. A long reader only puts that off until the next write."""
        for pragma in (f"busy_timeout = {CHECKPOINT_MILLISECONDS}", "wal_checkpoint(TRUNCATE)"):
            with suppress(DBAPIError):  # what was written is safe in the log
                connection.exec_driver_sql(f"PRAGMA {pragma}")
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * LOCK_SECONDS}")

    def _make_private_file(self) -> None:
        """Create the file, or take away the permissions that others have on it."""
        if not self._file.exists():
            self._file.touch(mode=0o600)
        elif self._file.is_file():
            mode = self._file.stat().st_mode
            if mode & (stat.S_IRWXG | stat.S_IRWXO):
                self._file.chmod(mode & stat.S_IRWXU)

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
            connection.execute(f"PRAGMA {pragma}")


class Postgres:
    """A store on a PostgreSQL server."""

    def __init__(self, url: URL) -> None:
        timeouts = {"connect_timeout": "3", "tcp_user_timeout": "15000", "keepalives_idle": "15"}
        url = url.set(query=timeouts | dict(url.query))
        self.engine = create_engine(url, pool_pre_ping=True, **ENGINE_OPTIONS)

    def opening(self) -> AbstractContextManager[None]:
        return nullcontext()

    def begin_writing(self, connection: Connection) -> None:
        """Begin a transaction as the only writer, as in SQLite. A frontend that hangs with the lock loses it."""
        connection.exec_driver_sql(
            f"BEGIN; SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; "
            f"SET LOCAL idle_in_transaction_session_timeout = '{LOCK_SECONDS}s'; "
            f"SELECT pg_advisory_xact_lock({WRITERS_LOCK})"
        )

    def after_writing(self, connection: Connection) -> None:
        pass


def dialect_of(url: str) -> Sqlite | Postgres:
    parsed = make_url(url)
    return Sqlite(parsed) if parsed.get_backend_name() == "sqlite" else Postgres(parsed)
