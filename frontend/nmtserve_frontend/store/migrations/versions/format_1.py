"""Glossaries and document jobs."""

import secrets

from alembic import op
from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, LargeBinary, Text

from nmtserve_frontend.store.tables import required

revision = "1"
down_revision = None


def upgrade() -> None:
    salt_table = op.create_table("nmtserve_salt", required("salt", LargeBinary))
    op.bulk_insert(salt_table, [{"salt": secrets.token_bytes()}])

    op.create_table(
        "nmtserve_glossaries",
        required("id", Text, primary_key=True),
        required("owner", Text, index=True),
        required("name", Text),
        required("created", Double),
    )
    op.create_table(
        "nmtserve_dictionaries",
        required("glossary", Text, ForeignKey("nmtserve_glossaries.id", ondelete="CASCADE"), primary_key=True),
        required("source", Text, primary_key=True),
        required("target", Text, primary_key=True),
        required("position", Integer),
        required("revision", Text),
        required("entry_count", Integer),
        required("size", BigInteger),
        required("terms", LargeBinary),
    )
    op.create_table(
        "nmtserve_jobs",
        required("id", Text, primary_key=True),
        required("owner", Text, index=True),
        required("handle", Text),
        required("name", Text),
        required("source", Text),
        required("target", Text),
        required("revisions", Text),
        required("size", BigInteger),
        required("state", Text, index=True),
        required("expires", Double),
        required("available", Double),
        required("attempts", Integer),
        Column("runner", Text),
        Column("due", Double),
        Column("characters", BigInteger),
        Column("warnings", Integer),
        Column("error", Text),
    )
    op.create_table(
        "nmtserve_parts",
        required("job", Text, ForeignKey("nmtserve_jobs.id", ondelete="CASCADE"), primary_key=True),
        required("kind", Text, primary_key=True),
        required("number", Integer, primary_key=True),
        required("data", LargeBinary),
    )
