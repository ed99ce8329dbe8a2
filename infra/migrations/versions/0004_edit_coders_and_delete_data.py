"""Lets a coder be edited, and data be deleted or expire."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _add_filled("coder", sa.Column("promotion", sa.String()), "'automatic'")
    _add_filled(
        "model_version", sa.Column("context", sa.String()), "(SELECT context FROM coder WHERE id = coder_id)"
    )
    _add_filled(
        "model_version",
        sa.Column("holds_removed", sa.Boolean()),
        "trained_on > (SELECT count(*) FROM version_document WHERE version_id = model_version.id)",
    )
    # Only a latest version still waits, and only if nobody has chosen a live version since it was made.
    _add_filled(
        "model_version",
        sa.Column("awaits_judges", sa.Boolean()),
        """
        verdict LIKE 'Waits for promote: % labelled documents played no part%' AND NOT holds_removed
        AND number = (SELECT max(number) FROM model_version other WHERE coder_id = model_version.coder_id)
        AND NOT EXISTS (
            SELECT FROM promotion
            WHERE coder_id = model_version.coder_id AND created_at >= model_version.created_at
        )
        """,
    )
    op.add_column("model_version", sa.Column("deleted_at", sa.DateTime(timezone=True)))
    # An upload arrived again with each of its jobs.
    _add_filled(
        "source",
        sa.Column("arrived_at", sa.DateTime(timezone=True), server_default=sa.func.statement_timestamp()),
        """
        greatest(created_at, (
            SELECT max(job.created_at) FROM job JOIN dataset ON dataset.id = job.dataset_id
            WHERE dataset.id = source.dataset_id AND dataset.name LIKE 'upload-%'
        ))
        """,
    )
    _add_filled("job", sa.Column("expired", sa.JSON()), "'{}'")
    op.add_column("access", sa.Column("document_name", sa.String()))
    op.create_index("ix_access_document_name", "access", ["document_name"])
    op.create_table(
        "retention",
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("dataset_id", sa.BigInteger(), sa.ForeignKey("dataset.id", ondelete="CASCADE")),
        sa.Column("days", sa.Integer()),
        sa.Column("who", sa.String(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.func.statement_timestamp(),
            nullable=False,
        ),
        sa.UniqueConstraint("dataset_id", postgresql_nulls_not_distinct=True),
    )


def _add_filled[T](table: str, column: sa.Column[T], value: str) -> None:
    op.add_column(table, column)
    op.execute(f"UPDATE {table} SET {column.name} = {value}")
    op.alter_column(table, column.name, nullable=False)
