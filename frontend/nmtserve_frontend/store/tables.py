"""The store's present format. A change here needs a migration. Times are seconds since 1970."""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, LargeBinary, MetaData, Table, Text

METADATA = MetaData()


def required(name: str, *kind: Any, **options: Any) -> Column[Any]:
    """Return a column that cannot be null."""
    return Column(name, *kind, nullable=False, **options)


SALT = Table("nmtserve_salt", METADATA, required("salt", LargeBinary))  # one row, for the digests of API keys

GLOSSARIES = Table(
    "nmtserve_glossaries",
    METADATA,
    required("id", Text, primary_key=True),
    required("owner", Text, index=True),
    required("name", Text),
    required("created", Double),
)

DICTIONARIES = Table(
    "nmtserve_dictionaries",
    METADATA,
    required("glossary", Text, ForeignKey(GLOSSARIES.c.id, ondelete="CASCADE"), primary_key=True),
    required("source", Text, primary_key=True),
    required("target", Text, primary_key=True),
    required("position", Integer),
    required("revision", Text),  # new with each change: models keep the terms under this name
    required("entry_count", Integer),
    required("size", BigInteger),
    required("terms", LargeBinary),  # a JSON object; last, so that SQLite reads the rest without it
)

JOBS = Table(
    "nmtserve_jobs",
    METADATA,
    required("id", Text, primary_key=True),
    required("owner", Text, index=True),
    required("handle", Text),  # the digest of its key and of who may use that
    required("name", Text),
    required("source", Text),
    required("target", Text),
    required("revisions", Text),  # of its dictionaries, separated by spaces
    required("size", BigInteger),  # of its parts
    required("state", Text, index=True),  # waiting, done or failed
    required("expires", Double),
    required("available", Double),  # when a frontend may next take it; the holder of its lease keeps postponing this
    required("attempts", Integer),
    Column("runner", Text),  # a random name for the present lease
    Column("due", Double),  # when its runner expects to finish
    Column("characters", BigInteger),  # that were translated; while it waits, the bytes that its file unpacks to
    Column("warnings", Integer),
    Column("error", Text),
)

PARTS = Table(
    "nmtserve_parts",
    METADATA,
    required("job", Text, ForeignKey(JOBS.c.id, ondelete="CASCADE"), primary_key=True),
    required("kind", Text, primary_key=True),  # source, terms or result
    required("number", Integer, primary_key=True),
    required("data", LargeBinary),
)
