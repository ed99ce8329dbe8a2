"""Keeps what a hospital's messages said of each stay, so that later ones can act on it."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "stay",
        sa.Column("document_id", sa.BigInteger(), nullable=False),
        sa.Column("keys", sa.ARRAY(sa.String()), nullable=False),
        sa.Column("entries", sa.JSON(), nullable=False),
        sa.Column("has_notes", sa.Boolean(), nullable=False),
        sa.Column("awaits_job", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["document_id"], ["document.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("document_id"),
    )
    op.create_index("ix_stay_keys", "stay", ["keys"], postgresql_using="gin")
    op.create_index("ix_document_replaced", "document", ["id"], postgresql_where=sa.text("NOT current"))
