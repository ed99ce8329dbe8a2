"""Keeps a language model's answers, so that a job never asks twice, and counts each job's requests."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    document, job = (sa.ForeignKey(f"{x}.id", ondelete="CASCADE") for x in ("document", "job"))
    op.create_table(
        "reader_answer",
        sa.Column("document_id", sa.BigInteger(), document, primary_key=True),
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("answer", sa.String(), nullable=False),
    )
    counts = ("requests", "prompt_tokens", "answer_tokens", "retries", "failures")
    op.create_table(
        "job_reading",
        sa.Column("job_id", sa.BigInteger(), job, primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in counts),
    )
