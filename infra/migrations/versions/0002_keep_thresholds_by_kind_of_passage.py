"""Gives each version's acceptance thresholds to the kind of passage that it mainly learned from."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# In stored JSON, a quote within a text is escaped, so this pattern matches only a certificate's lines.
_VERSIONS = """
    SELECT id, manifest::text, (
        SELECT sum(CASE lines WHEN 0 THEN -1 ELSE lines END) > 0
        FROM version_document JOIN document ON document.id = document_id,
            regexp_count(content::text, '[[,][{]"number":') AS lines
        WHERE version_id = model_version.id AND version_document.labels IS NOT NULL
    ) FROM model_version
"""


def upgrade() -> None:
    connection = op.get_bind()
    for version, stored, of_lines in connection.exec_driver_sql(_VERSIONS).all():
        manifest = json.loads(stored)
        old = manifest["report"]
        # With no documents, only a dictionary's terms can have been measured, and those count as lines.
        mainly, other = ("reports", "lines") if of_lines is False else ("lines", "reports")
        manifest["report"] = {
            mainly: {"assigned": old["threshold"], "acceptance": old["acceptance"]},
            other: {"assigned": 0.5 if manifest["kind"] == "evidence" else old["threshold"]},
            "mainly": mainly,
            "figures": old["figures"],
        }
        connection.execute(
            sa.text("UPDATE model_version SET manifest = CAST(:manifest AS json) WHERE id = :id"),
            {"manifest": json.dumps(manifest), "id": version},
        )
