"""Alembic runs this file."""

from alembic import context

from nmtserve_frontend.store.migrations import OPTIONS

context.configure(connection=context.config.attributes["connection"], **OPTIONS)
context.run_migrations()
