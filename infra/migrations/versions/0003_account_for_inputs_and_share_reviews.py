"""Keeps the account of each input, and lets a review count in every job that has the document."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("job", sa.Column("account", sa.JSON(), nullable=True))
    op.add_column("source", sa.Column("account", sa.JSON(), nullable=True))
    op.add_column("source", sa.Column("is_original", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.alter_column("source", "is_original", server_default=None)
    op.execute(
        """
        UPDATE work_item item SET state = 'reviewed',
            reviewed_at = (SELECT max(created_at) FROM review WHERE document_id = item.document_id)
        WHERE state <> 'reviewed' AND document_id IN (SELECT document_id FROM review) AND NOT EXISTS (
            SELECT FROM job_coder WHERE job_id = item.job_id AND coder_id NOT IN (
                SELECT coder_id FROM review WHERE document_id = item.document_id
            )
        )
        """
    )
    # A stored line number too large for an integer made every query of the view fail.
    op.execute(
        """
        CREATE OR REPLACE VIEW result_code AS
        SELECT result.job_id, result.position, document.name AS document,
            answer ->> 'model' AS model, answer ->> 'system' AS system, ranked.rank,
            code ->> 'code' AS code, code ->> 'description' AS description,
            (code ->> 'score')::float AS score, (code ->> 'assigned')::boolean AS assigned,
            code ->> 'context' AS context,
            CASE WHEN length(code ->> 'line') < 10 THEN (code ->> 'line')::integer END AS line,
            code -> 'evidence' AS evidence
        FROM result
        JOIN document ON document.id = result.document_id
        CROSS JOIN json_array_elements(result.results) AS answer
        CROSS JOIN json_array_elements(answer -> 'codes') WITH ORDINALITY AS ranked (code, rank)
        """
    )
