"""Keeps unfinished reviews, accounts' limits, and what the worklist is searched and counted by."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_TEXTS = sa.ARRAY(sa.String())
_OF_WORK_ITEM: dict[str, tuple[sa.types.TypeEngine[Any], str]] = {
    "name_key": (sa.String(), ""),
    "codes": (sa.String(), ""),
    "suggested": (_TEXTS, "{}"),
    "removed": (_TEXTS, "{}"),
    "added": (_TEXTS, "{}"),
}
_FROM_RESULTS = r"""
    UPDATE work_item item SET (suggested, codes) = (
        SELECT coalesce(array_agg(code), '{}'), coalesce(string_agg(' ' || code, ''), '') FROM (
            SELECT DISTINCT code
            FROM json_array_elements(CAST(replace(CAST(results AS text), '\u0000', '\u0020') AS json)) own,
            LATERAL (
                SELECT ranked ->> 'code' FROM json_array_elements(own -> 'codes') ranked
                WHERE ranked ->> 'assigned' = 'true'
                UNION SELECT own -> 'underlying_cause' ->> 'code'
            ) AS given (code) WHERE code IS NOT NULL
        ) AS assigned
    )
    FROM result WHERE result.job_id = item.job_id AND result.document_id = item.document_id
"""
_FROM_REVIEWS = """
    UPDATE work_item item SET (codes, removed, added) = (
        SELECT ' ' || array_to_string(kept, ' '),
            ARRAY(SELECT unnest(item.suggested) EXCEPT SELECT unnest(kept)),
            ARRAY(SELECT unnest(kept) EXCEPT SELECT unnest(item.suggested))
        FROM (SELECT ARRAY(
            SELECT DISTINCT CAST(decision ->> 'code' AS varchar) FROM (
                SELECT DISTINCT ON (coder_id) decisions FROM review JOIN job_coder USING (coder_id)
                WHERE review.document_id = item.document_id AND job_coder.job_id = item.job_id
                ORDER BY coder_id, revision DESC
            ) AS latest, json_array_elements(decisions) decision WHERE decision ->> 'action' <> 'reject'
        ) AS kept) AS accepted
    ) WHERE state = 'reviewed'
"""
_NO_LONGER_WAITING = """
    UPDATE model_version SET verdict = replace(
        replace(verdict, 'Waits for promote: ', 'Promoted by hand. It had waited: '),
        ' It is judged when they have arrived.', ''
    ) WHERE id IN (SELECT version_id FROM promotion WHERE action = 'promote')
"""


def upgrade() -> None:
    op.add_column("account", sa.Column("coder_ids", sa.ARRAY(sa.BigInteger())))
    op.add_column("account", sa.Column("dataset_ids", sa.ARRAY(sa.BigInteger())))
    op.create_table(
        "draft",
        sa.Column(
            "document_id", sa.BigInteger(), sa.ForeignKey("document.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("job_id", sa.BigInteger(), sa.ForeignKey("job.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("who", sa.String(), primary_key=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("blind", sa.Boolean(), nullable=False),
        sa.Column("choices", sa.JSON(), nullable=False),
    )
    for name, (kind, empty) in _OF_WORK_ITEM.items():
        op.add_column("work_item", sa.Column(name, kind, server_default=empty, nullable=False))
        op.alter_column("work_item", name, server_default=None)
    _fold_names()
    for statement in (_FROM_RESULTS, _FROM_REVIEWS, _NO_LONGER_WAITING):
        op.execute(statement)
    op.create_index("ix_review_who", "review", ["who", "document_id"])


def _fold_names() -> None:
    """In Python, since what Postgres lowers depends on its locale."""
    connection = op.get_bind()
    listed = sa.text("SELECT id, name FROM document WHERE id IN (SELECT document_id FROM work_item)")
    fill = sa.text(
        "UPDATE work_item SET name_key = folded.name "
        "FROM unnest(CAST(:ids AS bigint[]), CAST(:names AS text[])) AS folded (id, name) "
        "WHERE document_id = folded.id"
    )
    for rows in connection.execute(listed).partitions(50_000):
        connection.execute(fill, {"ids": [x.id for x in rows], "names": [x.name.casefold() for x in rows]})
