"""Keeps each coder's own rules, and how a version would change the published counts."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "rule_change",
        sa.Column(
            "coder_id", sa.BigInteger(), sa.ForeignKey("coder.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("rule", sa.JSON(), nullable=False),
        sa.Column("withdraws", sa.Boolean(), nullable=False),
        sa.Column("who", sa.String(), nullable=False),
        sa.Column("why", sa.String(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.func.statement_timestamp(),
            nullable=False,
        ),
    )
    op.add_column("job_coder", sa.Column("rules", sa.Integer(), server_default="0", nullable=False))
    op.alter_column("job_coder", "rules", server_default=None)
    op.add_column("model_version", sa.Column("comparison", sa.JSON()))
