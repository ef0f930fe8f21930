"""All that differs between SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.locks import locked_folder

LOCK_SECONDS = 10
WRITERS_LOCK = int.from_bytes(b"nmtserve", "big")
# A read is one statement, and needs no transaction. Errors must not quote users' text.
OPTIONS: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True}


def normal_url(given: str) -> str:
    """One that means the same in any folder."""
    with suppress(ArgumentError, ValueError):
        url = make_url(given.strip())
        if url.get_backend_name().lower() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg").render_as_string(hide_password=False)
        if url.get_backend_name().lower() == "sqlite" and url.database not in (None, "", ":memory:") and not url.host:
            return file_url(Path(str(url.database)))
    raise InvalidInput("--database-url must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")


def file_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path.expanduser().absolute())).render_as_string()


class Sqlite:
    def __init__(self, url: URL) -> None:
        self._file = Path(str(url.database))
        self.engine = create_engine(url, connect_args={"timeout": LOCK_SECONDS}, **OPTIONS)
        event.listen(self.engine, "connect", self._configure)

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Of several processes that switch a new file to its log at once, SQLite would fail all but one."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with locked_folder(self._file.parent):
            if not self._file.exists():
                self._file.touch(mode=0o600)
            elif self._file.is_file() and (mode := self._file.stat().st_mode) & 0o077:
                self._file.chmod(mode & 0o700)
            with self.engine.connect() as connection:
                if not self._file.stat().st_size:
                    connection.exec_driver_sql("PRAGMA auto_vacuum = FULL")
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # a large upload holds up no reader
            yield

    def begin_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def after_writing(self, connection: Connection) -> None:
        """Empties the log, which still has what was deleted. A long reader only puts that off until the next write."""
        for pragma in ("busy_timeout = 200", "wal_checkpoint(TRUNCATE)"):
            with suppress(DBAPIError):  # what was written is safe in the log
                connection.exec_driver_sql(f"PRAGMA {pragma}")
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * LOCK_SECONDS}")

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
            connection.execute(f"PRAGMA {pragma}")


class Postgres:
    def __init__(self, url: URL) -> None:
        timeouts = {"connect_timeout": "3", "tcp_user_timeout": "15000", "keepalives_idle": "15"}
        self.engine = create_engine(url.set(query=timeouts | dict(url.query)), pool_pre_ping=True, **OPTIONS)

    def opening(self) -> AbstractContextManager[None]:
        return nullcontext()

    def begin_writing(self, connection: Connection) -> None:
        """One writer at a time, as in SQLite. A frontend that hangs with the lock loses it."""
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
