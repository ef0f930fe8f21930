"""Alembic's migrations, one for each format. A released one never changes."""

from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection

FOLDER = str(Path(__file__).parent)
OPTIONS: dict[str, Any] = {"version_table": "nmtserve_format"}


class LaterFormat(Exception):
    """The store has a format that this release does not know."""


def is_current(connection: Connection) -> bool:
    """Return whether the store has the newest format."""
    found = MigrationContext.configure(connection, opts=OPTIONS).get_current_revision()
    return found == ScriptDirectory(FOLDER).get_current_head()


def upgrade(connection: Connection) -> None:
    """Run the migrations that the store lacks, in the caller's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", FOLDER.replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise LaterFormat("it was written by a later release of nmtserve") from None
