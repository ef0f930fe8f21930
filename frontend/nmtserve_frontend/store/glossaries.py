"""A glossary has a name, and a dictionary for each of its language pairs."""

import secrets
import time
import uuid
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, and_, bindparam, func, select

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, NoRoom, NotFound
from nmtserve_frontend.store.quota import check_quota
from nmtserve_frontend.store.tables import DICTIONARIES, GLOSSARIES


class Dictionary(NamedTuple):
    """What is stored of one language pair of a glossary, apart from the terms."""

    glossary: str  # its id
    source: str
    target: str
    entry_count: int
    revision: str


class StoredGlossary(NamedTuple):
    id: str
    name: str
    created: float
    dictionaries: list[Dictionary]


class DictionaryTerms(NamedTuple):
    """Terms to be stored for one language pair."""

    source: str
    target: str
    terms: dict[str, str]


class GlossaryChange(NamedTuple):
    """A new name, new terms, or both."""

    name: str | None = None
    dictionaries: Sequence[DictionaryTerms] = ()
    replaces: bool = False  # a dictionary's terms, in place of adding to them


# These give a row for each dictionary, and a row with no dictionary for a glossary that has none.
SELECT_OWNED = (
    select(*GLOSSARIES.c["id", "name", "created"], *DICTIONARIES.c[Dictionary._fields])
    .outerjoin_from(GLOSSARIES, DICTIONARIES)
    .where(GLOSSARIES.c.owner == bindparam("owner"))
    .order_by(GLOSSARIES.c.created, GLOSSARIES.c.id, DICTIONARIES.c.position)
)
SELECT_ONE = SELECT_OWNED.where(GLOSSARIES.c.id == bindparam("id"))


def list_owned(connection: Connection, owner: str) -> list[StoredGlossary]:
    """Return an owner's glossaries, oldest first."""
    return from_rows(connection.execute(SELECT_OWNED, {"owner": owner}))


def get(connection: Connection, owner: str, glossary_id: str) -> StoredGlossary:
    """Return a glossary, or raise `NotFound` if this owner has none with that id."""
    found = from_rows(connection.execute(SELECT_ONE, {"owner": owner, "id": glossary_id}))
    if not found:
        raise NotFound(f"There is no glossary {glossary_id}.")
    return found[0]


def read_terms(connection: Connection, dictionary: Dictionary) -> bytes:
    """Return a dictionary's terms as JSON. They may be newer than its `revision`."""
    terms = connection.scalar(select(DICTIONARIES.c.terms).where(is_row_of(dictionary)))
    if not terms:
        raise NotFound("The glossary has just been deleted.")
    return bytes(terms)


def create(connection: Connection, owner: str, content: GlossaryChange, quota_bytes: int) -> StoredGlossary:
    count = connection.execute(select(func.count()).where(GLOSSARIES.c.owner == owner)).scalar_one()
    if count >= limits.STORED_GLOSSARIES:
        raise NoRoom(f"The limit of {limits.STORED_GLOSSARIES:,} glossaries is reached.")

    glossary_id = str(uuid.uuid4())
    connection.execute(GLOSSARIES.insert().values(id=glossary_id, owner=owner, name=content.name, created=time.time()))
    return update(connection, owner, glossary_id, content, quota_bytes)


def update(
    connection: Connection, owner: str, glossary_id: str, change: GlossaryChange, quota_bytes: int
) -> StoredGlossary:
    """Apply a change, and return the glossary as it then is."""
    glossary = get(connection, owner, glossary_id)
    existing = {(dictionary.source, dictionary.target): dictionary for dictionary in glossary.dictionaries}
    changed_pairs = {(dictionary.source, dictionary.target) for dictionary in change.dictionaries}
    if len(existing.keys() | changed_pairs) > limits.DICTIONARIES:
        raise InvalidInput(f"A glossary may have up to {limits.DICTIONARIES:,} dictionaries.")

    if change.name:
        connection.execute(GLOSSARIES.update().where(GLOSSARIES.c.id == glossary_id).values(name=change.name))

    select_last_position = select(func.max(DICTIONARIES.c.position)).where(DICTIONARIES.c.glossary == glossary_id)
    last_position = connection.scalar(select_last_position) or 0
    for position, (source, target, terms) in enumerate(change.dictionaries, start=last_position + 1):
        if dictionary := existing.get((source, target)):
            if not change.replaces:
                terms = msgspec.json.decode(read_terms(connection, dictionary)) | terms
            connection.execute(DICTIONARIES.update().where(is_row_of(dictionary)), term_columns(terms))
        else:
            columns = {"glossary": glossary_id, "source": source, "target": target, "position": position}
            connection.execute(DICTIONARIES.insert(), columns | term_columns(terms))

    if change.dictionaries:
        check_quota(connection, owner, quota_bytes)
    return get(connection, owner, glossary_id)


def delete(connection: Connection, owner: str, glossary_id: str) -> None:
    glossary = get(connection, owner, glossary_id)  # which refuses another owner's
    connection.execute(GLOSSARIES.delete().where(GLOSSARIES.c.id == glossary.id))


def delete_dictionary(connection: Connection, dictionary: Dictionary) -> None:
    connection.execute(DICTIONARIES.delete().where(is_row_of(dictionary)))


def term_columns(terms: dict[str, str]) -> dict[str, Any]:
    """Return the columns that store these terms, under a new revision."""
    data = msgspec.json.encode(terms)
    if len(terms) > limits.GLOSSARY_TERMS or len(data) > limits.DICTIONARY_BYTES:
        raise InvalidInput(
            f"The dictionary would have {len(terms):,} entries in {len(data):,} bytes; "
            f"the limits are {limits.GLOSSARY_TERMS:,} and {limits.DICTIONARY_BYTES:,}."
        )
    return {"revision": secrets.token_hex(16), "entry_count": len(terms), "size": len(data), "terms": data}


def is_row_of(dictionary: Dictionary) -> ColumnElement[bool]:
    return and_(
        DICTIONARIES.c.glossary == dictionary.glossary,
        DICTIONARIES.c.source == dictionary.source,
        DICTIONARIES.c.target == dictionary.target,
    )


def from_rows(rows: Iterable[Row[Any]]) -> list[StoredGlossary]:
    """Gather the rows of `SELECT_OWNED` into glossaries."""
    dictionary_columns = attrgetter(*Dictionary._fields)
    glossaries = []
    for (glossary_id, name, created), glossary_rows in groupby(rows, attrgetter("id", "name", "created")):
        dictionaries = [Dictionary._make(dictionary_columns(row)) for row in glossary_rows if row.revision]
        glossaries.append(StoredGlossary(glossary_id, name, created, dictionaries))
    return glossaries
