"""Runs the store's functions beside the event loop. Whatever goes wrong with the database becomes a 503."""

import asyncio
import hashlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Concatenate

from sqlalchemy import Connection, select
from sqlalchemy.exc import SQLAlchemyError

from nmtserve.contract.errors import Unavailable
from nmtserve_frontend.store.dialects import LOCK_SECONDS, dialect_of
from nmtserve_frontend.store.migrations import LaterFormat, is_current, upgrade
from nmtserve_frontend.store.tables import SALT

logger = logging.getLogger("nmtserve")

READERS = 4
READ_SECONDS = 5
WRITE_SECONDS = 2 * LOCK_SECONDS


class Database:
    def __init__(self, url: str) -> None:
        self._dialect = dialect_of(url)
        self._readers, self._writer = ThreadPoolExecutor(READERS), ThreadPoolExecutor(1)
        self._opening = threading.Lock()
        self._salt: bytes | None = None  # once it is open
        self._owners: dict[tuple[str, bytes | None], str] = {}
        self._last_fault = ""

    async def read[T, **P](
        self, work: Callable[Concatenate[Connection, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        return await self._run(self._readers, READ_SECONDS, lambda: self._read(work, *arguments, **named))

    async def write[T, **P](
        self, work: Callable[Concatenate[Connection, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        """As one transaction, beside which no other writes."""

        def open_and_write() -> T:
            self._open()
            return self._write(work, *arguments, **named)

        return await self._run(self._writer, WRITE_SECONDS, open_and_write)

    async def owner(self, key: str) -> str:
        """What stands for an API key in the store. People choose keys, so its digest is slow to guess at."""
        if not key:
            return ""
        return self._owners.get((key, self._salt)) or await self._run(
            self._readers, READ_SECONDS, partial(self._derive_owner, key)
        )

    def _derive_owner(self, key: str) -> str:
        if (key, salt := self._open()) not in self._owners:
            self._owners[key, salt] = hashlib.scrypt(key.encode(), salt=salt, n=1 << 14, r=8, p=1, dklen=32).hex()
        return self._owners[key, salt]

    async def _run[T](self, threads: ThreadPoolExecutor, seconds: float, work: Callable[[], T]) -> T:
        try:
            return await asyncio.wait_for(asyncio.wrap_future(threads.submit(work)), seconds)
        except TimeoutError:
            self._report("it does not answer")
        except (SQLAlchemyError, OSError, LaterFormat) as error:
            self._salt = None  # it may come back restored, or empty
            self._report(str(getattr(error, "orig", error)).partition("\n")[0])
        raise Unavailable("The store of glossaries and documents is unavailable. The server's log says why.")

    def _report(self, fault: str) -> None:
        if fault != self._last_fault:
            logger.error("The store is unavailable: %s", fault)
        self._last_fault = fault

    def _read[T, **P](self, work: Callable[Concatenate[Connection, P], T], *arguments: P.args, **named: P.kwargs) -> T:
        self._open()
        with self._dialect.engine.connect() as connection:
            return work(connection, *arguments, **named)

    def _write[T, **P](self, work: Callable[Concatenate[Connection, P], T], *arguments: P.args, **named: P.kwargs) -> T:
        with self._dialect.engine.connect() as connection:
            self._dialect.begin_writing(connection)
            result = work(connection, *arguments, **named)
            connection.commit()
            self._dialect.after_writing(connection)
        self._last_fault = ""
        return result

    def _open(self) -> bytes:
        """Returns the salt. A store in the present format opens even if it cannot be written."""
        with self._opening:
            if (salt := self._salt) is None:
                self._dialect.engine.dispose()
                with self._dialect.opening(), self._dialect.engine.connect() as connection:
                    if not is_current(connection):
                        self._write(upgrade)
                    self._salt = salt = connection.execute(select(SALT)).scalar_one()
            return salt
