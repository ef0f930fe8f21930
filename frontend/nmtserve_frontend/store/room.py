"""The limit on what one API key may store."""

from sqlalchemy import Connection, func, select

from nmtserve.contract.errors import NoRoom
from nmtserve_frontend.store.tables import DICTIONARIES, GLOSSARIES, JOBS


def check_room(connection: Connection, owner: str, most_bytes: int, more_bytes: int = 0) -> None:
    terms = select(func.sum(DICTIONARIES.c.size)).join(GLOSSARIES).where(GLOSSARIES.c.owner == owner)
    documents = select(func.sum(JOBS.c.size)).where(JOBS.c.owner == owner)
    if sum(connection.scalar(query) or 0 for query in (terms, documents)) + more_bytes > most_bytes:
        raise NoRoom(
            f"That would pass the limit of {most_bytes:,} stored bytes. Download documents, or delete glossaries."
        )
