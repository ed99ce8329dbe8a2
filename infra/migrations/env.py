"""Alembic's entry point, run on the connection that `infra.schema` gives it."""

from alembic import context

from infra.tables.columns import Table

attributes = context.config.attributes
context.configure(
    connection=attributes["connection"],
    target_metadata=Table.metadata,
    render_item=attributes.get("render_item"),
)
with context.begin_transaction():
    context.run_migrations()
