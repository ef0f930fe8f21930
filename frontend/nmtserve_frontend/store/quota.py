"""The limit on what one API key may store."""

from sqlalchemy import Connection, func, select

from nmtserve.contract.errors import NoRoom
from nmtserve_frontend.store.tables import DICTIONARIES, GLOSSARIES, JOBS


def check_quota(connection: Connection, owner: str, quota_bytes: int, added_bytes: int = 0) -> None:
    """Raise `NoRoom` if an owner's glossaries and documents, with `added_bytes` more, exceed the quota."""
    glossary_bytes = select(func.sum(DICTIONARIES.c.size)).join(GLOSSARIES).where(GLOSSARIES.c.owner == owner)
    document_bytes = select(func.sum(JOBS.c.size)).where(JOBS.c.owner == owner)
    stored_bytes = (connection.scalar(glossary_bytes) or 0) + (connection.scalar(document_bytes) or 0)
    if stored_bytes + added_bytes > quota_bytes:
        raise NoRoom(
            f"That would pass the limit of {quota_bytes:,} stored bytes. Download documents, or delete glossaries."
        )
