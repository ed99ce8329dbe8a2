"""Tells what each worker computes on."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("worker", sa.Column("device", sa.String(), nullable=False, server_default="cpu"))
    op.alter_column("worker", "device", server_default=None)
