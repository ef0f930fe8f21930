"""A glossary has a name, and a dictionary for each of its language pairs."""

import secrets
import time
import uuid
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, bindparam, func, select

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, NoRoom, NotFound
from nmtserve_frontend.store.room import check_room
from nmtserve_frontend.store.tables import DICTIONARIES, GLOSSARIES


class Dictionary(NamedTuple):
    glossary: str
    source: str
    target: str
    entry_count: int
    revision: str


class StoredGlossary(NamedTuple):
    id: str
    name: str
    created: float
    dictionaries: list[Dictionary]


class Entries(NamedTuple):
    source: str
    target: str
    terms: dict[str, str]


class Change(NamedTuple):
    name: str | None = None
    entries: Sequence[Entries] = ()
    replaces: bool = False  # a dictionary's terms, in place of adding to them


OWNED = (
    select(*GLOSSARIES.c["id", "name", "created"], *DICTIONARIES.c[Dictionary._fields])
    .outerjoin_from(GLOSSARIES, DICTIONARIES)
    .where(GLOSSARIES.c.owner == bindparam("owner"))
    .order_by(GLOSSARIES.c.created, GLOSSARIES.c.id, DICTIONARIES.c.position)
)
ONE = OWNED.where(GLOSSARIES.c.id == bindparam("id"))


def listed(connection: Connection, owner: str) -> list[StoredGlossary]:
    return from_rows(connection.execute(OWNED, {"owner": owner}))


def get(connection: Connection, owner: str, glossary: str) -> StoredGlossary:
    for found in from_rows(connection.execute(ONE, {"owner": owner, "id": glossary})):
        return found
    raise NotFound(f"There is no glossary {glossary}.")


def terms_of(connection: Connection, dictionary: Dictionary) -> bytes:
    """As they are now, in JSON."""
    if terms := connection.scalar(select(DICTIONARIES.c.terms).where(*is_row(*dictionary[:3]))):
        return bytes(terms)
    raise NotFound("The glossary has just been deleted.")


def create(connection: Connection, owner: str, first: Change, most_bytes: int) -> StoredGlossary:
    count = connection.execute(select(func.count()).where(GLOSSARIES.c.owner == owner)).scalar_one()
    if count >= limits.STORED_GLOSSARIES:
        raise NoRoom(f"The limit of {limits.STORED_GLOSSARIES:,} glossaries is reached.")
    glossary = str(uuid.uuid4())
    connection.execute(GLOSSARIES.insert().values(id=glossary, owner=owner, name=first.name, created=time.time()))
    return change(connection, owner, glossary, first, most_bytes)


def change(connection: Connection, owner: str, glossary: str, wanted: Change, most_bytes: int) -> StoredGlossary:
    present = {each[1:3]: each for each in get(connection, owner, glossary).dictionaries}
    if len(present.keys() | {each[:2] for each in wanted.entries}) > limits.DICTIONARIES:
        raise InvalidInput(f"A glossary may have up to {limits.DICTIONARIES:,} dictionaries.")
    if wanted.name:
        connection.execute(GLOSSARIES.update().where(GLOSSARIES.c.id == glossary).values(name=wanted.name))
    last = connection.scalar(select(func.max(DICTIONARIES.c.position)).where(DICTIONARIES.c.glossary == glossary)) or 0
    for position, (source, target, terms) in enumerate(wanted.entries, last + 1):
        if old := present.get((source, target)):
            terms = terms if wanted.replaces else msgspec.json.decode(terms_of(connection, old)) | terms
            connection.execute(DICTIONARIES.update().where(*is_row(glossary, source, target)), as_columns(terms))
        else:
            place = {"glossary": glossary, "source": source, "target": target, "position": position}
            connection.execute(DICTIONARIES.insert(), place | as_columns(terms))
    if wanted.entries:
        check_room(connection, owner, most_bytes)
    return get(connection, owner, glossary)


def delete(connection: Connection, owner: str, glossary: str) -> None:
    connection.execute(GLOSSARIES.delete().where(GLOSSARIES.c.id == get(connection, owner, glossary).id))


def delete_dictionary(connection: Connection, dictionary: Dictionary) -> None:
    connection.execute(DICTIONARIES.delete().where(*is_row(*dictionary[:3])))


def as_columns(terms: dict[str, str]) -> dict[str, Any]:
    data = msgspec.json.encode(terms)
    if len(terms) > limits.GLOSSARY_TERMS or len(data) > limits.DICTIONARY_BYTES:
        raise InvalidInput(
            f"The dictionary would have {len(terms):,} entries in {len(data):,} bytes; "
            f"the limits are {limits.GLOSSARY_TERMS:,} and {limits.DICTIONARY_BYTES:,}."
        )
    return {"revision": secrets.token_hex(16), "entry_count": len(terms), "size": len(data), "terms": data}


def is_row(glossary: str, source: str, target: str) -> tuple[Any, ...]:
    return DICTIONARIES.c.glossary == glossary, DICTIONARIES.c.source == source, DICTIONARIES.c.target == target


def from_rows(rows: Iterable[Row[Any]]) -> list[StoredGlossary]:
    return [
        StoredGlossary(glossary, name, created, [Dictionary._make(row[3:]) for row in own if row.revision])
        for (glossary, name, created), own in groupby(rows, itemgetter(0, 1, 2))
    ]
