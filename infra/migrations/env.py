"""Alembic's entry point, run on the connection that `infra.schema` gives it."""

from alembic import context

from infra.tables.columns import Table

context.configure(connection=context.config.attributes["connection"], target_metadata=Table.metadata)
with context.begin_transaction():
    context.run_migrations()
