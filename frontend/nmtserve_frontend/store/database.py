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
    """The store, opened on first use and again after a failure. Reads run side by side, and writes one at a time."""

    def __init__(self, url: str) -> None:
        self._dialect = dialect_of(url)
        self._readers = ThreadPoolExecutor(READERS)
        self._writer = ThreadPoolExecutor(1)
        self._opening = threading.Lock()
        self._salt: bytes | None = None  # None while the store is not open
        self._owners: dict[tuple[str, bytes | None], str] = {}  # by API key and salt
        self._last_fault = ""

    async def read[T, **P](
        self, work: Callable[Concatenate[Connection, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        """Call `work` with a connection and the arguments, outside any transaction."""

        def open_and_read() -> T:
            self._open()
            with self._dialect.engine.connect() as connection:
                return work(connection, *arguments, **named)

        return await self._run(self._readers, READ_SECONDS, open_and_read)

    async def write[T, **P](
        self, work: Callable[Concatenate[Connection, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        """Call `work` with a connection and the arguments, as one transaction, beside which no other writes."""

        def open_and_write() -> T:
            self._open()
            return self._transact(work, *arguments, **named)

        return await self._run(self._writer, WRITE_SECONDS, open_and_write)

    async def owner(self, key: str) -> str:
        """Return the digest that stands for an API key in the store."""
        if not key:
            return ""
        if known := self._owners.get((key, self._salt)):
            return known
        return await self._run(self._readers, READ_SECONDS, partial(self._derive_owner, key))

    def _derive_owner(self, key: str) -> str:
        salt = self._open()
        if (key, salt) not in self._owners:
            # People choose keys, so the digest must be slow to guess at.
            digest = hashlib.scrypt(key.encode(), salt=salt, n=1 << 14, r=8, p=1, dklen=32)
            self._owners[key, salt] = digest.hex()
        return self._owners[key, salt]

    async def _run[T](self, threads: ThreadPoolExecutor, seconds: float, work: Callable[[], T]) -> T:
        """Run `work` on a thread. If the database fails or takes too long, log why and raise `Unavailable`."""
        try:
            return await asyncio.wait_for(asyncio.wrap_future(threads.submit(work)), seconds)
        except TimeoutError:
            self._log_once("it does not answer")
        except (SQLAlchemyError, OSError, LaterFormat) as error:
            self._salt = None  # it may come back restored, or empty
            driver_error = getattr(error, "orig", error)
            self._log_once(str(driver_error).partition("\n")[0])
        raise Unavailable("The store of glossaries and documents is unavailable. The server's log says why.")

    def _log_once(self, fault: str) -> None:
        if fault != self._last_fault:
            logger.error("The store is unavailable: %s", fault)
        self._last_fault = fault

    def _transact[T, **P](
        self, work: Callable[Concatenate[Connection, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        with self._dialect.engine.connect() as connection:
            self._dialect.begin_writing(connection)
            result = work(connection, *arguments, **named)
            connection.commit()
            self._dialect.after_writing(connection)
        self._last_fault = ""
        return result

    def _open(self) -> bytes:
        """Open and migrate the store unless it is open, and return its salt.

        A store in the present format opens even if it cannot be written.
        """
        with self._opening:
            salt = self._salt  # read once, as a failure in another thread can reset it
            if salt is None:
                self._dialect.engine.dispose()
                with self._dialect.opening(), self._dialect.engine.connect() as connection:
                    if not is_current(connection):
                        self._transact(upgrade)
                    salt = connection.execute(select(SALT)).scalar_one()
                    self._salt = salt
            return salt
